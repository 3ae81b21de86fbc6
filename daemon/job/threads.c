#include "daemon/job/threads.h"

#include "common/base/alloc.h"
#include "common/verdict/diagnose.h"

enum {
    MAX_NODES = 128,
    /* Of JSON, which must fit in one answer beside the merged stacks. */
    MAX_BYTES = 12 << 20,
    OBJECT_BYTES = 100, /* a thread's or a frame's, besides its names */
};

bool threads_may_ask(struct threads_budget *budget)
{
    return budget->nodes++ < MAX_NODES;
}

bool threads_may_keep(struct threads_budget *budget, const Pb__ThreadList *list)
{
    size_t bytes = pb__thread_list__get_packed_size(list);

    for (size_t i = 0; i < list->n_threads; i++)
        bytes += (1 + list->threads[i]->n_frames) * OBJECT_BYTES;
    if (bytes > MAX_BYTES - budget->bytes)
        return false;
    budget->bytes += bytes;
    return true;
}

void threads_append(json_t *array, const char *node, const Pb__ThreadList *list)
{
    for (size_t i = 0; i < list->n_threads; i++) {
        const Pb__ThreadStack *thread = list->threads[i];

        json_array_append_new(
            array, xcheck(json_pack(
                       "{sI ss sI so}", "rank", (json_int_t)thread->rank,
                       "node", node, "tid", (json_int_t)thread->tid, "frames",
                       diagnose_frames(thread->frames, thread->n_frames))));
    }
}
