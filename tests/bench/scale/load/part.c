#include "tests/bench/scale/load/part.h"

#include <signal.h>

#include "common/base/hash.h"
#include "common/stack/spots.h"
#include "common/wire/codec.h"
#include "tests/bench/scale/load/stacks.h"

/* As an agent has them at default settings. */
enum {
    CONTEXT_REPORTS = 4,
    LOAD_EVERY = 12,
    SCOUTS = 2,
};

#define CHECKPOINT_EVERY_MS 600000
#define DIRECTORY "/scratch/project/user/channel-flow/run-0042"

#define NEW(arena, name) codec_new(arena, &pb__##name##__descriptor)

/* All of the node's ranks but one, which need not be among them. */
static char *ranks_but(struct part *part, uint32_t left_out)
{
    struct rankset set = {0};
    char *text;

    for (uint32_t i = 0; i < PLAN_RANKS_PER_NODE; i++) {
        if (plan_rank(&part->job, part->node, i) != left_out)
            rankset_add(&set, plan_rank(&part->job, part->node, i));
    }
    text = rankset_text(&set, part->arena);
    rankset_clear(&set);
    return text;
}

void part_init(struct part *part, const struct slot *job, uint32_t node)
{
    *part = (struct part){
        .job = *job,
        .node = node,
        .arena = arena_create(),
        .incarnation = hash_number(hash_number(HASH_START, job->job), node)};
    part->ranks = ranks_but(part, UINT32_MAX);
}

void part_clear(struct part *part)
{
    arena_destroy(part->arena);
    *part = (struct part){0};
}

static Pb__JobKey *key_of(struct part *part, struct arena *arena)
{
    Pb__JobKey *key = NEW(arena, job_key);

    key->id = part->job.id;
    key->uid = part->job.uid;
    return key;
}

Pb__JobStart *part_start(struct part *part, int64_t now_ms, struct arena *arena)
{
    Pb__JobStart *start = NEW(arena, job_start);

    start->job = key_of(part, arena);
    start->user = arena_printf(arena, "user%u", part->job.uid);
    start->command =
        part->node == 0 ? "/bin/bash /var/spool/slurmd/job/slurm_script" : NULL;
    start->directory = DIRECTORY;
    start->scheduler = "slurm";
    start->name = "channel-flow";
    start->partition = "standard";
    start->has_vouched = start->has_opted_out = start->has_age_ms = true;
    start->vouched = true;
    start->age_ms = now_ms - part->job.started_ms;
    return start;
}

Pb__JobEnd *part_end(struct part *part, struct arena *arena)
{
    Pb__JobEnd *end = NEW(arena, job_end);

    end->job = key_of(part, arena);
    end->has_epilog = end->epilog = end->has_age_ms = true;
    return end;
}

static void add_state(Pb__Report *report, Pb__State state, char *ranks,
                      struct arena *arena)
{
    Pb__StateRanks *entry = NEW(arena, state_ranks);

    entry->state = state;
    entry->ranks = ranks;
    ARENA_APPEND(arena, report->states, report->n_states, entry);
}

static Pb__Flow *flow_of(uint64_t amount, struct arena *arena)
{
    Pb__Flow *flow = NEW(arena, flow);

    flow->amount = amount;
    flow->span_ms = 1000;
    return flow;
}

static void add_context(Pb__Report *report, struct arena *arena)
{
    static char *transports[] = {"libuct.so.0", "libucp.so.0",
                                 "mca_pml_ucx.so"};

    report->context = NEW(arena, context);
    report->context->executable = "/home/user/solver/build/solver";
    report->context->mpi_library = "/opt/openmpi/4.1.6/lib/libmpi.so.40.30.6";
    report->context->transports = transports;
    report->context->n_transports = COUNT_OF(transports);
    report->context->directory = DIRECTORY;
    report->context->file_system = "lustre";
}

static void add_load(Pb__Report *report, struct arena *arena)
{
    Pb__Load *load = NEW(arena, load);

    load->ranks = report->ranks;
    load->outside = load->own = 0.8F;
    load->margin = 0.05F;
    load->counted = report->rung == PB__RUNG__COUNTERS;
    for (uint32_t i = 0; i < SPOTS_MAX; i++) {
        Pb__Spot *spot = NEW(arena, spot);

        spot->id = i + 1;
        spot->pursuit = i == 0 ? PB__PURSUIT__AWAITS_GROUP : PB__PURSUIT__WORKS;
        spot->weight = 10;
        spot->name = i == 0 ? "MPI_Allreduce" : "solver::Stencil::interior";
        ARENA_APPEND(arena, load->spots, load->n_spots, spot);
    }
    ARENA_APPEND(arena, report->loads, report->n_loads, load);
}

/* A file for each rank. */
static void add_checkpoints(struct part *part, Pb__Report *report,
                            int64_t now_ms, struct arena *arena)
{
    int64_t age_ms = now_ms - part->job.started_ms;

    while (part->checkpoints < age_ms / CHECKPOINT_EVERY_MS) {
        Pb__FileSet *set = NEW(arena, file_set);

        set->id = ++part->checkpoints;
        set->family = 1;
        set->pattern =
            arena_printf(arena, DIRECTORY "/restart.%u.*", (unsigned)set->id);
        set->files = PLAN_RANKS_PER_NODE;
        set->bytes = (uint64_t)PLAN_RANKS_PER_NODE << 26;
        set->ended_ms = age_ms - part->checkpoints * CHECKPOINT_EVERY_MS;
        set->began_ms = set->ended_ms + 5000;
        set->named = set->went_on = set->outlasted = true;
        if (!report->files)
            report->files = NEW(arena, files);
        ARENA_APPEND(arena, report->files->sets, report->files->n_sets, set);
    }
}

static void tell_progress(struct part *part, Pb__Report *report,
                          struct arena *arena)
{
    report->progress = ++part->progress;
    report->still_ms = report->idle_ms = 1;
    if (part->job.has_probe) {
        report->call_flow = flow_of(640000, arena);
        report->calls = NEW(arena, calls);
        report->calls->ranks = part->ranks;
    }
    if (part->job.has_steps) {
        report->steps = NEW(arena, steps);
        report->steps->has_step = report->steps->stepping = true;
        report->steps->advances = part->progress;
        report->steps->step = (int64_t)part->progress;
    }
}

static void tell_hang(struct part *part, Pb__Report *report, int64_t now_ms,
                      struct arena *arena)
{
    const struct slot *job = &part->job;
    uint32_t node = job->round_robin ? job->culprit % job->nodes
                                     : job->culprit / PLAN_RANKS_PER_NODE;

    if (!part->waiting)
        part->waiting = ranks_but(part, job->culprit);
    report->has_blocked_ms = true;
    report->still_ms = report->idle_ms = report->blocked_ms =
        now_ms - job->hung_ms;
    add_state(report, PB__STATE__WAITING, part->waiting, arena);
    if (node == part->node)
        add_state(report, PB__STATE__STOPPED,
                  arena_printf(arena, "%u", job->culprit), arena);
}

static Pb__Report *make_report(struct part *part, struct arena *arena)
{
    Pb__Report *report = NEW(arena, report);

    report->job = key_of(part, arena);
    report->world = arena_printf(arena, "slurm.pmix.%s.0", part->job.id);
    report->size = part->job.nodes * PLAN_RANKS_PER_NODE;
    report->incarnation = part->incarnation;
    report->sequence = ++part->sequence;
    report->progress = part->progress;
    report->ranks = part->ranks;
    report->rung =
        part->job.has_probe ? PB__RUNG__COUNTERS : PB__RUNG__TRIPWIRES;
    report->uses_mpi = true;
    report->elsewhere = part->job.nodes > 1;
    report->read_flow = flow_of(0, arena);
    report->written_flow = flow_of(part->job.hung_ms ? 0 : 4096, arena);
    report->network_flow = flow_of(part->job.hung_ms ? 0 : 1 << 28, arena);
    return report;
}

Pb__Report *part_sample(struct part *part, int64_t now_ms, struct arena *arena)
{
    Pb__Report *report = make_report(part, arena);

    if (part->sequence <= CONTEXT_REPORTS)
        add_context(report, arena);
    if (part->sequence % LOAD_EVERY == 2)
        add_load(report, arena);
    if (part->job.hung_ms) {
        tell_hang(part, report, now_ms, arena);
        return report;
    }
    add_checkpoints(part, report, now_ms, arena);
    tell_progress(part, report, arena);
    for (uint32_t i = 0; i < SCOUTS && !part->job.has_probe; i++) {
        uint32_t process = (part->sequence + i) % PLAN_RANKS_PER_NODE;

        add_state(report, i ? PB__STATE__COMPUTING : PB__STATE__WAITING,
                  arena_printf(arena, "%u",
                               plan_rank(&part->job, part->node, process)),
                  arena);
    }
    return report;
}

static void add_open_files(Pb__Report *report, struct arena *arena)
{
    report->files = NEW(arena, files);
    report->files->open = NEW(arena, file_set);
}

Pb__Report *part_answer(struct part *part, uint64_t round, int64_t now_ms,
                        struct arena *arena)
{
    Pb__Report *report = make_report(part, arena);
    Pb__Address *address = NEW(arena, address);

    report->has_round = true;
    report->round = round;
    if (part->job.hung_ms)
        tell_hang(part, report, now_ms, arena);
    else
        tell_progress(part, report, arena);
    add_context(report, arena);
    add_open_files(report, arena);
    stacks_add(report, &part->job, part->node, arena);
    address->address =
        arena_printf(arena, "10.1.%u.%u", part->node / 256, part->node % 256);
    address->ranks = part->ranks;
    report->network = NEW(arena, network);
    ARENA_APPEND(arena, report->network->addresses,
                 report->network->n_addresses, address);
    return report;
}

Pb__Report *part_leave(struct part *part, int64_t now_ms, struct arena *arena)
{
    Pb__Report *report = make_report(part, arena);
    bool killed = part->job.hung_ms != 0;

    report->ended = true;
    add_state(report, PB__STATE__GONE, part->ranks, arena);
    add_context(report, arena);
    add_open_files(report, arena);
    for (uint32_t i = 0; i < PLAN_RANKS_PER_NODE; i++) {
        Pb__Death *death = NEW(arena, death);

        death->rank = plan_rank(&part->job, part->node, i);
        death->id = hash_number(part->incarnation, i);
        death->age_us = (uint64_t)(now_ms - part->job.ended_ms) * 1000 + i;
        death->cause = killed ? PB__CAUSE__KILLED : PB__CAUSE__EXITED;
        death->has_signal = death->has_sender = killed;
        death->signal = SIGTERM;
        death->sender = PB__SENDER__LAUNCHER;
        death->has_exit_code = death->finalized = !killed;
        death->has_finalized = death->has_traced = death->traced = true;
        ARENA_APPEND(arena, report->deaths, report->n_deaths, death);
    }
    return report;
}
