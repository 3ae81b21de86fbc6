#include "daemon/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "common/store/store.h"
#include "daemon/scratch.h"

struct recorder {
    char *archive;
    pthread_t thread;
    int news_fd;
    struct store *store; /* the thread's own; NULL until it opens */

    pthread_mutex_t lock; /* guards the rest, and is never held during I/O */
    pthread_cond_t changed;
    json_t *queue;
    char *scratch; /* set once, by the thread */
    struct recorder_status status;
    bool stopping;
    bool stopped;
};

/* Call with the lock held. */
static void note_failure(struct recorder *recorder, const struct error *err)
{
    if (!recorder->status.failed)
        recorder->status.first_failure = *err;
    recorder->status.failed = true;
}

static int open_store(struct recorder *recorder, struct error *err)
{
    char *path;

    if (!recorder->scratch) {
        char *scratch = scratch_create(err);

        if (!scratch)
            return -1;
        pthread_mutex_lock(&recorder->lock);
        recorder->scratch = scratch;
        pthread_mutex_unlock(&recorder->lock);
    }
    path = xasprintf("%s/live.db", recorder->scratch);
    recorder->store = store_open_scratch(path, err);
    free(path);
    return recorder->store ? 0 : -1;
}

/* Each batch tries afresh, since a full disk may have been cleared. */
static int write_batch(struct recorder *recorder, const json_t *batch,
                       struct error *err)
{
    size_t stored = 0;

    if (!recorder->store && open_store(recorder, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(batch); i++)
        stored +=
            store_put(recorder->store, json_array_get(batch, i), err) == 0;
    if (stored > 0 &&
        store_write_archive(recorder->store, recorder->archive, err) < 0)
        return -1;
    return stored == json_array_size(batch) ? 0 : -1;
}

/* Returns NULL when it is time to stop. */
static json_t *await_batch(struct recorder *recorder)
{
    json_t *batch = NULL;

    pthread_mutex_lock(&recorder->lock);
    while (json_array_size(recorder->queue) == 0 && !recorder->stopping)
        pthread_cond_wait(&recorder->changed, &recorder->lock);
    if (json_array_size(recorder->queue) > 0) {
        batch = recorder->queue;
        recorder->queue = xcheck(json_array());
    }
    pthread_mutex_unlock(&recorder->lock);
    return batch;
}

static void *work(void *argument)
{
    struct recorder *recorder = argument;

    for (json_t *batch; (batch = await_batch(recorder)); json_decref(batch)) {
        struct error err;
        int rc = write_batch(recorder, batch, &err);

        pthread_mutex_lock(&recorder->lock);
        if (rc < 0)
            note_failure(recorder, &err);
        recorder->status.idle = json_array_size(recorder->queue) == 0;
        pthread_mutex_unlock(&recorder->lock);
        eventfd_write(recorder->news_fd, 1);
    }
    store_close(recorder->store);
    pthread_mutex_lock(&recorder->lock);
    recorder->stopped = true;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
    return NULL;
}

static void release(struct recorder *recorder)
{
    if (recorder->news_fd >= 0)
        close(recorder->news_fd);
    pthread_cond_destroy(&recorder->changed);
    pthread_mutex_destroy(&recorder->lock);
    json_decref(recorder->queue);
    free(recorder->scratch);
    free(recorder->archive);
    free(recorder);
}

struct recorder *recorder_create(const char *archive, struct error *err)
{
    struct recorder *recorder = xcalloc(1, sizeof(*recorder));
    pthread_condattr_t monotonic;
    int code;

    recorder->archive = xstrdup(archive);
    recorder->queue = xcheck(json_array());
    recorder->status.idle = true;
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&recorder->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    recorder->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    code = recorder->news_fd < 0
               ? errno
               : pthread_create(&recorder->thread, NULL, work, recorder);
    if (code == 0)
        return recorder;
    error_set(err, "starting the store's thread: %s", strerror(code));
    release(recorder);
    return NULL;
}

static struct timespec deadline_in(int64_t wait_ms)
{
    struct timespec time;
    int64_t ns;

    clock_gettime(CLOCK_MONOTONIC, &time);
    ns = time.tv_nsec + wait_ms * 1000000;
    time.tv_sec += ns / 1000000000;
    time.tv_nsec = ns % 1000000000;
    return time;
}

void recorder_destroy(struct recorder *recorder, int64_t wait_ms)
{
    struct timespec deadline = deadline_in(wait_ms);
    const char *scratch;
    bool stopped;

    if (!recorder)
        return;
    pthread_mutex_lock(&recorder->lock);
    recorder->stopping = true;
    pthread_cond_broadcast(&recorder->changed);
    while (!recorder->stopped &&
           pthread_cond_timedwait(&recorder->changed, &recorder->lock,
                                  &deadline) == 0)
        continue;
    stopped = recorder->stopped;
    scratch = recorder->scratch;
    pthread_mutex_unlock(&recorder->lock);
    scratch_remove(scratch);
    if (!stopped)
        return;
    pthread_join(recorder->thread, NULL);
    release(recorder);
}

void recorder_put(struct recorder *recorder, const json_t *report)
{
    static const struct error overflow = {"the disk does not keep up"};
    json_t *copy = xcheck(json_deep_copy(report));

    pthread_mutex_lock(&recorder->lock);
    /* The latest report matters most: a job's last one holds it all. */
    if (json_array_size(recorder->queue) >= RECORDER_MAX_QUEUED) {
        json_array_remove(recorder->queue, 0);
        note_failure(recorder, &overflow);
        eventfd_write(recorder->news_fd, 1);
    }
    json_array_append_new(recorder->queue, copy);
    recorder->status.idle = false;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
}

int recorder_fd(const struct recorder *recorder)
{
    return recorder->news_fd;
}

struct recorder_status recorder_poll(struct recorder *recorder)
{
    struct recorder_status status;
    eventfd_t count;

    eventfd_read(recorder->news_fd, &count);
    pthread_mutex_lock(&recorder->lock);
    status = recorder->status;
    pthread_mutex_unlock(&recorder->lock);
    return status;
}
