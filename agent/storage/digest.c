#include "agent/storage/digest.h"

#include "common/base/text.h"
#include "common/rankset.h"

static bool same_lock(const Pb__Lock *a, const Pb__Lock *b)
{
    if (!a || !b)
        return a == b;
    return text_equal(a->kind, b->kind) && a->holder_seen == b->holder_seen &&
           a->holder_pid == b->holder_pid;
}

static bool are_alike(const Pb__Stall *a, const Pb__Stall *b)
{
    return text_equal(a->call, b->call) && text_equal(a->mount, b->mount) &&
           text_equal(a->wchan, b->wchan) && text_equal(a->child, b->child) &&
           a->storage == b->storage && a->has_stalled_ms == b->has_stalled_ms &&
           same_lock(a->lock, b->lock);
}

static bool is_new_file(Pb__Stall *const *stalls, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (text_equal(stalls[i]->file, stalls[index]->file) &&
            are_alike(stalls[i], stalls[index]))
            return false;
    }
    return true;
}

/* Merges all later stalls that are alike into stalls[first]. */
static void gather(Pb__Stall *const *stalls, size_t count, size_t first,
                   bool *merged, struct arena *arena)
{
    Pb__Stall *into = stalls[first];
    struct rankset ranks = {0};

    for (size_t i = first; i < count; i++) {
        if (merged[i] || !are_alike(into, stalls[i]))
            continue;
        merged[i] = true;
        rankset_add_text(&ranks, stalls[i]->ranks);
        into->file_count += stalls[i]->file && is_new_file(stalls, i);
        if (stalls[i]->blocked_ms > into->blocked_ms)
            into->blocked_ms = stalls[i]->blocked_ms;
        if (stalls[i]->stalled_ms > into->stalled_ms)
            into->stalled_ms = stalls[i]->stalled_ms;
    }
    into->ranks = rankset_text(&ranks, arena);
    rankset_clear(&ranks);
}

void digest_stalls(Pb__Stall *const *stalls, size_t count, Pb__Report *report,
                   struct arena *arena)
{
    bool *merged = arena_alloc(arena, count, sizeof(bool));
    struct rankset ranks = {0};

    for (size_t i = 0; i < count; i++) {
        if (stalls[i]->has_stalled_ms)
            rankset_add_text(&ranks, stalls[i]->ranks);
    }
    report->io_ranks = rankset_text(&ranks, arena);
    rankset_clear(&ranks);
    for (int corroborated = 1; corroborated >= 0; corroborated--) {
        for (size_t i = 0; i < count && report->n_stalls < DIGEST_MAX_STALLS;
             i++) {
            if (merged[i] || stalls[i]->has_stalled_ms != corroborated)
                continue;
            gather(stalls, count, i, merged, arena);
            ARENA_APPEND(arena, report->stalls, report->n_stalls, stalls[i]);
        }
    }
}
