#include "agent/watch/world.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "agent/python/scripts.h"
#include "agent/watch/counted.h"
#include "agent/watch/dump.h"
#include "agent/watch/fit.h"
#include "agent/watch/sense.h"
#include "agent/watch/stance.h"
#include "agent/watch/states.h"
#include "agent/watch/vigil.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/wire/codec.h"

enum {
    /* By then MPI has loaded its transports. */
    CONTEXT_REPORTS = 4,
    /* Most programs have called MPI_Init by then. */
    AWAIT_PROBE_MS = 30000,
};

struct world {
    const struct config *config;
    struct arena *arena;
    struct sighting sighting; /* without its members */
    struct vigil vigil;
    struct scene scene;
    void **sense_states; /* one for each of all_senses */
    size_t sense_count;
    uint64_t incarnation;
    uint64_t sequence;
    int64_t created_ms;
    bool lines_failed;
    unsigned context_reports;
    struct log_gate oversized;
};

struct world *world_create(const struct world_setup *setup,
                           const struct sighting *sighting)
{
    struct world *world = xcalloc(1, sizeof(*world));

    world->config = world->vigil.config = setup->config;
    world->arena = arena_create();
    world->sighting = *sighting;
    world->sighting.job.id = arena_strdup(world->arena, sighting->job.id);
    world->sighting.world = arena_strdup(world->arena, sighting->world);
    world->vigil.lens.means = setup->means;
    world->vigil.lens.worker =
        worker_create(setup->worker_program, sighting->job.uid);
    world->created_ms = clock_now_ms();
    world->vigil.lens.scripts = scripts_create(setup->config->agent.py_spy);
    world->vigil.still = stillness_start(world->created_ms);
    if (getrandom(&world->incarnation, sizeof(uint64_t), GRND_NONBLOCK) < 0)
        world->incarnation = (uint64_t)clock_wall_ms();
    world_update(world, sighting);
    world->scene = (struct scene){.setup = setup,
                                  .sighting = &world->sighting,
                                  .lens = &world->vigil.lens,
                                  .roster = &world->vigil.roster};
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
    rota_clear(&world->vigil.rota);
    roster_clear(&world->vigil.roster);
    scripts_destroy(world->vigil.lens.scripts);
    worker_destroy(world->vigil.lens.worker);
    arena_destroy(world->arena);
    free(world);
}

void world_update(struct world *world, const struct sighting *sighting)
{
    roster_update(&world->vigil.roster, sighting->members,
                  sighting->member_count);
}

/* Ranks wait for their launcher at start-up, at the end, and to print. */
static bool launcher_is_stopped(const struct world *world)
{
    struct proc_stat stat;

    for (size_t i = 0; i < SIGHTING_NEAR_LAUNCHERS && world->vigil.watches_all;
         i++) {
        if (world->sighting.launchers[i] &&
            procfs_stat_of(world->sighting.launchers[i], &stat) == 0 &&
            (stat.state == 'T' || stat.state == 't'))
            return true;
    }
    return false;
}

static void report_rung(const struct world *world, Pb__Report *report)
{
    const struct means *means = &world->vigil.lens.means;

    if (world->vigil.counted) {
        report->rung = PB__RUNG__COUNTERS;
        report->has_unsampled = report->unsampled = !means->samples;
        return;
    }
    report->rung = means->tripwires ? PB__RUNG__TRIPWIRES : PB__RUNG__PROC;
    report->has_awaits_probe = report->awaits_probe =
        clock_now_ms() - world->created_ms < AWAIT_PROBE_MS &&
        counted_may_follow(&world->vigil.roster);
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
    report->uses_mpi = world->vigil.uses_mpi;
    report->elsewhere = world->sighting.elsewhere;
    report->pause = launcher_is_stopped(world) ? PB__PAUSE__LAUNCHER_STOPPED
                                               : PB__PAUSE__NONE;
    states_report(&world->vigil.roster,
                  vigil_fresh_since(&world->vigil, began_ms), report, arena);
    stillness_report(&world->vigil.still, report);
    return report;
}

static void ask_senses(struct world *world, int64_t began_ms, bool leaving,
                       Pb__Report *report, struct arena *arena)
{
    world->scene.watches_all = world->vigil.watches_all && !leaving;
    world->scene.rests = world->vigil.rests;
    world->scene.last = leaving || report->ended;
    world->scene.fresh_ms = vigil_fresh_since(&world->vigil, began_ms);
    for (size_t i = 0; i < world->sense_count; i++)
        all_senses[i]->report(world->sense_states[i], &world->scene, report,
                              arena);
    if (fit_report(report, arena))
        log_seldom(&world->oversized, LOG_LEVEL_WARNING,
                   "a report on job %s is too large to send whole: leaving out "
                   "other threads, outer frames or files",
                   report->job->id);
}

/* Stacks and senses take their time, and the daemon counts on from when a
 * report arrives. So a blocked world is checked once more, last of all. */
static void update_clocks(struct world *world, Pb__Report *report)
{
    if (!report->has_blocked_ms ||
        clock_now_ms() - world->vigil.still.observed_ms >=
            world->config->detect.stale_after_ms)
        return;
    vigil_check_again(&world->vigil);
    stillness_report(&world->vigil.still, report);
}

static Pb__Context *read_context(struct world *world, struct arena *arena)
{
    for (size_t i = 0; i < world->vigil.roster.count; i++) {
        struct rank *rank = world->vigil.roster.ranks[i];
        const Pb__WorkerReply *reply;

        if (!rank->program)
            continue;
        reply = lens_ask(&world->vigil.lens, &rank->process, PB__TASK__INSPECT,
                         NULL, arena);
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

    vigil_keep(&world->vigil);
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
    int64_t still_ms =
        world->vigil.still.observed_ms - world->vigil.still.advanced_ms;

    return !world->vigil.counted ||
           (!world->vigil.still.blocked_since_ms &&
            still_ms >= MIN(detect->quiet_after_ms, detect->io_after_ms) / 2);
}

static bool is_starved(const struct world *world, int64_t fresh_ms)
{
    for (size_t i = 0; i < world->vigil.roster.count; i++) {
        if (stance_of(world->vigil.roster.ranks[i], fresh_ms).starved)
            return world->vigil.lens.means.samples;
    }
    return false;
}

Pb__Report *world_answer(struct world *world, const Pb__Round *round,
                         struct arena *arena)
{
    const struct roster *roster = &world->vigil.roster;
    int64_t began_ms = clock_now_ms();
    Pb__Report *report;
    int64_t fresh_ms;

    vigil_refresh(&world->vigil);
    fresh_ms = vigil_fresh_since(&world->vigil, began_ms);
    world->vigil.lens.means.ptrace = world->scene.setup->means.ptrace &&
                                     !round->gentle && needs_stops(world);
    vigil_watch_all(&world->vigil,
                    round->stacks_only ? LOOK_STACKS : LOOK_DUMP);
    report = make_report(world, began_ms, arena);
    report->has_round = true;
    report->round = round->number;
    report->has_starved = report->starved = is_starved(world, fresh_ms);
    report->context = read_context(world, arena);
    scripts_read(world->vigil.lens.scripts, world->vigil.lens.worker, roster,
                 fresh_ms, report, arena);
    if (round->each_thread)
        report->each_thread = codec_new(arena, &pb__thread_list__descriptor);
    if (world->lines_failed ||
        dump_stacks(&world->vigil.lens, roster->ranks, roster->count, fresh_ms,
                    true, report, arena) < 0) {
        /* Debug information that is too slow to read stays too slow. */
        world->lines_failed |=
            clock_now_ms() - began_ms > world->config->detect.stale_after_ms;
        dump_stacks(&world->vigil.lens, roster->ranks, roster->count, fresh_ms,
                    false, report, arena);
    }
    ask_senses(world, began_ms, false, report, arena);
    update_clocks(world, report);
    return report;
}

Pb__Report *world_leave(struct world *world, struct arena *arena)
{
    int64_t began_ms = clock_now_ms();
    Pb__Report *report;

    vigil_refresh(&world->vigil);
    report = make_report(world, began_ms, arena);
    ask_senses(world, began_ms, true, report, arena);
    return report;
}
