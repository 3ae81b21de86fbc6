/* tree.h - finds a process's descendants in /proc, and signals them.
 *
 * Ranks have process groups and sessions of their own, so descent is the only
 * thing that marks them as the job's. */
#ifndef CLI_RUN_PROCESS_TREE_H
#define CLI_RUN_PROCESS_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum tree_reach {
    TREE_CHILDREN,
    TREE_DESCENDANTS
};

/* Sends a signal, or with 0 none, to the living processes below root, and
 * returns how many there were. A pid that has since gone to another process is
 * left alone. */
size_t tree_signal(pid_t root, enum tree_reach reach, int number);

/* Whether a signal has stopped the process. */
bool tree_is_stopped(pid_t pid);

#endif
