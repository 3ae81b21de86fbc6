#include "agent/proc/errand.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "agent/bell.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

struct errand {
    void (*run)(void *task);
    void (*discard)(void *task);
    void *task;
    struct bell done;
    /* Set by whichever comes first: the end of run, or the deadline. */
    atomic_flag decided;
};

static atomic_int stuck;

static void errand_free(struct errand *errand)
{
    bell_destroy(&errand->done);
    free(errand);
}

static void *errand_main(void *argument)
{
    struct errand *errand = argument;

    errand->run(errand->task);
    if (!atomic_flag_test_and_set(&errand->decided)) {
        bell_ring(&errand->done);
        return NULL;
    }
    errand->discard(errand->task);
    errand_free(errand);
    stuck--;
    return NULL;
}

int errand_run(void (*run)(void *task), void (*discard)(void *task), void *task,
               int timeout_ms)
{
    struct errand *errand = xcalloc(1, sizeof(*errand));
    pthread_t thread;

    errand->run = run;
    errand->discard = discard;
    errand->task = task;
    atomic_flag_clear(&errand->decided);
    bell_init(&errand->done);
    if (stuck >= ERRAND_MAX_STUCK ||
        bell_start_thread(&thread, errand_main, errand) < 0) {
        errand_free(errand);
        discard(task);
        return -1;
    }
    if (!bell_wait(&errand->done, clock_now_ms() + timeout_ms) &&
        !atomic_flag_test_and_set(&errand->decided)) {
        stuck++;
        pthread_detach(thread);
        return -1;
    }
    pthread_join(thread, NULL);
    errand_free(errand);
    return 0;
}
