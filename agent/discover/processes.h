/* processes.h - the census's table of processes, kept in step with /proc. */
#ifndef AGENT_PROCESSES_H
#define AGENT_PROCESSES_H

#include <uthash.h>

#include "agent/discover/identity.h"
#include "agent/discover/placement.h"
#include "agent/discover/profile.h"
#include "common/base/log.h"
#include "common/procfs.h"

struct process {
    pid_t pid;
    ino_t inode;           /* changes if the pid is used again */
    struct proc_stat stat; /* but parent stays as first seen */
    bool listed;
    bool in_scope;
    int64_t seen_ms;
    int64_t due_ms; /* when to examine it again */

    /* The rest is set by examining it. */
    bool examined;
    uid_t uid;
    bool is_member;  /* of a rank */
    bool is_carrier; /* of a rank's variables, as a launcher's daemon is */
    struct identity identity;
    pid_t launcher;
    struct placement placement;
    bool opted_out;
    struct profile *profile; /* NULL unless it is at the top of a job */
    UT_hash_handle hh;
};

/* Starts as zeros, but for root and slurm_job. */
struct processes {
    pid_t root; /* only its descendants are in scope; 0 for the whole node */
    const char *slurm_job; /* or NULL; its marked processes are in scope too */
    struct process *table; /* parents before their children */
    char last_pid[16];
    int64_t listed_ms;
    int64_t due_ms; /* the earliest of any process */
    bool changed;   /* a process of a rank or a job has come or gone */
    struct log_gate shortages;
};

void processes_clear(struct processes *processes);

/* NULL if there is none. */
struct process *processes_find(const struct processes *processes, pid_t pid);

/* Makes the process due, and adds it if it is new. */
void processes_prompt(struct processes *processes, pid_t pid, int64_t now_ms);

/* Adds a child of parent that has died, unless it is known. The next listing
 * forgets it again. */
struct process *processes_get_dead(struct processes *processes, pid_t pid,
                                   const struct process *parent);

/* Lists /proc if a process may have started, or if suspect_exit is set. */
void processes_refresh(struct processes *processes, bool suspect_exit,
                       int64_t now_ms);

#endif
