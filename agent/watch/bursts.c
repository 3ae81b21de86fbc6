#include "agent/watch/bursts.h"

enum {
    BURST_TIMEOUT_MS = 100,
};

struct spinner {
    const struct regions *regions;
    struct thread_memory *now;
};

static void read_regions(struct lens *lens, struct rank *rank)
{
    struct rank_memory *now = &rank->now;
    const Pb__WorkerReply *reply;

    if (now->regions.bounds &&
        now->regions_mapped_bytes == rank->process.stat.mapped_bytes)
        return;
    arena_destroy(now->regions_arena);
    now->regions_arena = arena_create_apart();
    now->regions_mapped_bytes = rank->process.stat.mapped_bytes;
    reply = lens_ask(lens, &rank->process, PB__TASK__REGIONS, NULL,
                     now->regions_arena);
    now->regions = (struct regions){0};
    if (reply)
        now->regions =
            (struct regions){reply->regions->bounds, reply->regions->n_bounds};
}

static void add_to_novelty(void *owner, size_t index,
                           const struct sample *sample)
{
    const struct spinner *spinner = (struct spinner *)owner + index;

    spinner->now->missed = false;
    novelty_add_sample(spinner->now->novelty, spinner->regions,
                       &sample->registers);
}

size_t bursts_take(struct lens *lens, struct rank *const *ranks, size_t count,
                   bool only_unknown)
{
    struct arena *arena = arena_create();
    struct spinner *spinners = NULL;
    pid_t *tids = NULL;
    size_t found = 0, tid_count = 0;

    for (size_t r = 0; r < count; r++) {
        for (size_t i = 0; i < ranks[r]->thread_count; i++) {
            struct thread *thread = &ranks[r]->threads[i];

            if (!lens->means.samples || rank_is_stopped(ranks[r]) ||
                !thread_spins_in_call(thread) ||
                (only_unknown && novelty_is_known(thread->now.novelty)))
                continue;
            read_regions(lens, ranks[r]);
            if (!thread->now.novelty)
                thread->now.novelty = novelty_create();
            ARENA_APPEND(arena, tids, tid_count, thread->tid);
            ARENA_APPEND(
                arena, spinners, found,
                ((struct spinner){&ranks[r]->now.regions, &thread->now}));
        }
    }
    sampler_run(&(struct sampling){tids, found, SAMPLER_MAX_BURST,
                                   BURST_TIMEOUT_MS, add_to_novelty, spinners});
    for (size_t i = 0; i < found; i++) {
        struct thread_memory *now = spinners[i].now;

        novelty_end_burst(now->novelty, now->copied);
        now->copied = false;
    }
    arena_destroy(arena);
    return found;
}
