#include "daemon/tasks.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/condition.h"
#include "common/base/log.h"

#define MAX_GROUP 128 /* tasks in one transaction */

struct tasks {
    int news_fd;
    _Atomic uint64_t losses;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct task *queue;
    size_t queued;
    struct task *finished;
    struct recorder_status status;
    struct error obstacle; /* empty unless they are stuck */
    struct log_gate overflows;
    bool stopping;
    bool stopped;
};

struct tasks *tasks_create(void)
{
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct tasks *tasks;

    if (fd < 0)
        return NULL;
    tasks = xcalloc(1, sizeof(*tasks));
    tasks->news_fd = fd;
    tasks->status.idle = true;
    pthread_mutex_init(&tasks->lock, NULL);
    condition_init(&tasks->changed);
    return tasks;
}

static void free_list(struct task *task)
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

void tasks_destroy(struct tasks *tasks)
{
    if (!tasks)
        return;
    close(tasks->news_fd);
    pthread_cond_destroy(&tasks->changed);
    pthread_mutex_destroy(&tasks->lock);
    free_list(tasks->queue);
    free_list(tasks->finished);
    free(tasks);
}

size_t tasks_backlog(struct tasks *tasks)
{
    size_t queued;

    pthread_mutex_lock(&tasks->lock);
    queued = tasks->queued;
    pthread_mutex_unlock(&tasks->lock);
    return queued;
}

uint64_t tasks_losses(const struct tasks *tasks)
{
    return tasks->losses;
}

/* Call with the lock held. */
static void note_failure(struct tasks *tasks, const struct error *err)
{
    if (!tasks->status.failed)
        tasks->status.first_failure = *err;
    tasks->status.failed = true;
    tasks->losses++;
}

/* Call with the lock held. */
static void hand_back(struct tasks *tasks, struct task *task)
{
    if (!task->result && task->report)
        note_failure(tasks, &task->failure);
    DL_APPEND(tasks->finished, task);
    eventfd_write(tasks->news_fd, 1);
}

/* Call with the lock held, and a task in the queue. */
static struct task *take_oldest(struct tasks *tasks)
{
    struct task *oldest = tasks->queue;

    DL_DELETE(tasks->queue, oldest);
    tasks->queued--;
    return oldest;
}

void tasks_add(struct tasks *tasks, struct task *task)
{
    pthread_mutex_lock(&tasks->lock);
    /* The latest report matters most: a job's last one holds it all. */
    if (tasks->queue && tasks->queued >= RECORDER_MAX_QUEUED) {
        struct task *oldest = take_oldest(tasks);

        error_set(&oldest->failure, "the disk does not keep up");
        hand_back(tasks, oldest);
        log_seldom(&tasks->overflows, LOG_LEVEL_ERROR,
                   "%d writes wait for the database: dropping the oldest",
                   RECORDER_MAX_QUEUED);
    }
    DL_APPEND(tasks->queue, task);
    tasks->queued++;
    tasks->status.idle = false;
    pthread_cond_broadcast(&tasks->changed);
    pthread_mutex_unlock(&tasks->lock);
}

int tasks_fd(const struct tasks *tasks)
{
    return tasks->news_fd;
}

struct recorder_status tasks_poll(struct tasks *tasks)
{
    struct recorder_status status;
    struct task *finished;
    eventfd_t count;

    eventfd_read(tasks->news_fd, &count);
    pthread_mutex_lock(&tasks->lock);
    status = tasks->status;
    finished = tasks->finished;
    tasks->finished = NULL;
    pthread_mutex_unlock(&tasks->lock);
    for (const struct task *task = finished; task; task = task->next) {
        if (task->done)
            task->done(task->owner, task->result,
                       task->result ? NULL : task->failure.text);
    }
    free_list(finished);
    return status;
}

bool tasks_are_stuck(struct tasks *tasks, struct error *why)
{
    pthread_mutex_lock(&tasks->lock);
    *why = tasks->obstacle;
    pthread_mutex_unlock(&tasks->lock);
    return why->text[0] != '\0';
}

/* Returns whether the flag, which the lock guards, is set by the deadline. */
static bool await_flag(struct tasks *tasks, const bool *flag,
                       int64_t deadline_ms)
{
    bool set;

    pthread_mutex_lock(&tasks->lock);
    while (!*flag && condition_wait(&tasks->changed, &tasks->lock, deadline_ms))
        continue;
    set = *flag;
    pthread_mutex_unlock(&tasks->lock);
    return set;
}

static void raise_flag(struct tasks *tasks, bool *flag)
{
    pthread_mutex_lock(&tasks->lock);
    *flag = true;
    pthread_cond_broadcast(&tasks->changed);
    pthread_mutex_unlock(&tasks->lock);
}

bool tasks_stop(struct tasks *tasks, int64_t deadline_ms)
{
    raise_flag(tasks, &tasks->stopping);
    return await_flag(tasks, &tasks->stopped, deadline_ms);
}

struct task *tasks_await_group(struct tasks *tasks)
{
    struct task *group = NULL;

    pthread_mutex_lock(&tasks->lock);
    while (!tasks->queue && !tasks->stopping)
        pthread_cond_wait(&tasks->changed, &tasks->lock);
    for (int count = 0; tasks->queue && count < MAX_GROUP; count++) {
        struct task *task;

        if (group && (!group->report || tasks->queue->run))
            break;
        task = take_oldest(tasks);
        DL_APPEND(group, task);
    }
    pthread_mutex_unlock(&tasks->lock);
    return group;
}

void tasks_finish(struct tasks *tasks, struct task *task)
{
    pthread_mutex_lock(&tasks->lock);
    hand_back(tasks, task);
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_set_obstacle(struct tasks *tasks, const char *text)
{
    pthread_mutex_lock(&tasks->lock);
    error_set(&tasks->obstacle, "%s", text);
    pthread_mutex_unlock(&tasks->lock);
}

bool tasks_pause(struct tasks *tasks, int64_t deadline_ms)
{
    return !await_flag(tasks, &tasks->stopping, deadline_ms);
}

void tasks_rest(struct tasks *tasks, const struct error *failure)
{
    pthread_mutex_lock(&tasks->lock);
    if (failure)
        note_failure(tasks, failure);
    tasks->status.idle = !tasks->queue;
    pthread_mutex_unlock(&tasks->lock);
    eventfd_write(tasks->news_fd, 1);
}

void tasks_leave(struct tasks *tasks)
{
    raise_flag(tasks, &tasks->stopped);
}
