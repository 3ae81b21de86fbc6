#include "agent/proc/errand.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "agent/bell.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

/* A thread, and the errand that it was last given. */
struct runner {
    pthread_t thread;
    bool stays; /* after an errand, until it is given one without a run */
    void (*run)(void *task);
    void (*discard)(void *task);
    void *task;
    struct bell given;
    struct bell done;
    /* Set by whichever comes first: the end of run, or the deadline. */
    atomic_flag decided;
};

static atomic_int stuck;
static struct runner *_Atomic spare;

static void runner_free(struct runner *runner)
{
    bell_destroy(&runner->given);
    bell_destroy(&runner->done);
    free(runner);
}

static void await(struct bell *bell)
{
    while (!bell_wait(bell, clock_now_ms() + INT32_MAX))
        continue;
}

static bool await_errand(struct runner *runner)
{
    await(&runner->given);
    return runner->run != NULL;
}

static void *runner_main(void *argument)
{
    struct runner *runner = argument;

    do {
        runner->run(runner->task);
        if (atomic_flag_test_and_set(&runner->decided)) {
            runner->discard(runner->task);
            runner_free(runner);
            stuck--;
            break;
        }
        bell_ring(&runner->done);
    } while (runner->stays && await_errand(runner));
    return NULL;
}

/* NULL if there can be no thread. */
static struct runner *dispatch(void (*run)(void *), void (*discard)(void *),
                               void *task, bool stays)
{
    struct runner *idle = stays ? atomic_exchange(&spare, NULL) : NULL;
    struct runner *runner = idle ? idle : xcalloc(1, sizeof(*runner));

    runner->run = run;
    runner->discard = discard;
    runner->task = task;
    atomic_flag_clear(&runner->decided);
    if (idle) {
        bell_ring(&runner->given);
        return runner;
    }
    runner->stays = stays;
    bell_init(&runner->given);
    bell_init(&runner->done);
    if (bell_start_thread(&runner->thread, runner_main, runner) == 0)
        return runner;
    runner_free(runner);
    return NULL;
}

static void dismiss(struct runner *runner)
{
    if (runner->stays && !(runner = atomic_exchange(&spare, runner)))
        return;
    runner->run = NULL;
    bell_ring(&runner->given);
    pthread_join(runner->thread, NULL);
    runner_free(runner);
}

static int perform(void (*run)(void *), void (*discard)(void *), void *task,
                   int timeout_ms, bool stays)
{
    struct runner *runner =
        stuck < ERRAND_MAX_STUCK ? dispatch(run, discard, task, stays) : NULL;
    pthread_t thread;

    if (!runner) {
        discard(task);
        return -1;
    }
    thread = runner->thread;
    if (!bell_wait(&runner->done, clock_now_ms() + timeout_ms)) {
        if (!atomic_flag_test_and_set(&runner->decided)) {
            stuck++;
            pthread_detach(thread);
            return -1;
        }
        /* It has just finished, and its ring must not answer the next. */
        await(&runner->done);
    }
    dismiss(runner);
    return 0;
}

int errand_run(void (*run)(void *task), void (*discard)(void *task), void *task,
               int timeout_ms)
{
    return perform(run, discard, task, timeout_ms, false);
}

int errand_run_routine(void (*run)(void *task), void (*discard)(void *task),
                       void *task, int timeout_ms)
{
    return perform(run, discard, task, timeout_ms, true);
}
