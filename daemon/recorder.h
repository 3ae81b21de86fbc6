/* recorder.h - writes reports to the store on a thread of its own, so that a
 * slow or dead disk never holds up the caller. It keeps the live database in a
 * scratch directory, and copies it to the archive after each batch. One thread
 * makes all these calls. */
#ifndef DAEMON_RECORDER_H
#define DAEMON_RECORDER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

#define RECORDER_MAX_QUEUED 256

struct recorder;

/* Returns NULL on failure. */
struct recorder *recorder_create(const char *archive, struct error *err);

/* Waits up to wait_ms for the writing to end, and removes the scratch
 * directory. A thread that is still stuck then is left to the program's exit.
 * Accepts NULL. */
void recorder_destroy(struct recorder *recorder, int64_t wait_ms);

/* Queues a copy of report for store_put(). A full queue drops its oldest,
 * which is a failure. */
void recorder_put(struct recorder *recorder, const json_t *report);

/* Becomes readable when recorder_poll() may have news. */
int recorder_fd(const struct recorder *recorder);

struct recorder_status {
    bool idle; /* all that was queued has been written, or has failed */
    bool failed;
    struct error first_failure;
};

struct recorder_status recorder_poll(struct recorder *recorder);

#endif
