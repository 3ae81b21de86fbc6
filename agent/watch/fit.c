#include "agent/watch/fit.h"

#include <sys/param.h>

#include "agent/unwind/frames.h"
#include "common/wire/codec.h"
#include "common/wire/message.h"

enum {
    /* Enough to get out of MPI, and name the call's caller. */
    TELLING_FRAMES = 32,
    /* For clocks that are read afterwards. */
    SPARE_BYTES = 64,
};

static bool fits(const Pb__Report *report)
{
    return pb__report__get_packed_size(report) + SPARE_BYTES <=
           message_type_of(&report->base)->max_bytes;
}

static Pb__Group **cut_groups(Pb__Group *const *groups, size_t count,
                              size_t depth, struct arena *arena)
{
    Pb__Group **cut = arena_alloc(arena, count, sizeof(void *));

    for (size_t i = 0; i < count; i++) {
        cut[i] = arena_copy(arena, groups[i], sizeof(*groups[i]));
        cut[i]->n_frames = MIN(cut[i]->n_frames, depth);
        cut[i]->n_script = MIN(cut[i]->n_script, depth);
    }
    return cut;
}

/* Cuts off the stacks' outer halves, but leaves least frames. */
static void cut_stacks(Pb__Report *report, size_t least, struct arena *arena)
{
    for (size_t depth = FRAMES_MAX / 2; depth >= least && !fits(report);
         depth /= 2) {
        report->groups =
            cut_groups(report->groups, report->n_groups, depth, arena);
        report->last_stacks = cut_groups(report->last_stacks,
                                         report->n_last_stacks, depth, arena);
    }
}

bool fit_report(Pb__Report *report, struct arena *arena)
{
    if (fits(report))
        return false;
    if (report->each_thread)
        report->each_thread = codec_new(arena, &pb__thread_list__descriptor);
    if (!fits(report))
        report->n_threads = 0;
    cut_stacks(report, TELLING_FRAMES, arena);
    if (!fits(report))
        report->files = NULL;
    cut_stacks(report, 1, arena);
    return true;
}
