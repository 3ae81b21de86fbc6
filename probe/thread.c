#include "probe/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__thread struct thread thread __attribute__((tls_model("initial-exec")));

static pthread_key_t ending;

/* The counts stay, so that their sum over the board never falls. */
static void release(void *data)
{
    struct board_thread *slot = data;

    thread = (struct thread){0};
    if (!slot->tid) {
        if (slot < board->threads || slot >= board->threads + BOARD_THREADS)
            free(slot);
        return;
    }
    thread_clear(slot);
    slot->depth = 0;
    slot->tick = 0;
    PUBLISH(slot->tid, 0);
}

bool thread_prepare(void)
{
    tick_find();
    return pthread_key_create(&ending, release) == 0;
}

static struct board_thread *claim(void)
{
    int32_t tid = syscall(SYS_gettid);
    struct board_thread *slot;

    for (uint32_t i = 0; i < BOARD_THREADS; i++) {
        int32_t none = 0;

        slot = &board->threads[i];
        if (__atomic_compare_exchange_n(&slot->tid, &none, tid, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            publish_count(&board->thread_count, i + 1);
            return slot;
        }
    }
    publish_flag(BOARD_MORE_THREADS);
    slot = aligned_alloc(_Alignof(struct board_thread), sizeof(*slot));
    return slot ? memset(slot, 0, sizeof(*slot)) : NULL;
}

bool thread_enroll(void)
{
    int saved = errno;

    thread.slot = claim();
    if (thread.slot)
        pthread_setspecific(ending, thread.slot);
    errno = saved;
    return thread.slot;
}

int thread_catch_up(struct board_thread *slot, bool was_inside, int status)
{
    uint64_t now_ns = tick_read_ns(&slot->tick);
    uint64_t entered_ns = slot->entered_ns;

    slot->entered_ns = now_ns;
    if (was_inside)
        PUBLISH(slot->inside_ns, slot->inside_ns + (now_ns - entered_ns));
    return status;
}

void thread_pause(struct thread_pause *pause)
{
    pause->slot = *thread.slot;
    thread_clear(thread.slot);
    thread_leave(thread.slot, 0);
}

void thread_resume(const struct thread_pause *pause)
{
    const struct board_thread *was = &pause->slot;
    struct board_thread *slot = thread.slot;

    thread_clear(slot);
    slot->source = was->source;
    slot->source_tag = was->source_tag;
    slot->site = was->site;
    slot->awaited_count = was->awaited_count;
    memcpy(slot->awaited, was->awaited, sizeof(slot->awaited));
    thread_catch_up(slot, false, 0);
    slot->depth = was->depth;
    slot->shape = was->shape;
    slot->form = was->form;
    operation_copy(&slot->current, &was->current);
    operation_copy(thread_next_recent(slot), &was->current);
}
