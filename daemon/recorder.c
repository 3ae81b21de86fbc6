#include "daemon/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "common/base/condition.h"
#include "common/base/log.h"
#include "daemon/scratch.h"

enum {
    RETRY_MS = 1000,
    MAX_GROUP = 128, /* tasks in one transaction */
};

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

struct recorder {
    char *archive; /* NULL for the service */
    pthread_t thread;
    int news_fd;
    struct store *store;      /* the thread's own; NULL until it opens */
    struct log_gate failures; /* likewise */

    pthread_mutex_t lock; /* guards the rest, and is never held during I/O */
    pthread_cond_t changed;
    struct task *queue;
    size_t queued;
    _Atomic uint64_t losses;
    struct task *finished;
    char *scratch; /* set once, by the thread */
    struct recorder_status status;
    struct error obstacle; /* empty unless it is stuck */
    struct log_gate overflows;
    bool stopping;
    bool stopped;
};

/* Call with the lock held. */
static void note_failure(struct recorder *recorder, const struct error *err)
{
    if (!recorder->status.failed)
        recorder->status.first_failure = *err;
    recorder->status.failed = true;
    recorder->losses++;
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

static json_t *attempt(struct store *store, struct task *task)
{
    if (task->run)
        return task->run(store, task->argument, &task->failure);
    if (task->report && store_put_and(store, task->report, task->also,
                                      task->argument, &task->failure) < 0)
        return NULL;
    return json_null();
}

static void free_tasks(struct task *task)
{
    while (task) {
        struct task *next = task->next;

        json_decref(task->argument);
        json_decref(task->report);
        json_decref(task->result);
        free(task);
        task = next;
    }
}

/* Returns false if it is time to stop instead. */
static bool await_retry(struct recorder *recorder)
{
    int64_t deadline_ms = clock_now_ms() + RETRY_MS;
    bool stopping;

    pthread_mutex_lock(&recorder->lock);
    while (!recorder->stopping &&
           condition_wait(&recorder->changed, &recorder->lock, deadline_ms))
        continue;
    stopping = recorder->stopping;
    pthread_mutex_unlock(&recorder->lock);
    return !stopping;
}

static void set_obstacle(struct recorder *recorder, const char *text)
{
    pthread_mutex_lock(&recorder->lock);
    error_set(&recorder->obstacle, "%s", text);
    pthread_mutex_unlock(&recorder->lock);
}

/* After the service has failed to store a report, with errno set. */
static void persist(struct recorder *recorder, struct task *task)
{
    bool told = false;

    while (!task->result) {
        bool may_pass = errno == EAGAIN;

        log_seldom(&recorder->failures, LOG_LEVEL_ERROR, "%s%s",
                   task->failure.text, may_pass ? "; trying on" : "");
        told |= recorder->failures.held == 0;
        if (!may_pass)
            break;
        set_obstacle(recorder, task->failure.text);
        if (!await_retry(recorder))
            break;
        errno = 0;
        task->result = attempt(recorder->store, task);
    }
    set_obstacle(recorder, "");
    if (task->result && told)
        log_warning("the database can be written again");
}

static void perform(struct recorder *recorder, struct task *task)
{
    /* Each task tries afresh, since a full disk may have been cleared. */
    if (!recorder->store && open_store(recorder, &task->failure) < 0)
        return;
    errno = 0;
    task->result = attempt(recorder->store, task);
    if (!task->result && !recorder->archive && task->report)
        persist(recorder, task);
}

/* One transaction, and so one wait for the disk. Returns false, with nothing
 * changed, if any part fails. */
static bool put_together(struct store *store, struct task *group)
{
    struct error ignored;
    int rc = store_begin_group(store, &ignored);

    if (rc < 0)
        return false;
    for (struct task *task = group; task && rc == 0; task = task->next)
        rc = attempt(store, task) ? 0 : -1;
    return store_end_group(store, rc, &ignored) == 0;
}

/* The next task, or all the puts and marks that come next. Returns NULL when it
 * is time to stop. */
static struct task *await_group(struct recorder *recorder)
{
    struct task *group = NULL;

    pthread_mutex_lock(&recorder->lock);
    while (!recorder->queue && !recorder->stopping)
        pthread_cond_wait(&recorder->changed, &recorder->lock);
    for (int count = 0; recorder->queue && count < MAX_GROUP; count++) {
        struct task *task = recorder->queue;

        if (group && (!group->report || task->run))
            break;
        DL_DELETE(recorder->queue, task);
        recorder->queued--;
        DL_APPEND(group, task);
    }
    pthread_mutex_unlock(&recorder->lock);
    return group;
}

/* Call with the lock held. */
static void finish(struct recorder *recorder, struct task *task)
{
    if (!task->result && task->report)
        note_failure(recorder, &task->failure);
    DL_APPEND(recorder->finished, task);
    eventfd_write(recorder->news_fd, 1);
}

/* No task finishes before its transaction is durable. After a failure each is
 * tried alone, so that only those at fault fail. Returns whether a report was
 * stored. */
static bool perform_group(struct recorder *recorder, struct task *group)
{
    bool together =
        group->next && recorder->store && put_together(recorder->store, group);
    bool stored = false;

    for (struct task *task = group, *next; task; task = next) {
        next = task->next;
        if (together)
            task->result = json_null();
        else
            perform(recorder, task);
        stored |= task->result && task->report;
        pthread_mutex_lock(&recorder->lock);
        finish(recorder, task);
        pthread_mutex_unlock(&recorder->lock);
    }
    return stored;
}

static void *work(void *argument)
{
    struct recorder *recorder = argument;
    bool unarchived = false;

    for (struct task *group; (group = await_group(recorder));) {
        struct error err;
        int rc = 0;

        unarchived |= perform_group(recorder, group) && recorder->archive;
        if (recorder_backlog(recorder) > 0)
            continue;
        if (unarchived)
            rc = store_write_archive(recorder->store, recorder->archive, &err);
        unarchived = false;
        pthread_mutex_lock(&recorder->lock);
        if (rc < 0)
            note_failure(recorder, &err);
        recorder->status.idle = !recorder->queue;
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
    free_tasks(recorder->queue);
    free_tasks(recorder->finished);
    free(recorder->scratch);
    free(recorder->archive);
    free(recorder);
}

static struct recorder *start(const char *archive, struct store *store,
                              struct error *err)
{
    struct recorder *recorder = xcalloc(1, sizeof(*recorder));
    int code;

    recorder->archive = xstrdup(archive);
    recorder->store = store;
    recorder->status.idle = true;
    pthread_mutex_init(&recorder->lock, NULL);
    condition_init(&recorder->changed);
    recorder->news_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    code = recorder->news_fd < 0
               ? errno
               : pthread_create(&recorder->thread, NULL, work, recorder);
    if (code == 0)
        return recorder;
    error_set(err, "starting the store's thread: %s", strerror(code));
    store_close(store);
    release(recorder);
    return NULL;
}

struct recorder *recorder_create(const char *archive, struct error *err)
{
    return start(archive, NULL, err);
}

struct recorder *recorder_create_on(struct store *store, struct error *err)
{
    return start(NULL, store, err);
}

void recorder_destroy(struct recorder *recorder, int64_t wait_ms)
{
    int64_t deadline_ms = clock_now_ms() + wait_ms;
    const char *scratch;
    bool stopped;

    if (!recorder)
        return;
    pthread_mutex_lock(&recorder->lock);
    recorder->stopping = true;
    pthread_cond_broadcast(&recorder->changed);
    while (!recorder->stopped &&
           condition_wait(&recorder->changed, &recorder->lock, deadline_ms))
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

static struct task *create_task(const json_t *argument, recorder_done_fn *done,
                                void *owner)
{
    struct task *task = xcalloc(1, sizeof(*task));

    task->argument = argument ? xcheck(json_deep_copy(argument)) : NULL;
    task->done = done;
    task->owner = owner;
    return task;
}

static void enqueue(struct recorder *recorder, struct task *task)
{
    pthread_mutex_lock(&recorder->lock);
    /* The latest report matters most: a job's last one holds it all. */
    if (recorder->queue && recorder->queued >= RECORDER_MAX_QUEUED) {
        struct task *oldest = recorder->queue;

        DL_DELETE(recorder->queue, oldest);
        recorder->queued--;
        error_set(&oldest->failure, "the disk does not keep up");
        finish(recorder, oldest);
        log_seldom(&recorder->overflows, LOG_LEVEL_ERROR,
                   "%d writes wait for the database: dropping the oldest",
                   RECORDER_MAX_QUEUED);
    }
    DL_APPEND(recorder->queue, task);
    recorder->queued++;
    recorder->status.idle = false;
    pthread_cond_broadcast(&recorder->changed);
    pthread_mutex_unlock(&recorder->lock);
}

void recorder_do(struct recorder *recorder, recorder_task_fn *run,
                 const json_t *argument, recorder_done_fn *done, void *owner)
{
    struct task *task = create_task(argument, done, owner);

    task->run = run;
    enqueue(recorder, task);
}

void recorder_put_and(struct recorder *recorder, const json_t *report,
                      store_also_fn *also, const json_t *argument,
                      recorder_done_fn *done, void *owner)
{
    struct task *task = create_task(argument, done, owner);

    task->report = xcheck(json_deep_copy(report));
    task->also = also;
    enqueue(recorder, task);
}

void recorder_put(struct recorder *recorder, const json_t *report)
{
    recorder_put_and(recorder, report, NULL, NULL, NULL, NULL);
}

size_t recorder_backlog(struct recorder *recorder)
{
    size_t queued;

    pthread_mutex_lock(&recorder->lock);
    queued = recorder->queued;
    pthread_mutex_unlock(&recorder->lock);
    return queued;
}

bool recorder_is_stuck(struct recorder *recorder, struct error *why)
{
    pthread_mutex_lock(&recorder->lock);
    *why = recorder->obstacle;
    pthread_mutex_unlock(&recorder->lock);
    return why->text[0] != '\0';
}

uint64_t recorder_losses(const struct recorder *recorder)
{
    return recorder->losses;
}

int recorder_fd(const struct recorder *recorder)
{
    return recorder->news_fd;
}

struct recorder_status recorder_poll(struct recorder *recorder)
{
    struct recorder_status status;
    struct task *finished;
    eventfd_t count;

    eventfd_read(recorder->news_fd, &count);
    pthread_mutex_lock(&recorder->lock);
    status = recorder->status;
    finished = recorder->finished;
    recorder->finished = NULL;
    pthread_mutex_unlock(&recorder->lock);
    for (const struct task *task = finished; task; task = task->next) {
        if (task->done)
            task->done(task->owner, task->result,
                       task->result ? NULL : task->failure.text);
    }
    free_tasks(finished);
    return status;
}
