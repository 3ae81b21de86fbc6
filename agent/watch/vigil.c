#include "agent/watch/vigil.h"

#include <poll.h>
#include <sys/param.h>

#include "agent/watch/counted.h"
#include "agent/watch/stance.h"
#include "common/base/clock.h"

enum {
    FRESH_INTERVALS = 3,
    /* Scouts that compute or poll get this long to show progress. */
    MAX_SCOUTING_MS = 30000,
};

static int64_t observe(struct vigil *vigil)
{
    stillness_observe(&vigil->still, clock_now_ms(),
                      vigil->config->detect.stale_after_ms);
    return vigil->still.observed_ms;
}

int64_t vigil_fresh_since(const struct vigil *vigil, int64_t began_ms)
{
    size_t intervals =
        FRESH_INTERVALS * (vigil->rests ? rota_lap(&vigil->roster) : 1);

    return began_ms - (int64_t)intervals * vigil->config->agent.interval_ms;
}

static void return_to_scouting(struct vigil *vigil)
{
    for (size_t i = 0; i < vigil->roster.count; i++)
        rank_forget(vigil->roster.ranks[i]);
    vigil->watches_all = vigil->rests = false;
    vigil->rota.witness = NULL;
    vigil->habit.advanced = true;
    vigil->outdated = false;
}

static void note_progress(struct vigil *vigil)
{
    observe(vigil);
    stillness_note_progress(&vigil->still);
}

static bool check_wires(struct vigil *vigil)
{
    bool fired = false;

    for (size_t i = 0; i < vigil->roster.count; i++) {
        if (rank_check_wires(vigil->roster.ranks[i], clock_now_ms())) {
            vigil->rota.best_scout = i;
            fired = true;
        }
    }
    if (fired) {
        note_progress(vigil);
        return_to_scouting(vigil);
    }
    return fired;
}

static bool check_counters(struct vigil *vigil)
{
    bool moved = counted_check(&vigil->roster, vigil->config, &vigil->counted);

    vigil->outdated |= moved;
    return moved;
}

static void refresh_ranks(struct vigil *vigil, bool all)
{
    /* Nothing is known yet of the world as it is now. */
    if (rota_refresh(&vigil->rota, &vigil->roster, all, &vigil->lens))
        stillness_note_look(&vigil->still, false, false);
    for (size_t i = 0; i < vigil->roster.count; i++)
        vigil->uses_mpi |= vigil->roster.ranks[i]->program != NULL;
}

/* Returns whether the probe's counters show progress. */
static bool refresh(struct vigil *vigil, bool all)
{
    bool moved;

    vigil->rests = false;
    observe(vigil);
    /* First, as a rank that has just exited may have fired one on its way. */
    check_wires(vigil);
    refresh_ranks(vigil, all);
    moved = check_counters(vigil);
    if (moved)
        note_progress(vigil);
    if (vigil->outdated)
        return_to_scouting(vigil);
    return moved;
}

void vigil_watch_all(struct vigil *vigil, enum look_depth depth)
{
    const struct roster *roster = &vigil->roster;
    int64_t began_ms = clock_now_ms();
    int64_t fresh_ms = vigil_fresh_since(vigil, began_ms);
    bool progress = look_at(&vigil->lens, roster->ranks, roster->count, depth);
    bool blocked;
    bool computes = false;
    /* What was at work before the previous look, this one cannot tell. */
    int64_t watched_ms = began_ms - vigil->config->agent.interval_ms;

    progress |= depth == LOOK_DUMP && check_counters(vigil);
    if (depth == LOOK_DUMP && !progress)
        progress = look_closer(&vigil->lens, roster->ranks, roster->count);
    progress |= check_counters(vigil);
    blocked =
        (vigil->lens.means.tripwires || vigil->counted) && !vigil->outdated;
    for (size_t i = 0; i < roster->count; i++) {
        struct stance stance = stance_of(roster->ranks[i], fresh_ms);

        blocked &= stance.blocked;
        computes |= stance.computes;
        watched_ms = MAX(watched_ms, stance.watched_ms);
    }
    observe(vigil);
    if (progress)
        note_progress(vigil);
    stillness_note_look(&vigil->still, blocked, computes);
    if (!vigil->watches_all)
        stillness_backdate(&vigil->still, watched_ms);
    vigil->watches_all = true;
    vigil->habit.advanced = false;
    if (vigil->lens.means.tripwires)
        rota_find_witness(&vigil->rota, roster, vigil->uses_mpi, fresh_ms);
    if (progress && !blocked && depth == LOOK_FULL)
        return_to_scouting(vigil);
}

/* Looks at a few ranks, if they show that the world is still at work. */
static bool rest(struct vigil *vigil)
{
    struct rank *share[ROTA_MAX_SHARE];
    int64_t fresh_ms = vigil_fresh_since(vigil, clock_now_ms());
    size_t count;

    if (!vigil->rota.witness)
        return false;
    count = rota_share(&vigil->rota, &vigil->roster, &vigil->lens, share);
    if (look_at(&vigil->lens, share, count, LOOK_FULL)) {
        note_progress(vigil);
        return_to_scouting(vigil);
        return true;
    }
    vigil->rests =
        rota_bears_witness(vigil->rota.witness, vigil->uses_mpi, fresh_ms);
    if (vigil->rests) {
        observe(vigil);
        stillness_note_look(&vigil->still, false,
                            stance_of(share[0], fresh_ms).computes);
    }
    return vigil->rests;
}

/* Returns whether it is time to watch every rank. */
static bool scout(struct vigil *vigil)
{
    int64_t began_ms = clock_now_ms();
    int64_t patience_ms = vigil->config->detect.quiet_after_ms / 4;
    int wait_ms = (int)(vigil->config->agent.interval_ms / 5);
    struct rank *best = vigil->roster.ranks[vigil->rota.best_scout];
    struct rank *scouts[ROTA_SCOUTS];
    bool progress = false;
    bool all_wait = true;
    size_t count = 0;

    if (vigil->lens.means.tripwires && habit_aim(&vigil->habit, best)) {
        wait_ms /= 2;
        poll(NULL, 0, wait_ms);
        progress = habit_check(&vigil->habit, best);
    }
    if (!progress)
        count = rota_scouts(&vigil->rota, &vigil->roster, &vigil->lens, scouts);
    if (progress || look_at(&vigil->lens, scouts, count, LOOK_GLANCE)) {
        note_progress(vigil);
        return_to_scouting(vigil);
        return false;
    }
    if (vigil->lens.means.tripwires)
        poll(NULL, 0, wait_ms);
    if (check_wires(vigil))
        return false;
    for (size_t i = 0; i < count; i++) {
        Pb__State state = stance_of(scouts[i], began_ms).state;

        all_wait &= state == PB__STATE__WAITING || state == PB__STATE__IO ||
                    state == PB__STATE__STOPPED ||
                    (state == PB__STATE__UNSEEN && vigil->lens.means.samples);
    }
    if (patience_ms > MAX_SCOUTING_MS)
        patience_ms = MAX_SCOUTING_MS;
    return all_wait || observe(vigil) - vigil->still.advanced_ms >= patience_ms;
}

void vigil_check_again(struct vigil *vigil)
{
    observe(vigil);
    check_wires(vigil);
    if (check_counters(vigil))
        note_progress(vigil);
}

void vigil_keep(struct vigil *vigil)
{
    bool refreshed = vigil->watches_all && !vigil->rota.witness;

    if (refresh(vigil, refreshed) ||
        (vigil->watches_all ? rest(vigil) : !scout(vigil)))
        return;
    if (!refreshed)
        refresh_ranks(vigil, true);
    vigil_watch_all(vigil, LOOK_FULL);
}

void vigil_refresh(struct vigil *vigil)
{
    refresh(vigil, true);
}
