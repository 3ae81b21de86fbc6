/* tasks.h - the bounded queue between a recorder's caller and its thread, and
 * the way back. Its lock is never held during I/O. For recorder.c alone. */
#ifndef DAEMON_TASKS_H
#define DAEMON_TASKS_H

#include "daemon/recorder.h"

struct task {
    recorder_task_fn *run;
    json_t *argument;
    json_t *report; /* for a put, which has no run */
    store_also_fn *also;
    recorder_done_fn *done;
    void *owner;
    json_t *result;
    struct error failure;
    struct task *prev;
    struct task *next;
};

struct tasks;

/* NULL on failure, with errno set. */
struct tasks *tasks_create(void);

/* Frees what is left, and calls nobody back. Accepts NULL. */
void tasks_destroy(struct tasks *tasks);

/* For either thread. */

size_t tasks_backlog(struct tasks *tasks);
uint64_t tasks_losses(const struct tasks *tasks);

/* For the caller's thread. */

/* Takes over task. A full queue fails its oldest. */
void tasks_add(struct tasks *tasks, struct task *task);

/* As recorder_fd(), recorder_poll() and recorder_is_stuck(). */
int tasks_fd(const struct tasks *tasks);
struct recorder_status tasks_poll(struct tasks *tasks);
bool tasks_are_stuck(struct tasks *tasks, struct error *why);

/* Has the thread end once the queue is empty. Returns whether it has called
 * tasks_leave() by the deadline. */
bool tasks_stop(struct tasks *tasks, int64_t deadline_ms);

/* For the recorder's thread. */

/* The next task, or all the puts and marks that come next, as a list. Returns
 * NULL when it is time to stop. */
struct task *tasks_await_group(struct tasks *tasks);

/* Hands task back, with its result or failure. */
void tasks_finish(struct tasks *tasks, struct task *task);

/* Says why all tasks wait; "" when they no longer do. */
void tasks_set_obstacle(struct tasks *tasks, const char *text);

/* Sleeps. Returns false if it is time to stop instead. */
bool tasks_pause(struct tasks *tasks, int64_t deadline_ms);

/* Nothing is being written. failure, unless NULL, counts as a lost report. */
void tasks_rest(struct tasks *tasks, const struct error *failure);

/* The thread's last call. */
void tasks_leave(struct tasks *tasks);

#endif
