/* recorder.h - writes reports to the store on a thread of its own, so that a
 * slow or dead disk never holds up the caller. Tasks run in the order in which
 * they were queued, and reports that wait share a transaction. One thread makes
 * all these calls. */
#ifndef DAEMON_RECORDER_H
#define DAEMON_RECORDER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/store/store.h"

#define RECORDER_MAX_QUEUED 8192

struct recorder;

/* For one run: keeps the live database in a scratch directory, and copies it to
 * archive after each batch. Returns NULL on failure. */
struct recorder *recorder_create(const char *archive, struct error *err);

/* For the service: takes over store, also on failure. A report that finds the
 * disk full or failing is tried again, and all else waits behind it. */
struct recorder *recorder_create_on(struct store *store, struct error *err);

/* Waits up to wait_ms for the writing to end, and removes the scratch
 * directory. A thread that is still stuck then is left to the program's exit.
 * Accepts NULL. */
void recorder_destroy(struct recorder *recorder, int64_t wait_ms);

/* Queues a copy of report for store_put(). A full queue drops its oldest,
 * which is a failure. */
void recorder_put(struct recorder *recorder, const json_t *report);

/* Runs on the store's thread. Returns a value that the recorder takes over, or
 * NULL on failure. */
typedef json_t *recorder_task_fn(struct store *store, const json_t *argument,
                                 struct error *err);

/* Called from recorder_poll(), with result NULL and the reason on failure. */
typedef void recorder_done_fn(void *owner, const json_t *result,
                              const char *failure);

/* Queues run with a copy of argument. Each of the three may be NULL: with no
 * run, done says that all that was queued before has been dealt with. done is
 * called once, unless the recorder is destroyed first. */
void recorder_do(struct recorder *recorder, recorder_task_fn *run,
                 const json_t *argument, recorder_done_fn *done, void *owner);

/* As recorder_put(), for store_put_and() with a copy of argument. */
void recorder_put_and(struct recorder *recorder, const json_t *report,
                      store_also_fn *also, const json_t *argument,
                      recorder_done_fn *done, void *owner);

/* How many tasks wait. */
size_t recorder_backlog(struct recorder *recorder);

/* Whether a report is being tried again, so that all else waits; and why. */
bool recorder_is_stuck(struct recorder *recorder, struct error *why);

/* Rises with each report that could not be stored. */
uint64_t recorder_losses(const struct recorder *recorder);

/* Becomes readable when recorder_poll() may have news. */
int recorder_fd(const struct recorder *recorder);

struct recorder_status {
    bool idle; /* all that was queued has been written, or has failed */
    bool failed;
    struct error first_failure;
};

/* Also calls back for the tasks that are done. */
struct recorder_status recorder_poll(struct recorder *recorder);

#endif
