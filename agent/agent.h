/* agent.h - the agent's event loop: gives each world that is found a watcher,
 * and carries messages between the watchers and the daemon. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include <sys/types.h>

#include "common/config/config.h"

struct agent_options {
    int daemon_fd; /* a connected socket, or -1 for a service */
    pid_t tree;    /* only its descendants are watched; 0 for the whole node */
    char *job_id;  /* of all ranks; NULL to find each process's own */
    char
        *slurm_job; /* its processes that bear job_id as their mark count too */
    int ready_fd; /* closed once the tree's new processes are followed; or -1 */
};

/* Runs until SIGTERM, or until the daemon hangs up. Returns 0 or -1. Watchers
 * that are stuck are left behind, so the program must then exit. */
int agent_run(const struct config *config, const struct agent_options *options,
              struct error *err);

#endif
