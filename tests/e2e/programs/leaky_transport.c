/* leaky_transport.c - stands in for a network library whose error path forgets
 * to unlock. Preloaded, it takes its lock in each MPI's progress engine. */
#include <dlfcn.h>
#include <pthread.h>

void transport_leak_lock(void);
int opal_progress(void);
unsigned ucp_worker_progress(void *worker);

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

void transport_leak_lock(void)
{
    pthread_mutex_lock(&queue_lock);
}

static void poll_queue(void)
{
    pthread_mutex_lock(&queue_lock);
    pthread_mutex_unlock(&queue_lock);
}

/* Open MPI */
int opal_progress(void)
{
    static int (*next)(void);

    if (!next)
        next = (int (*)(void))dlsym(RTLD_NEXT, __func__);
    poll_queue();
    return next();
}

/* MPICH over UCX */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*next)(void *);

    if (!next)
        next = (unsigned (*)(void *))dlsym(RTLD_NEXT, __func__);
    poll_queue();
    return next(worker);
}
