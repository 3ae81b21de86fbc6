/* thread.h - what successive looks have shown of one thread of a rank. */
#ifndef AGENT_THREAD_H
#define AGENT_THREAD_H

#include "agent/watch/hunt.h"
#include "agent/watch/novelty.h"
#include "agent/watch/sight.h"

/* Forgotten whenever the world makes progress. */
struct thread_memory {
    struct sight *sight; /* the most telling of the recent ones, or NULL */
    int64_t seen_ms;     /* when a look last bore it out */

    struct proc_schedstat times;
    struct proc_io io;
    int64_t timed_ms;
    bool ran;         /* since the look before */
    bool busy;        /* wanted a CPU for much of that time */
    bool moved_bytes; /* by read or write calls */
    bool missed;      /* runnable, but the latest look got no sample */

    struct call_site site; /* the blocking call that it is in */
    struct tripwire wire;  /* on that call's return */
    int64_t armed_ms;
    bool verified; /* seen in the call again after the wire was armed */
    bool counted;  /* the probe shows it in a call, and would show its return */
    bool copied;   /* the latest stack showed it copying */
    struct novelty *novelty;

    char poll[NAMES_CALL_SIZE]; /* its latest polling call, or "" */
    int64_t polled_ms;
    uint8_t idle_looks; /* bit 0: the latest found it polling or asleep */
};

struct thread {
    pid_t tid;
    pid_t inner_tid; /* in its own PID namespace; 0 unless there is a board */
    bool is_main;
    bool calls_mpi; /* was ever seen to */
    struct hunt hunt;
    struct thread_memory now;
};

/* Disarms its tripwires and forgets what was seen of the present stillness. */
void thread_forget(struct thread *thread);

/* Reads its counters. Returns 0, or -1 if it is gone. */
int thread_read_counters(struct thread *thread, int dir, int64_t now_ms);

/* Takes over sight. Returns whether it shows that a call began or ended. */
bool thread_see(struct thread *thread, struct sight *sight,
                const struct means *means, int64_t now_ms);

/* It has just been found in a loop of that call. */
void thread_note_poll(struct thread *thread, const char *call, int64_t now_ms);

/* Whether a tripwire shows progress. program may be NULL if it never hunted. */
bool thread_check_wires(struct thread *thread, const Pb__InspectReply *program,
                        int64_t now_ms);

/* A sight that is older than fresh_ms says nothing. */
enum activity thread_activity(const struct thread *thread, int64_t fresh_ms);

/* Whether it waits, but its call is copying or moving bytes. */
bool thread_call_works(const struct thread *thread);

/* Whether it spins in a call, so that only bursts can tell if that works. */
bool thread_spins_in_call(const struct thread *thread);

/* Whether it wants a CPU, and has yielded too few samples to tell what for. */
bool thread_is_starved(const struct thread *thread);

/* Whether it can do nothing unless another thread or rank does. */
bool thread_is_inert(const struct thread *thread, enum activity activity);

#endif
