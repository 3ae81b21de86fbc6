/* lens.h - the means by which one world's processes are examined. */
#ifndef AGENT_LENS_H
#define AGENT_LENS_H

#include "agent/worker/worker.h"
#include "common/base/log.h"
#include "common/procfs.h"

/* What the kernel and the configuration allow on this node. */
struct means {
    bool samples;
    bool tripwires;
    bool ptrace;
};

struct scripts;

struct lens {
    struct means means;
    struct worker *worker;
    struct scripts *scripts; /* may be NULL */
    int64_t blind_since_ms;  /* 0 before a failure; -1 after a success or a
                                warning */
    int timeouts;            /* each one makes the next deadline longer */
    struct log_gate crowds;  /* of threads */
};

/* A process under examination. */
struct subject {
    pid_t pid;
    int dir;     /* its /proc directory */
    int stat_fd; /* and stat in there */
    struct proc_stat stat;
    int64_t shunned_until_ms; /* it made a worker miss its deadline */
};

/* Returns 0 if the process that started at start_ticks lives, or -1 with errno
 * set. */
int subject_open(struct subject *subject, pid_t pid, uint64_t start_ticks);

/* Reads stat again. Returns 0, or -1 if the process has exited. */
int subject_refresh(struct subject *subject);

/* Accepts a subject that is {0} or closed. */
void subject_close(struct subject *subject);

/* Asks the worker; unwind is NULL for other tasks. NULL if it cannot say. */
const Pb__WorkerReply *lens_ask(struct lens *lens, struct subject *subject,
                                Pb__Task task, Pb__UnwindRequest *unwind,
                                struct arena *arena);

#endif
