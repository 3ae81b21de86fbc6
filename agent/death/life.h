/* life.h - what is known of one process, from its fork to its end. Times are
 * nanoseconds on the monotonic clock, and 0 for what has not happened. */
#ifndef AGENT_LIFE_H
#define AGENT_LIFE_H

#include <uthash.h>

#include "agent/death/layout.h"
#include "agent/discover/sighting.h"
#include "agent/sample/sampler.h"

#define LIFE_NO_STATUS (-1)

/* A thread as it took a signal, or called exit_group. */
struct snapshot {
    int64_t at_ns;
    pid_t tid;
    int signal; /* 0 for exit_group */
    int code;   /* si_code, or the exit code */
    struct sample sample;
};

struct life {
    pid_t pid;
    pid_t parent;
    pid_t global_pid; /* in the first pid namespace, as tracepoints give it */
    int64_t born_ns;
    char name[16];

    uint64_t world; /* see registry_world(); 0 unless it is part of a rank */
    uint32_t rank;
    pid_t launchers[SIGHTING_LAUNCHERS];
    bool offspring; /* started by an MPI program */
    uint64_t start_ticks;
    int pidfd; /* or -1 */

    struct layout layout; /* since the last exec */
    bool maps_mpi;
    char *directory;

    pid_t first_thread; /* besides the main one; replaced if it ends early */
    int64_t first_thread_born_ns;
    int64_t first_thread_ended_ns;
    int first_thread_status;

    struct snapshot handled; /* the latest fault that went to a handler */
    unsigned handled_count;
    int told_signal; /* the request to end that a handler took */
    int64_t told_ns;
    struct snapshot last;
    struct snapshot parting; /* the latest thread to end of its own accord */
    int64_t doomed_ns;       /* when a thread first took SIGKILL */

    int words;             /* the probe's last words, or -1 */
    int64_t search_due_ns; /* for them */
    bool testified;        /* last is the probe's */
    bool aborted;          /* ... and shows MPI ending the job */
    bool knows_finalized;
    bool finalized;

    int64_t exited_ns; /* when its main thread did */
    int status;        /* as from wait() */
    Pb__Sender sender;
    int64_t killed_ns; /* when that sender sent the signal */

    struct life *next; /* in a list of those that have ended */
    UT_hash_handle hh;
};

int64_t life_now_ns(void);

struct life *life_create(pid_t pid, pid_t parent, int64_t born_ns);

/* Accepts NULL. */
void life_destroy(struct life *life);

void life_exec(struct life *life, const char *name, int64_t at_ns);

/* Each copies its last argument. */
void life_map(struct life *life, const Pb__CodeMapping *mapping);
void life_keep(struct snapshot *kept, const struct snapshot *snapshot);
void life_note_handled(struct life *life, const struct snapshot *snapshot);
void life_note_last(struct life *life, const struct snapshot *snapshot);
void life_note_parting(struct life *life, const struct snapshot *snapshot);

/* After its end: makes the parting thread the last, if that one ended the whole
 * process. status may be LIFE_NO_STATUS. */
void life_settle_parting(struct life *life, int status);

void life_start_thread(struct life *life, pid_t tid, int64_t at_ns);

/* tid may be the main thread. status may be LIFE_NO_STATUS. Several sources
 * may tell of the same end. */
void life_end_thread(struct life *life, pid_t tid, int status, int64_t at_ns);

/* Whether it is a program with an MPI library, and no shell. */
bool life_is_program(const struct life *life);

/* Whether a signal means that the process itself went wrong. */
bool life_is_fault(int signal);

#endif
