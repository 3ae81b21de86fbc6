#include "tests/sim/script.h"

#include <sys/param.h>

#include "common/base/alloc.h"

/* Long enough that some of its reports get through a rough network. */
#define LEAST_PAUSE_MS 20000
#define KILL_INTERVAL_MS 500

static const struct rank_activity reducing = {PB__STATE__WAITING,
                                              "MPI_Allreduce"};
static const struct rank_activity computing = {PB__STATE__COMPUTING, NULL};
static const struct rank_activity in_io = {PB__STATE__IO, NULL};
static const struct rank_activity stopped = {PB__STATE__STOPPED, NULL};
static const struct rank_activity gone = {PB__STATE__GONE, NULL};

bool script_is_hang(enum phase_kind kind)
{
    return kind >= PHASE_DEADLOCK;
}

/* A node with an agent. */
static int pick_node(const struct script *script, struct dice *dice)
{
    int node = (int)dice_between(dice, 0, script->node_count - 1);

    return node == script->agentless_node ? (node + 1) % script->node_count
                                          : node;
}

static struct phase *add(struct script *script, struct dice *dice,
                         enum phase_kind kind, int64_t length_ms)
{
    struct phase *phase = &script->phases[script->phase_count++];

    *phase = (struct phase){kind, length_ms, pick_node(script, dice),
                            script->config.blocked_after_ms *
                                dice_between(dice, 30, 200) / 100};
    return phase;
}

static void add_advance(struct script *script, struct dice *dice)
{
    add(script, dice, PHASE_ADVANCE, dice_between(dice, 2500, 5000));
}

/* Also notes how far the phase may raise the thresholds. */
static struct phase *add_pause(struct script *script, struct dice *dice,
                               enum phase_kind kind, int64_t length_ms)
{
    int64_t learned_ms = 2 * length_ms;

    script->quiet_threshold_ms = MAX(script->quiet_threshold_ms, learned_ms);
    if (kind == PHASE_LULL)
        script->blocked_threshold_ms =
            MAX(script->blocked_threshold_ms, learned_ms);
    return add(script, dice, kind, length_ms);
}

/* A pause near the threshold, and then one past it that the first excuses. */
static void add_lesson(struct script *script, struct dice *dice,
                       enum phase_kind kind, int64_t threshold_ms)
{
    add_pause(script, dice, kind, threshold_ms * 9 / 10);
    add_advance(script, dice);
    add_pause(script, dice, kind, threshold_ms * 12 / 10);
}

static void add_healthy(struct script *script, struct dice *dice)
{
    enum phase_kind kind = dice_between(dice, PHASE_SERIAL, PHASE_DEBUGGER);
    int64_t blocked_ms = script->config.blocked_after_ms;
    int64_t quiet_ms = script->config.quiet_after_ms;
    bool teaches =
        !script->rough && blocked_ms >= 10000 && dice_percent(dice, 30);
    int64_t share = dice_between(dice, 30, 90);

    if (kind == PHASE_WAVE && script->node_count == 1)
        kind = PHASE_SERIAL;
    if (kind == PHASE_LULL && teaches)
        add_lesson(script, dice, kind, blocked_ms);
    else if (kind == PHASE_SERIAL && teaches)
        add_lesson(script, dice, kind, quiet_ms);
    else if (kind == PHASE_LULL)
        add_pause(script, dice, kind, blocked_ms * share / 200);
    else if (kind == PHASE_SERIAL)
        add_pause(script, dice, kind, quiet_ms * share / 100)->node =
            (int)dice_between(dice, 0, script->node_count - 1);
    else if (kind == PHASE_SLOW_SYNC)
        add_pause(script, dice, kind, quiet_ms * share / 100);
    else if (kind == PHASE_WAVE)
        add_pause(script, dice, kind,
                  quiet_ms * share / (script->rough ? 15 : 100));
    else
        add(script, dice, kind, LEAST_PAUSE_MS + quiet_ms);
    add_advance(script, dice);
}

static void add_hang(struct script *script, struct dice *dice)
{
    enum phase_kind kind = dice_between(dice, PHASE_DEADLOCK, PHASE_KINDS - 1);
    int agents = script->node_count - (script->agentless_node >= 0);
    bool provable =
        script->agentless_node < 0 && script->rung == PB__RUNG__TRIPWIRES;

    /* With some ranks unseen, few kinds can be told apart. */
    if (script->agentless_node >= 0)
        kind = PHASE_DEADLOCK;
    if ((kind == PHASE_LOST_NODE && agents == 1) ||
        (kind == PHASE_LATE_MISMATCH && !provable))
        kind = PHASE_STALL;
    add(script, dice, kind, 0);
    if (kind == PHASE_LOST_NODE || (!script->rough && dice_percent(dice, 30)))
        add(script, dice, PHASE_TEARDOWN,
            KILL_INTERVAL_MS * (script->node_count + 4));
    else
        add_advance(script, dice);
}

/* Two nodes take turns to work, and the first one's messages take one turn
 * each way. So reports and answers all show both blocked at once. */
static void make_mirage(struct script *script, struct dice *dice)
{
    int64_t turn_ms = script->config.blocked_after_ms * 5 / 2;

    script->node_count = 2;
    script->ranks_per_node = 2;
    script->rough = true;
    script->mirage_lag_ms = turn_ms;
    add_advance(script, dice);
    add(script, dice, PHASE_WAVE, 12 * turn_ms)->turn_ms = turn_ms;
    add_advance(script, dice);
}

struct script script_invent(struct dice *dice)
{
    static const int64_t floors_ms[] = {2000, 2000, 4000, 10000};
    int64_t floor_ms =
        floors_ms[dice_between(dice, 0, COUNT_OF(floors_ms) - 1)];
    struct script script = {
        .config = {.blocked_after_ms = floor_ms,
                   .io_after_ms = 2 * floor_ms,
                   .quiet_after_ms = 4 * floor_ms,
                   .stale_after_ms = 5000,
                   .node_lost_after_ms = 60000,
                   .pause_factor = 2,
                   .startup_factor = 3},
        .agentless_node = -1,
        .blocked_threshold_ms = floor_ms,
        .quiet_threshold_ms = 4 * floor_ms,
    };

    script.node_count = (int)dice_between(dice, 1, SCRIPT_MAX_NODES);
    script.ranks_per_node =
        (int)dice_between(dice, script.node_count < 3 ? 3 : 1, 4);
    script.rung = dice_percent(dice, 10) ? PB__RUNG__PROC : PB__RUNG__TRIPWIRES;
    script.rough = dice_percent(dice, 50);
    if (dice_percent(dice, 4)) {
        make_mirage(&script, dice);
        return script;
    }
    if (script.node_count > 1 && dice_percent(dice, 10))
        script.agentless_node = pick_node(&script, dice);
    if (dice_percent(dice, 20))
        add(&script, dice, PHASE_STARTUP, floor_ms * 5 / 2);
    add_advance(&script, dice);
    for (int64_t left = dice_between(dice, 0, 2); left > 0; left--)
        add_healthy(&script, dice);
    if (dice_percent(dice, 50))
        add_hang(&script, dice);
    return script;
}

static struct activity all(struct rank_activity each)
{
    return (struct activity){.first = each, .rest = each};
}

/* All wait, but for the first rank of the odd node. */
static struct activity but(bool odd, struct rank_activity first)
{
    return (struct activity){.first = odd ? first : reducing, .rest = reducing};
}

static struct activity hung_activity(enum phase_kind kind, bool odd)
{
    switch (kind) {
    case PHASE_DEADLOCK:
        return all((struct rank_activity){PB__STATE__WAITING, "MPI_Recv"});
    case PHASE_MISMATCH:
        return but(odd,
                   (struct rank_activity){PB__STATE__WAITING, "MPI_Bcast"});
    case PHASE_STOPPED_RANK:
        return but(odd, stopped);
    case PHASE_LOST_NODE:
        return all(odd ? gone : reducing);
    case PHASE_ENDLESS_LOOP:
    case PHASE_LATE_MISMATCH:
        return but(odd, computing);
    case PHASE_IO_STALL: {
        struct activity activity = but(odd, in_io);

        activity.stalled = odd;
        return activity;
    }
    case PHASE_POLLING:
        return all((struct rank_activity){PB__STATE__POLLING, "MPI_Iprobe"});
    case PHASE_IDLE:
        return all((struct rank_activity){PB__STATE__SLEEPING, NULL});
    default:
        return all(reducing);
    }
}

static struct activity teardown_activity(const struct phase *hang, int node,
                                         int64_t elapsed_ms)
{
    if (elapsed_ms >= KILL_INTERVAL_MS * (node + 1))
        return all(gone);
    return hung_activity(hang->kind == PHASE_LATE_MISMATCH ? PHASE_MISMATCH
                                                           : hang->kind,
                         node == hang->node);
}

struct activity script_activity(const struct script *script,
                                const struct phase *phase, int node,
                                int64_t elapsed_ms)
{
    int64_t lull_ms = script->config.blocked_after_ms * 2 / 5;
    bool held =
        elapsed_ms >= lull_ms && elapsed_ms < phase->length_ms - lull_ms;
    bool odd = node == phase->node;
    struct activity activity = all(reducing);

    switch (phase->kind) {
    case PHASE_ADVANCE:
        activity = all(computing);
        activity.advancing = true;
        return activity;
    case PHASE_STARTUP:
        activity = all((struct rank_activity){PB__STATE__WAITING, "MPI_Init"});
        activity.starting = true;
        return activity;
    case PHASE_SERIAL:
        return but(odd, computing);
    case PHASE_LULL:
        return activity;
    case PHASE_WAVE:
        activity.working =
            elapsed_ms / phase->turn_ms % script->node_count == node;
        return activity;
    case PHASE_FILE_IO:
        activity.writing = odd;
        return activity;
    case PHASE_SLOW_SYNC:
        return but(odd, in_io);
    case PHASE_SUSPEND:
        return held ? all(stopped) : activity;
    case PHASE_DEBUGGER:
        activity = but(odd && held, stopped);
        activity.pause = odd && held ? PB__PAUSE__DEBUGGER : PB__PAUSE__NONE;
        return activity;
    case PHASE_TEARDOWN:
        return teardown_activity(phase - 1, node, elapsed_ms);
    default:
        return hung_activity(phase->kind, odd);
    }
}
