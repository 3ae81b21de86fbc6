#include "tests/sim/model.h"

#include <stdio.h>

#define TEXT_SIZE 24

/* Ranks that do the same, and the messages that say so. */
struct part {
    char ranks[TEXT_SIZE];
    Pb__StateRanks state;
    Pb__Group group;
    Pb__Frame frames[2];
    Pb__Frame *frame_list[2];
};

struct model model_start(struct dice *dice, int64_t now_ms)
{
    struct model model = {
        .incarnation = (uint64_t)dice_between(dice, 1, INT64_C(1) << 50),
        .moved_ms = now_ms,
        .computed_ms = now_ms,
        .wrote_ms = LONG_AGO,
        .flowed_ms = now_ms,
    };

    model.aim_ms = dice_between(dice, 0, MODEL_MAX_AIM_MS);
    return model;
}

static bool is_blocked(const struct rank_activity *rank)
{
    return rank->state == PB__STATE__WAITING ||
           rank->state == PB__STATE__STOPPED || rank->state == PB__STATE__GONE;
}

void model_observe(struct model *model, const struct activity *activity,
                   int64_t now_ms)
{
    bool blocked = is_blocked(&activity->first) &&
                   is_blocked(&activity->rest) && !activity->working;

    if (activity->advancing) {
        model->progress++;
        model->moved_ms = now_ms;
    }
    if (activity->first.state != PB__STATE__SLEEPING)
        model->computed_ms = now_ms;
    if (activity->writing)
        model->wrote_ms = now_ms;
    if (!activity->stalled)
        model->flowed_ms = now_ms;
    if (blocked && !model->blocked)
        model->watched_ms = now_ms + model->aim_ms;
    if (!blocked && model->blocked)
        model->watch++;
    model->blocked = blocked;
    model->activity = *activity;
}

bool model_has_ended(const struct model *model)
{
    return model->activity.first.state == PB__STATE__GONE;
}

struct snapshot model_snapshot(struct model *model, uint64_t round,
                               int64_t now_ms)
{
    model->sequence++;
    return (struct snapshot){*model, now_ms, round, false};
}

static void write_ranks(char text[TEXT_SIZE], int first, int last)
{
    snprintf(text, TEXT_SIZE, first == last ? "%d" : "%d-%d", first, last);
}

static void add_frame(struct part *part, const char *function, Pb__Layer layer)
{
    Pb__Frame *frame = &part->frames[part->group.n_frames];

    pb__frame__init(frame);
    frame->function = (char *)function;
    frame->module = layer == PB__LAYER__APPLICATION ? "model" : "libmpi.so.40";
    frame->layer = layer;
    part->frame_list[part->group.n_frames++] = frame;
}

static void add_part(Pb__Report *report, struct part *part,
                     const struct rank_activity *rank, bool advancing)
{
    bool runs = rank->state == PB__STATE__WAITING ||
                rank->state == PB__STATE__POLLING ||
                rank->state == PB__STATE__COMPUTING;

    pb__state_ranks__init(&part->state);
    part->state.ranks = part->ranks;
    part->state.state = rank->state;
    if (runs && report->rung == PB__RUNG__PROC && !report->has_round)
        part->state.state = PB__STATE__UNSEEN;
    if (!advancing)
        report->states[report->n_states++] = &part->state;
    if (!report->has_round)
        return;
    pb__group__init(&part->group);
    part->group.ranks = part->ranks;
    part->group.state = rank->state;
    part->group.call = (char *)rank->call;
    part->group.frames = part->frame_list;
    if (rank->call)
        add_frame(part, rank->call, PB__LAYER__COMMUNICATION);
    if (rank->state != PB__STATE__GONE)
        add_frame(part, "main", PB__LAYER__APPLICATION);
    report->groups[report->n_groups++] = &part->group;
}

static void set_facts(Pb__Report *report, const struct snapshot *snapshot)
{
    const struct model *model = &snapshot->model;
    int64_t taken_ms = snapshot->taken_ms;

    report->incarnation = model->incarnation;
    report->sequence = model->sequence;
    report->progress = model->progress;
    report->watch = model->watch;
    report->still_ms = taken_ms - model->moved_ms;
    report->idle_ms = taken_ms - model->computed_ms;
    report->has_blocked_ms = model->blocked && taken_ms >= model->watched_ms &&
                             report->rung == PB__RUNG__TRIPWIRES;
    report->blocked_ms = taken_ms - model->watched_ms;
    report->has_data_ms = model->wrote_ms != LONG_AGO;
    report->data_ms = taken_ms - model->wrote_ms;
    report->has_io_ms = model->activity.stalled;
    report->io_ms = taken_ms - model->flowed_ms;
    report->pause = model->activity.pause;
    report->starting = model->activity.starting;
    report->uses_mpi = true;
    report->ended = model_has_ended(model);
    report->has_round = snapshot->round != 0;
    report->round = snapshot->round;
}

void model_deliver(const struct snapshot *snapshot, const struct script *script,
                   int node, struct detector *detector, int64_t now_ms)
{
    const struct activity *activity = &snapshot->model.activity;
    const char name[] = {'n', (char)('0' + node), '\0'};
    int first = node * script->ranks_per_node;
    int last = first + script->ranks_per_node - 1;
    Pb__Report report = PB__REPORT__INIT;
    Pb__JobKey key = PB__JOB_KEY__INIT;
    Pb__StateRanks *states[2];
    Pb__Group *groups[2];
    Pb__Stall stall = PB__STALL__INIT;
    Pb__Stall *stalls[] = {&stall};
    struct part parts[2];
    char ranks[TEXT_SIZE];

    key.id = "1";
    report.job = &key;
    report.world = "world";
    report.size = script->node_count * script->ranks_per_node;
    report.rung = script->rung;
    report.ranks = ranks;
    report.states = states;
    report.groups = groups;
    set_facts(&report, snapshot);
    write_ranks(ranks, first, last);
    write_ranks(parts[0].ranks, first, first);
    add_part(&report, &parts[0], &activity->first, activity->advancing);
    parts[0].group.working = activity->working;
    stall.ranks = parts[0].ranks;
    stall.storage = PB__STORAGE__BLOCKS;
    stall.has_stalled_ms = true;
    report.stalls = stalls;
    report.n_stalls = activity->stalled && report.has_round;
    if (snapshot->blurred)
        parts[0].group.state = PB__STATE__UNSEEN;
    if (last > first) {
        write_ranks(parts[1].ranks, first + 1, last);
        add_part(&report, &parts[1], &activity->rest, activity->advancing);
    }
    detector_report(detector, name, &report, now_ms);
}
