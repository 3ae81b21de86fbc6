#include "agent/bell.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/condition.h"

#define THREAD_STACK_BYTES (512 << 10)

#define HASTY_NICE (-15)
#define HASTY_SLICE_NS 100000

void bell_init(struct bell *bell)
{
    condition_init(&bell->changed);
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
    bool rung;

    pthread_mutex_lock(&bell->lock);
    while (!bell->rung &&
           condition_wait(&bell->changed, &bell->lock, deadline_ms))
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

void bell_hasten_thread(void)
{
    /* The first version of sched_attr, which the C library may lack. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } wish = {
        .size = sizeof(wish), .nice = HASTY_NICE, .runtime_ns = HASTY_SLICE_NS};

    if (syscall(SYS_sched_setattr, 0, &wish, 0) == 0)
        return;
    /* Anybody may ask for a short slice, which counts since Linux 6.12. */
    wish.nice = getpriority(PRIO_PROCESS, 0);
    syscall(SYS_sched_setattr, 0, &wish, 0);
}
