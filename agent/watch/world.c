#include "agent/watch/world.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "agent/python/scripts.h"
#include "agent/watch/counted.h"
#include "agent/watch/dump.h"
#include "agent/watch/look.h"
#include "agent/watch/sense.h"
#include "agent/watch/stance.h"
#include "agent/watch/states.h"
#include "agent/watch/stillness.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"

enum {
    SCOUTS = 2,
    FRESH_INTERVALS = 3,
    /* Scouts that compute or poll get this long to show progress. */
    MAX_SCOUTING_MS = 30000,
    /* By then MPI has loaded its transports. */
    CONTEXT_REPORTS = 4,
    /* Most programs have called MPI_Init by then. */
    AWAIT_PROBE_MS = 30000,
};

struct world {
    const struct config *config;
    struct arena *arena;
    struct sighting sighting; /* without its members */
    struct lens lens;
    struct roster roster;
    struct stillness still;
    struct scene scene;
    void **sense_states; /* one for each of all_senses */
    size_t sense_count;
    uint64_t incarnation;
    uint64_t sequence;
    bool watches_all;
    bool uses_mpi;
    bool counted;  /* every rank that lives, or lived last, has a board */
    bool outdated; /* the counters have moved since the ranks were seen */
    int64_t created_ms;
    bool lines_failed;
    unsigned context_reports;
    size_t best_scout; /* the rank whose tripwire fired last */
    size_t next_scout;
};

struct world *world_create(const struct world_setup *setup,
                           const struct sighting *sighting)
{
    struct world *world = xcalloc(1, sizeof(*world));

    world->config = setup->config;
    world->arena = arena_create();
    world->sighting = *sighting;
    world->sighting.job.id = arena_strdup(world->arena, sighting->job.id);
    world->sighting.world = arena_strdup(world->arena, sighting->world);
    world->lens.means = setup->means;
    world->lens.worker =
        worker_create(setup->worker_program, sighting->job.uid);
    world->created_ms = clock_now_ms();
    world->lens.scripts = scripts_create(setup->config->agent.py_spy);
    world->still = stillness_start(world->created_ms);
    if (getrandom(&world->incarnation, sizeof(uint64_t), GRND_NONBLOCK) < 0)
        world->incarnation = (uint64_t)clock_wall_ms();
    world_update(world, sighting);
    world->scene = (struct scene){.setup = setup,
                                  .sighting = &world->sighting,
                                  .lens = &world->lens,
                                  .roster = &world->roster};
    for (const struct sense *const *sense = all_senses; *sense; sense++)
        ARENA_APPEND(world->arena, world->sense_states, world->sense_count,
                     (*sense)->create ? (*sense)->create(&world->scene) : NULL);
    return world;
}

void world_destroy(struct world *world)
{
    for (size_t i = 0; i < world->sense_count; i++) {
        if (all_senses[i]->destroy)
            all_senses[i]->destroy(world->sense_states[i]);
    }
    roster_clear(&world->roster);
    scripts_destroy(world->lens.scripts);
    worker_destroy(world->lens.worker);
    arena_destroy(world->arena);
    free(world);
}

void world_update(struct world *world, const struct sighting *sighting)
{
    roster_update(&world->roster, sighting->members, sighting->member_count);
}

static int64_t observe(struct world *world)
{
    stillness_observe(&world->still, clock_now_ms(),
                      world->config->detect.stale_after_ms);
    return world->still.observed_ms;
}

/* Counted from when the look began, as a large one takes its time. */
static int64_t fresh_since(const struct world *world, int64_t began_ms)
{
    int64_t span_ms = FRESH_INTERVALS * world->config->agent.interval_ms;

    return began_ms - span_ms;
}

static void return_to_scouting(struct world *world)
{
    for (size_t i = 0; i < world->roster.count; i++)
        rank_forget(world->roster.ranks[i]);
    world->watches_all = false;
    world->outdated = false;
}

static void note_progress(struct world *world)
{
    observe(world);
    stillness_note_progress(&world->still);
}

static bool check_wires(struct world *world)
{
    bool fired = false;

    for (size_t i = 0; i < world->roster.count; i++) {
        if (rank_check_wires(world->roster.ranks[i], clock_now_ms())) {
            world->best_scout = i;
            fired = true;
        }
    }
    if (fired) {
        note_progress(world);
        return_to_scouting(world);
    }
    return fired;
}

static bool check_counters(struct world *world)
{
    bool moved = counted_check(&world->roster, world->config, &world->counted);

    world->outdated |= moved;
    return moved;
}

/* Returns whether the probe's counters show progress. */
static bool refresh(struct world *world)
{
    int64_t now_ms = observe(world);
    bool moved;

    /* First, as a rank that has just exited may have fired one on its way. */
    check_wires(world);
    for (size_t i = 0; i < world->roster.count; i++) {
        struct rank *rank = world->roster.ranks[i];
        pid_t before = rank->process.pid;

        rank_refresh(rank, &world->lens, now_ms);
        world->uses_mpi |= rank->program != NULL;
        /* Nothing is known yet of the world as it is now. */
        if (rank->process.pid != before)
            stillness_note_look(&world->still, false, false);
    }
    moved = check_counters(world);
    if (moved)
        note_progress(world);
    if (world->outdated)
        return_to_scouting(world);
    return moved;
}

static void watch_all(struct world *world, enum look_depth depth)
{
    const struct roster *roster = &world->roster;
    int64_t began_ms = clock_now_ms();
    int64_t fresh_ms = fresh_since(world, began_ms);
    bool progress = look_at(&world->lens, roster->ranks, roster->count, depth);
    bool blocked;
    bool computes = false;
    /* What was at work before the previous look, this one cannot tell. */
    int64_t watched_ms = began_ms - world->config->agent.interval_ms;

    progress |= depth == LOOK_DUMP && check_counters(world);
    if (depth == LOOK_DUMP && !progress)
        progress = look_closer(&world->lens, roster->ranks, roster->count);
    progress |= check_counters(world);
    blocked =
        (world->lens.means.tripwires || world->counted) && !world->outdated;
    for (size_t i = 0; i < roster->count; i++) {
        struct stance stance = stance_of(roster->ranks[i], fresh_ms);

        blocked &= stance.blocked;
        computes |= stance.computes;
        watched_ms = MAX(watched_ms, stance.watched_ms);
    }
    observe(world);
    if (progress)
        note_progress(world);
    stillness_note_look(&world->still, blocked, computes);
    if (!world->watches_all)
        stillness_backdate(&world->still, watched_ms);
    world->watches_all = true;
    if (progress && !blocked && depth == LOOK_FULL)
        return_to_scouting(world);
}

static size_t choose_scouts(struct world *world, struct rank *scouts[SCOUTS])
{
    const struct roster *roster = &world->roster;
    size_t count = 0;

    if (!rank_is_gone(roster->ranks[world->best_scout]))
        scouts[count++] = roster->ranks[world->best_scout];
    for (size_t i = 0; i < roster->count && count < SCOUTS; i++) {
        struct rank *rank = roster->ranks[world->next_scout++ % roster->count];

        if (!rank_is_gone(rank) && (count == 0 || rank != scouts[0]))
            scouts[count++] = rank;
    }
    return count;
}

/* Returns whether it is time to watch every rank. */
static bool scout(struct world *world)
{
    int64_t began_ms = clock_now_ms();
    int64_t patience_ms = world->config->detect.quiet_after_ms / 4;
    struct rank *scouts[SCOUTS];
    size_t count = choose_scouts(world, scouts);
    bool all_wait = true;

    if (look_at(&world->lens, scouts, count, LOOK_GLANCE)) {
        note_progress(world);
        return_to_scouting(world);
        return false;
    }
    if (world->lens.means.tripwires)
        poll(NULL, 0, (int)(world->config->agent.interval_ms / 5));
    if (check_wires(world))
        return false;
    for (size_t i = 0; i < count; i++) {
        Pb__State state = stance_of(scouts[i], began_ms).state;

        all_wait &= state == PB__STATE__WAITING || state == PB__STATE__IO ||
                    state == PB__STATE__STOPPED ||
                    (state == PB__STATE__UNSEEN && world->lens.means.samples);
    }
    if (patience_ms > MAX_SCOUTING_MS)
        patience_ms = MAX_SCOUTING_MS;
    return all_wait || observe(world) - world->still.advanced_ms >= patience_ms;
}

/* Ranks wait for their launcher at start-up, at the end, and to print. */
static bool launcher_is_stopped(const struct world *world)
{
    struct proc_stat stat;

    for (size_t i = 0; i < SIGHTING_NEAR_LAUNCHERS && world->watches_all; i++) {
        if (world->sighting.launchers[i] &&
            procfs_stat_of(world->sighting.launchers[i], &stat) == 0 &&
            (stat.state == 'T' || stat.state == 't'))
            return true;
    }
    return false;
}

static void report_rung(const struct world *world, Pb__Report *report)
{
    const struct means *means = &world->lens.means;

    if (world->counted) {
        report->rung = PB__RUNG__COUNTERS;
        report->has_unsampled = report->unsampled = !means->samples;
        return;
    }
    report->rung = means->tripwires ? PB__RUNG__TRIPWIRES : PB__RUNG__PROC;
    report->has_awaits_probe = report->awaits_probe =
        clock_now_ms() - world->created_ms < AWAIT_PROBE_MS &&
        counted_may_follow(&world->roster);
}

static Pb__Report *make_report(struct world *world, int64_t began_ms,
                               struct arena *arena)
{
    Pb__Report *report = codec_new(arena, &pb__report__descriptor);

    report->job = codec_copy(arena, &world->sighting.job.base);
    report->world = arena_strdup(arena, world->sighting.world);
    report->size = world->sighting.size;
    report->incarnation = world->incarnation;
    report->sequence = ++world->sequence;
    report_rung(world, report);
    report->uses_mpi = world->uses_mpi;
    report->elsewhere = world->sighting.elsewhere;
    report->pause = launcher_is_stopped(world) ? PB__PAUSE__LAUNCHER_STOPPED
                                               : PB__PAUSE__NONE;
    states_report(&world->roster, fresh_since(world, began_ms), report, arena);
    stillness_report(&world->still, report);
    return report;
}

static void ask_senses(struct world *world, int64_t began_ms, bool leaving,
                       Pb__Report *report, struct arena *arena)
{
    world->scene.watches_all = world->watches_all && !leaving;
    world->scene.last = leaving || report->ended;
    world->scene.fresh_ms = fresh_since(world, began_ms);
    for (size_t i = 0; i < world->sense_count; i++)
        all_senses[i]->report(world->sense_states[i], &world->scene, report,
                              arena);
}

/* Stacks and senses take their time, and the daemon counts on from when a
 * report arrives. So a blocked world is checked once more, last of all. */
static void update_clocks(struct world *world, Pb__Report *report)
{
    if (!report->has_blocked_ms || clock_now_ms() - world->still.observed_ms >=
                                       world->config->detect.stale_after_ms)
        return;
    observe(world);
    check_wires(world);
    if (check_counters(world))
        note_progress(world);
    stillness_report(&world->still, report);
}

static Pb__Context *read_context(struct world *world, struct arena *arena)
{
    for (size_t i = 0; i < world->roster.count; i++) {
        struct rank *rank = world->roster.ranks[i];
        const Pb__WorkerReply *reply;

        if (!rank->program)
            continue;
        reply = lens_ask(&world->lens, &rank->process, PB__TASK__INSPECT, NULL,
                         arena);
        if (reply)
            return reply->inspect->context;
        return codec_copy(arena, &rank->program->context->base);
    }
    return NULL;
}

Pb__Report *world_sample(struct world *world, struct arena *arena)
{
    int64_t began_ms = clock_now_ms();
    Pb__Report *report;

    if (!refresh(world) && (world->watches_all || scout(world)))
        watch_all(world, LOOK_FULL);
    report = make_report(world, began_ms, arena);
    if (world->context_reports < CONTEXT_REPORTS) {
        report->context = read_context(world, arena);
        world->context_reports += report->context != NULL;
    }
    ask_senses(world, began_ms, false, report, arena);
    update_clocks(world, report);
    return report;
}

/* Boards show all that a blocked world does. It may well be healthy, and have
 * moved on since it was asked. */
static bool needs_stops(const struct world *world)
{
    const struct detect_config *detect = &world->config->detect;
    int64_t still_ms = world->still.observed_ms - world->still.advanced_ms;

    return !world->counted ||
           (!world->still.blocked_since_ms &&
            still_ms >= MIN(detect->quiet_after_ms, detect->io_after_ms) / 2);
}

static bool is_starved(const struct world *world, int64_t fresh_ms)
{
    for (size_t i = 0; i < world->roster.count; i++) {
        if (stance_of(world->roster.ranks[i], fresh_ms).starved)
            return world->lens.means.samples;
    }
    return false;
}

Pb__Report *world_answer(struct world *world, const Pb__Round *round,
                         struct arena *arena)
{
    const struct roster *roster = &world->roster;
    int64_t began_ms = clock_now_ms();
    int64_t fresh_ms = fresh_since(world, began_ms);
    Pb__Report *report;

    refresh(world);
    world->lens.means.ptrace = world->scene.setup->means.ptrace &&
                               !round->gentle && needs_stops(world);
    watch_all(world, round->stacks_only ? LOOK_STACKS : LOOK_DUMP);
    report = make_report(world, began_ms, arena);
    report->has_round = true;
    report->round = round->number;
    report->has_starved = report->starved = is_starved(world, fresh_ms);
    report->context = read_context(world, arena);
    scripts_read(world->lens.scripts, world->lens.worker, roster, fresh_ms,
                 report, arena);
    if (round->each_thread)
        report->each_thread = codec_new(arena, &pb__thread_list__descriptor);
    if (world->lines_failed ||
        dump_stacks(&world->lens, roster->ranks, roster->count, fresh_ms, true,
                    report, arena) < 0) {
        /* Debug information that is too slow to read stays too slow. */
        world->lines_failed |=
            clock_now_ms() - began_ms > world->config->detect.stale_after_ms;
        dump_stacks(&world->lens, roster->ranks, roster->count, fresh_ms, false,
                    report, arena);
    }
    ask_senses(world, began_ms, false, report, arena);
    update_clocks(world, report);
    return report;
}

Pb__Report *world_leave(struct world *world, struct arena *arena)
{
    int64_t began_ms = clock_now_ms();
    Pb__Report *report;

    refresh(world);
    report = make_report(world, began_ms, arena);
    ask_senses(world, began_ms, true, report, arena);
    return report;
}
