#include "agent/bell.h"

#include <errno.h>
#include <signal.h>

#define THREAD_STACK_BYTES (512 << 10)

void bell_init(struct bell *bell)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&bell->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&bell->lock, NULL);
    bell->rung = false;
}

void bell_destroy(struct bell *bell)
{
    pthread_cond_destroy(&bell->changed);
    pthread_mutex_destroy(&bell->lock);
}

void bell_ring(struct bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    bell->rung = true;
    pthread_cond_signal(&bell->changed);
    pthread_mutex_unlock(&bell->lock);
}

bool bell_wait(struct bell *bell, int64_t deadline_ms)
{
    struct timespec deadline = {deadline_ms / 1000,
                                deadline_ms % 1000 * 1000000};
    bool rung;

    pthread_mutex_lock(&bell->lock);
    while (!bell->rung &&
           pthread_cond_timedwait(&bell->changed, &bell->lock, &deadline) == 0)
        continue;
    rung = bell->rung;
    bell->rung = false;
    pthread_mutex_unlock(&bell->lock);
    return rung;
}

int bell_start_thread(pthread_t *thread, void *(*main)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;
    int error;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    error = pthread_create(thread, &attributes, main, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    errno = error;
    return error ? -1 : 0;
}
