/* errand.h - runs something that may block for ever, under a deadline. */
#ifndef AGENT_ERRAND_H
#define AGENT_ERRAND_H

/* Errands that may be stuck at one time. Past this, new ones are refused. */
#define ERRAND_MAX_STUCK 32

/* Calls run(task) on a thread of its own, and returns 0 if it finished in
 * time. Otherwise returns -1, and task is no longer the caller's: discard(task)
 * is called once run has returned, if it ever does. */
int errand_run(void (*run)(void *task), void (*discard)(void *task), void *task,
               int timeout_ms);

/* The same, on a thread that is kept for the next such errand, so run must
 * leave it as it was. A new thread would cost more than most errands, and its
 * pid would make the census list the node's processes again. */
int errand_run_routine(void (*run)(void *task), void (*discard)(void *task),
                       void *task, int timeout_ms);

#endif
