#include "tests/sim/trial.h"

#include <stdlib.h>

#include "tests/sim/link.h"

#define REPORT_INTERVAL_MS 1000
#define MAX_HANG_MS 1200000
#define MAX_SETTLE_MS 120000

/* On average, in a rough trial. */
#define RESTART_EVERY_MS 150000
#define DAEMON_STOP_EVERY_MS 150000

/* Each restarts the clocks, so restarts without end would hide any hang. */
#define MAX_RESTARTS 4

struct host {
    struct model model;
    int64_t down_until_ms;
    int64_t report_ms; /* when the next is due */
    struct link up;
    struct link down;
};

struct trial {
    const struct script *script;
    struct dice *dice;
    struct referee referee;
    struct detector *detector;
    struct host hosts[SCRIPT_MAX_NODES];
    int64_t now_ms;
    int64_t daemon_stopped_until_ms;
    int restarts;
};

static void on_ask(void *owner, const char *node, uint64_t number, bool gentle)
{
    struct trial *trial = owner;
    struct snapshot round = {.round = number};

    (void)gentle;
    referee_note_round(&trial->referee);
    link_send(&trial->hosts[node[1] - '0'].down, trial->dice, &round,
              trial->now_ms);
}

static void on_change(void *owner, Pb__Change change, const struct hang *hang,
                      int64_t now_ms)
{
    struct trial *trial = owner;

    referee_note_change(&trial->referee, change, hang, now_ms);
}

static bool strikes(struct trial *trial, int64_t every_ms)
{
    return trial->script->rough &&
           dice_between(trial->dice, 1, every_ms / DETECTOR_TICK_MS) == 1;
}

static void send_report(struct trial *trial, struct host *host, uint64_t round)
{
    struct snapshot snapshot =
        model_snapshot(&host->model, round, trial->now_ms);

    snapshot.blurred = trial->script->rough && dice_percent(trial->dice, 3);
    link_send(&host->up, trial->dice, &snapshot, trial->now_ms);
}

/* The last report is sent once, so only a link that loses nothing will do. */
static void send_last_report(struct trial *trial, struct host *host)
{
    host->up.loss_percent = 0;
    send_report(trial, host, 0);
    host->down_until_ms = FOREVER;
}

static void run_agent(struct trial *trial, struct host *host,
                      const struct activity *activity)
{
    int64_t now_ms = trial->now_ms;
    struct snapshot round;

    if (now_ms < host->down_until_ms) {
        while (link_receive(&host->down, &round, now_ms))
            continue;
        return;
    }
    if (host->model.incarnation == 0)
        host->model = model_start(trial->dice, now_ms);
    model_observe(&host->model, activity, now_ms);
    if (model_has_ended(&host->model)) {
        send_last_report(trial, host);
        return;
    }
    while (link_receive(&host->down, &round, now_ms))
        send_report(trial, host, round.round);
    if (now_ms >= host->report_ms) {
        send_report(trial, host, 0);
        host->report_ms = now_ms + REPORT_INTERVAL_MS;
    }
    if (trial->restarts < MAX_RESTARTS && strikes(trial, RESTART_EVERY_MS)) {
        trial->restarts++;
        host->model.incarnation = 0;
        host->down_until_ms = now_ms + dice_between(trial->dice, 0, 7000);
    }
}

/* The tick comes first, so a daemon that wakes up sees only stale nodes. */
static void run_daemon(struct trial *trial)
{
    int64_t now_ms = trial->now_ms;
    struct snapshot snapshot;

    if (strikes(trial, DAEMON_STOP_EVERY_MS))
        trial->daemon_stopped_until_ms =
            now_ms + dice_between(trial->dice, 1000, 20000);
    if (now_ms < trial->daemon_stopped_until_ms)
        return;
    detector_tick(trial->detector, now_ms);
    for (int node = 0; node < trial->script->node_count; node++) {
        while (link_receive(&trial->hosts[node].up, &snapshot, now_ms))
            model_deliver(&snapshot, trial->script, node, trial->detector,
                          now_ms);
    }
}

static void step(struct trial *trial, const struct phase *phase,
                 int64_t elapsed_ms)
{
    const struct script *script = trial->script;

    for (int node = 0; node < script->node_count; node++) {
        struct activity activity =
            script_activity(script, phase, node, elapsed_ms);

        if (node != script->agentless_node)
            run_agent(trial, &trial->hosts[node], &activity);
    }
    run_daemon(trial);
    trial->now_ms += DETECTOR_TICK_MS;
}

/* Until length_ms is over, or until *done if that is not NULL. */
static void play(struct trial *trial, const struct phase *phase,
                 int64_t length_ms, const bool *done)
{
    for (int64_t elapsed_ms = 0; elapsed_ms < length_ms && !(done && *done);
         elapsed_ms += DETECTOR_TICK_MS)
        step(trial, phase, elapsed_ms);
}

static void play_hang(struct trial *trial, const struct phase *hang)
{
    struct referee *referee = &trial->referee;
    struct phase phase = *hang;

    referee_note_hang(referee, hang, trial->now_ms);
    if (hang->kind == PHASE_LATE_MISMATCH) {
        play(trial, &phase, MAX_HANG_MS, &referee->opened_for_hang);
        phase.kind = PHASE_MISMATCH;
        referee->became_provable_ms = trial->now_ms;
    }
    play(trial, &phase, MAX_HANG_MS, &referee->found);
    /* Time to open it twice, or resolve it wrongly. */
    play(trial, &phase, 3 * trial->script->config.blocked_after_ms, NULL);
}

static void play_all(struct trial *trial)
{
    const struct script *script = trial->script;
    const struct phase *last = &script->phases[script->phase_count - 1];

    for (const struct phase *phase = script->phases; phase <= last; phase++) {
        if (script_is_hang(phase->kind)) {
            play_hang(trial, phase);
            trial->referee.released = phase[1].kind == PHASE_ADVANCE;
        } else {
            play(trial, phase, phase->length_ms, NULL);
        }
    }
    if (script->rough && last->kind == PHASE_ADVANCE) {
        for (int64_t ms = 0; ms < MAX_SETTLE_MS && trial->referee.open;
             ms += REPORT_INTERVAL_MS)
            play(trial, last, REPORT_INTERVAL_MS, NULL);
    }
    referee_note_end(&trial->referee, last->kind == PHASE_TEARDOWN);
}

struct referee trial_run(const struct script *script, struct dice *dice)
{
    struct trial *trial = xcalloc(1, sizeof(*trial));
    struct detector_actions actions = {on_ask, on_change, trial};
    struct referee referee;

    trial->script = script;
    trial->dice = dice;
    trial->referee.script = script;
    trial->detector = detector_create(&script->config, &actions, 0);
    for (int node = 0; node < script->node_count; node++) {
        struct host *host = &trial->hosts[node];

        host->report_ms = dice_between(dice, 0, REPORT_INTERVAL_MS);
        if (script->mirage_lag_ms > 0) {
            host->up.lag_ms = node == 0 ? script->mirage_lag_ms : 0;
            host->down.lag_ms = host->up.lag_ms;
        } else if (script->rough) {
            link_roughen(&host->up, dice, script->config.blocked_after_ms);
            link_roughen(&host->down, dice, script->config.blocked_after_ms);
        }
    }
    play_all(trial);
    referee = trial->referee;
    detector_destroy(trial->detector);
    free(trial);
    return referee;
}
