#include "agent/watch/states.h"

#include "agent/watch/stance.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

void states_report(const struct roster *roster, int64_t fresh_ms,
                   Pb__Report *report, struct arena *arena)
{
    struct rankset by_state[PB__STATE__GONE + 1] = {0};
    struct rankset all = {0};

    report->ended = true;
    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];
        struct stance stance = stance_of(rank, fresh_ms);

        rankset_add(&all, rank->number);
        if (rank->now.examined || rank_is_gone(rank) || rank_is_stopped(rank))
            rankset_add(&by_state[stance.state], rank->number);
        if (rank->now.pause != PB__PAUSE__NONE)
            report->pause = rank->now.pause;
        report->starting |= stance.starting;
        report->ended = report->ended && !rank_has_processes(rank);
    }
    report->ranks = rankset_text(&all, arena);
    rankset_clear(&all);
    for (size_t state = 0; state < COUNT_OF(by_state); state++) {
        Pb__StateRanks *entry;

        if (by_state[state].range_count == 0)
            continue;
        entry = codec_new(arena, &pb__state_ranks__descriptor);
        entry->state = (Pb__State)state;
        entry->ranks = rankset_text(&by_state[state], arena);
        ARENA_APPEND(arena, report->states, report->n_states, entry);
        rankset_clear(&by_state[state]);
    }
}
