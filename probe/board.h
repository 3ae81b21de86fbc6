/* board.h - what the probe publishes about its rank, and the agent reads.
 *
 * The board is a memfd named BOARD_NAME, which the probe creates as MPI_Init
 * begins and keeps open. The agent opens it through /proc/PID/fd, so reading it
 * takes no lock of the rank's, and goes on working after the rank has died. A
 * rank can write anything here: the agent trusts no count, index or text.
 *
 * Jobs outlive upgrades, so a released layout only changes with BOARD_VERSION.
 */
#ifndef PROBE_BOARD_H
#define PROBE_BOARD_H

#include <stdint.h>

#define BOARD_NAME "jobpulse-probe"
#define BOARD_MAGIC UINT64_C(0x6472616f62706a) /* "jpboard" */
#define BOARD_VERSION 1

enum {
    BOARD_CALLS = 512,
    BOARD_CALL_NAME = 40,
    BOARD_THREADS = 64,
    BOARD_COMMUNICATORS = 256,
    BOARD_COMMUNICATOR_NAME = 64,
    BOARD_RUNS = 8192,
    BOARD_REQUESTS = 4096,
    BOARD_AWAITED = 256,
    BOARD_RECENT = 16,
    BOARD_COLLECTIVES = 16,
};

/* For a peer, a root or a tag. */
#define BOARD_NONE (-1) /* MPI_PROC_NULL, or the call has no such argument */
#define BOARD_ANY (-2)
#define BOARD_UNKNOWN (-3)
/* For an index that did not fit its table, or a handle that was never seen. */
#define BOARD_NO_INDEX UINT16_MAX

/* What a call does. */
enum board_kind {
    BOARD_OPAQUE,     /* it may wait, but not for anyone who can be named */
    BOARD_SEND,       /* to peer; it may be buffered */
    BOARD_RECEIVE,    /* from peer; also a probe */
    BOARD_EXCHANGE,   /* sends to peer, and receives from source */
    BOARD_COLLECTIVE, /* with peer as its root */
    BOARD_AWAIT_ALL,  /* of the thread's awaited requests */
    BOARD_AWAIT_ANY,
    BOARD_INIT,
    BOARD_FINALIZE,
};

enum board_manner {
    BOARD_BLOCKS,
    BOARD_STARTS, /* it returns at once, and leaves a request */
    BOARD_POLLS,  /* it returns at once, and says whether it succeeded */
};

/* The probe describes its own calls, so an agent need not know them. */
struct board_call {
    char name[BOARD_CALL_NAME];
    uint8_t kind;
    uint8_t manner;
};

/* Peers and roots are ranks of the communicator, or of its remote group. */
struct board_operation {
    uint16_t call;         /* an index into calls; 0 is no call */
    uint16_t communicator; /* an index, or BOARD_NO_INDEX */
    int32_t peer;
    int32_t tag;
    uint32_t sequence; /* of a collective on its communicator, from 1 */
};

/* Where the application made a call: enough to unwind its stack from there. */
struct board_site {
    uint64_t return_address;
    uint64_t sp; /* as it will be at that address */
    uint64_t frame_pointer;
};

/* One thread writes it. Two reads are consistent if both found the same
 * completed and the same current.call, before and after the rest. */
struct board_thread {
    _Alignas(64) int32_t tid; /* in its own PID namespace; 0 in a free slot */
    uint16_t depth;           /* 1 inside a wrapped call, else 0 */
    uint8_t shape, form;      /* of that call; for the probe alone */
    uint64_t completed;       /* calls, less polls that came back empty */
    uint64_t empty_polls;
    uint64_t inside_ns;  /* in completed calls and in polls; an estimate */
    uint64_t entered_ns; /* of current, by CLOCK_MONOTONIC_COARSE */
    /* Of entered_ns; for the probe alone. 0 keeps the next call off the quick
     * path, as it must if nothing is recorded. */
    uint64_t tick;
    /* The call that it is in, or the empty poll that was its latest call. */
    struct board_operation current;
    int32_t source; /* of BOARD_EXCHANGE */
    int32_t source_tag;
    struct board_site site;
    uint32_t awaited_count;          /* may be more than BOARD_AWAITED */
    uint16_t awaited[BOARD_AWAITED]; /* indexes, or BOARD_NO_INDEX */
    /* Completed call N, from 0, is at N % BOARD_RECENT. The current call may
     * have taken the oldest one's place already. */
    _Alignas(16) struct board_operation recent[BOARD_RECENT];
    /* Empty poll N is at N % BOARD_RECENT. A polled request stands for its
     * operation. A loop may poll for several things in turn. */
    struct board_operation polled[BOARD_RECENT];
};

/* World ranks first, first + stride and so on. */
struct board_run {
    int32_t first; /* BOARD_UNKNOWN for processes of another world */
    int32_t stride;
    uint32_t count;
};

struct board_group {
    uint32_t first_run;
    uint32_t run_count; /* 0 if there is no such group, or it did not fit */
};

struct board_collective {
    uint16_t call;
    int32_t root;
};

struct board_communicator {
    /* Equal in all members, without any message between them. 0 if free. One
     * that the program has freed stays until its place is needed. */
    uint64_t id;
    char name[BOARD_COMMUNICATOR_NAME]; /* the program's, or how it was made */
    struct board_group members;         /* in the communicator's order */
    struct board_group remote;          /* of an intercommunicator */
    uint32_t entered;                   /* collectives, blocking or not */
    /* Collective N is at N % BOARD_COLLECTIVES. */
    struct board_collective latest[BOARD_COLLECTIVES];
};

/* From the call that starts it until the program learns that it is complete. */
struct board_request {
    struct board_operation operation; /* call is 0 if it is not pending */
};

enum board_flag {
    /* MPI_THREAD_MULTIPLE: other threads may call while one waits. */
    BOARD_MULTIPLE = 1 << 0,
    BOARD_FINALIZED = 1 << 1,
    /* Something did not fit, so more may be going on than is shown. */
    BOARD_MORE_THREADS = 1 << 2,
    BOARD_MORE_REQUESTS = 1 << 3,
};

struct board {
    uint64_t magic; /* written last */
    uint32_t version;
    uint32_t flags;
    int32_t rank; /* BOARD_UNKNOWN until MPI_Init has returned */
    int32_t size;
    /* How much of each table has ever been used. */
    uint32_t call_count;
    uint32_t thread_count;
    uint32_t communicator_count;
    uint32_t run_count;
    uint32_t request_count;

    struct board_call calls[BOARD_CALLS];
    struct board_thread threads[BOARD_THREADS];
    struct board_communicator communicators[BOARD_COMMUNICATORS];
    struct board_run runs[BOARD_RUNS];
    struct board_request requests[BOARD_REQUESTS];
};

#endif
