#include "daemon/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "daemon/scratch.h"
#include "daemon/tasks.h"

#define RETRY_MS 1000

struct recorder {
    char *archive; /* NULL for the service */
    pthread_t thread;
    struct tasks *tasks;
    char *_Atomic scratch;    /* set once, by the thread */
    struct store *store;      /* the thread's own; NULL until it opens */
    struct log_gate failures; /* likewise */
};

static int open_store(struct recorder *recorder, struct error *err)
{
    char *path;

    if (!recorder->scratch)
        recorder->scratch = scratch_create(err);
    if (!recorder->scratch)
        return -1;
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
        tasks_set_obstacle(recorder->tasks, task->failure.text);
        if (!tasks_pause(recorder->tasks, clock_now_ms() + RETRY_MS))
            break;
        errno = 0;
        task->result = attempt(recorder->store, task);
    }
    tasks_set_obstacle(recorder->tasks, "");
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
        tasks_finish(recorder->tasks, task);
    }
    return stored;
}

static void *work(void *argument)
{
    struct recorder *recorder = argument;
    bool unarchived = false;

    for (struct task *group; (group = tasks_await_group(recorder->tasks));) {
        struct error err;
        int rc = 0;

        unarchived |= perform_group(recorder, group) && recorder->archive;
        if (tasks_backlog(recorder->tasks) > 0)
            continue;
        if (unarchived)
            rc = store_write_archive(recorder->store, recorder->archive, &err);
        unarchived = false;
        tasks_rest(recorder->tasks, rc < 0 ? &err : NULL);
    }
    store_close(recorder->store);
    tasks_leave(recorder->tasks);
    return NULL;
}

static void release(struct recorder *recorder)
{
    tasks_destroy(recorder->tasks);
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
    recorder->tasks = tasks_create();
    code = recorder->tasks
               ? pthread_create(&recorder->thread, NULL, work, recorder)
               : errno;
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
    bool stopped;

    if (!recorder)
        return;
    stopped = tasks_stop(recorder->tasks, clock_now_ms() + wait_ms);
    scratch_remove(recorder->scratch);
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

void recorder_do(struct recorder *recorder, recorder_task_fn *run,
                 const json_t *argument, recorder_done_fn *done, void *owner)
{
    struct task *task = create_task(argument, done, owner);

    task->run = run;
    tasks_add(recorder->tasks, task);
}

void recorder_put_and(struct recorder *recorder, const json_t *report,
                      store_also_fn *also, const json_t *argument,
                      recorder_done_fn *done, void *owner)
{
    struct task *task = create_task(argument, done, owner);

    task->report = xcheck(json_deep_copy(report));
    task->also = also;
    tasks_add(recorder->tasks, task);
}

void recorder_put(struct recorder *recorder, const json_t *report)
{
    recorder_put_and(recorder, report, NULL, NULL, NULL, NULL);
}

size_t recorder_backlog(struct recorder *recorder)
{
    return tasks_backlog(recorder->tasks);
}

bool recorder_is_stuck(struct recorder *recorder, struct error *why)
{
    return tasks_are_stuck(recorder->tasks, why);
}

uint64_t recorder_losses(const struct recorder *recorder)
{
    return tasks_losses(recorder->tasks);
}

int recorder_fd(const struct recorder *recorder)
{
    return tasks_fd(recorder->tasks);
}

struct recorder_status recorder_poll(struct recorder *recorder)
{
    return tasks_poll(recorder->tasks);
}
