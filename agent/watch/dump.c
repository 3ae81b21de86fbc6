#include "agent/watch/dump.h"

#include "agent/python/scripts.h"
#include "agent/watch/stance.h"
#include "common/stack/merge.h"
#include "common/wire/codec.h"

enum {
    MAX_LIST_BYTES = 2 << 20 /* half of what a report may have */
};

struct dump {
    struct lens *lens;
    bool lines;
    bool failed;
    int64_t fresh_ms;
    struct arena *arena; /* of the report */
    Pb__ThreadList list; /* whole for as long as it is to grow */
    size_t list_bytes;
};

static void list_thread(struct dump *dump, const struct rank *rank,
                        const struct thread *thread, const Pb__Group *group)
{
    Pb__ThreadStack stack = PB__THREAD_STACK__INIT;

    stack.rank = rank->number;
    stack.tid = (uint32_t)thread->tid;
    if (thread->now.seen_ms >= dump->fresh_ms) {
        stack.frames = group->frames;
        stack.n_frames = group->n_frames;
    }
    dump->list_bytes += pb__thread_stack__get_packed_size(&stack);
    dump->list.whole = dump->list_bytes <= MAX_LIST_BYTES;
    if (dump->list.whole)
        ARENA_APPEND(dump->arena, dump->list.threads, dump->list.n_threads,
                     codec_copy(dump->arena, &stack.base));
}

/* group has its state; this adds the rest. thread may be NULL. */
static void add_stack(struct dump *dump, struct merge *merge, struct rank *rank,
                      const struct thread *thread, Pb__Group *group)
{
    const struct sight *sight = thread ? thread->now.sight : NULL;
    struct arena *arena = arena_create();

    group->ranks = arena_printf(arena, "%u", rank->number);
    if (sight) {
        const char *call = group->state == PB__STATE__POLLING
                               ? thread->now.poll
                               : sight->class.call;

        if (call[0] && group->state != PB__STATE__UNSEEN)
            group->call = (char *)call;
        group->transport = (char *)sight->class.transport;
        group->locked = sight_waits_for_lock(&sight->class, sight->blocking);
        group->frames = sight->frames;
        group->n_frames = sight->frame_count;
        scripts_attach(dump->lens->scripts, rank, thread, group);
        if (dump->lines && !dump->failed)
            dump->failed = sight_add_lines(sight, dump->lens, &rank->process,
                                           group, arena) < 0;
    }
    if (thread && dump->list.whole)
        list_thread(dump, rank, thread, group);
    merge_add(merge, group);
    arena_destroy(arena);
}

int dump_stacks(struct lens *lens, struct rank *const *ranks, size_t count,
                int64_t fresh_ms, bool lines, Pb__Report *report,
                struct arena *arena)
{
    struct dump dump = {.lens = lens,
                        .lines = lines,
                        .fresh_ms = fresh_ms,
                        .arena = arena,
                        .list = PB__THREAD_LIST__INIT};
    struct merge *groups = merge_create();
    struct merge *threads = merge_create();
    bool skipped = false;

    dump.list.whole = report->each_thread != NULL;
    for (size_t r = 0; r < count; r++) {
        struct stance stance = stance_of(ranks[r], fresh_ms);
        Pb__Group group = PB__GROUP__INIT;

        skipped |= ranks[r]->now.too_many_threads;
        group.state = stance.state;
        group.working = stance.computes && stance.state == PB__STATE__WAITING;
        add_stack(&dump, groups, ranks[r], stance.thread, &group);
        for (size_t i = 0; i < ranks[r]->thread_count; i++) {
            const struct thread *thread = &ranks[r]->threads[i];

            if (thread == stance.thread)
                continue;
            pb__group__init(&group);
            group.state = stance_state_of(thread_activity(thread, fresh_ms));
            add_stack(&dump, threads, ranks[r], thread, &group);
        }
    }
    if (!dump.failed) {
        report->groups = merge_groups(groups, arena, &report->n_groups);
        report->threads = merge_groups(threads, arena, &report->n_threads);
        dump.list.whole &= !skipped;
        if (report->each_thread)
            *report->each_thread = dump.list;
    }
    merge_destroy(groups);
    merge_destroy(threads);
    return dump.failed ? -1 : 0;
}
