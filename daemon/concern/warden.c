#include "daemon/concern/warden.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/report/field.h"

#define JUDGE_EVERY_MS 250
/* After stacks that did not bear a concern out. It doubles each time. */
#define FIRST_RETRY_MS 1000
#define MAX_RETRY_MS 600000
/* A fault with another key need not wait for that, but it waits this long. */
#define MAX_NEWS_RETRY_MS 16000

/* Marks a concern's incident, whose kind a hang may have too. */
#define MARK "calls_return"

struct ward {
    const struct concern *concern;
    void *state;
    struct opinion opinion;
    uint64_t examined_key;
    int64_t examined_ms;
    int64_t retry_ms; /* 0 unless the latest examination came to nothing */
};

struct warden {
    const struct detector_actions *actions;
    struct roster *roster;
    struct ward *wards;
    size_t count;
    int64_t judged_ms;

    struct rounds rounds;
    struct ward *examined; /* by those rounds */

    struct ward *open; /* whose incident it is, or NULL */
    json_t *diagnosis;
    struct hang hang;
};

struct warden *warden_create(const struct concern *const *concerns,
                             const struct detect_config *config,
                             const struct detector_actions *actions,
                             struct roster *roster, uint64_t round_base)
{
    struct warden *warden = xcalloc(1, sizeof(*warden));

    while (concerns[warden->count])
        warden->count++;
    warden->wards = xcalloc(warden->count, sizeof(*warden->wards));
    for (size_t i = 0; i < warden->count; i++)
        warden->wards[i] = (struct ward){.concern = concerns[i],
                                         .state = concerns[i]->create(config),
                                         .examined_ms = LONG_AGO};
    warden->actions = actions;
    warden->roster = roster;
    warden->judged_ms = LONG_AGO;
    warden->rounds = (struct rounds){.number = round_base, .gentle = true};
    return warden;
}

void warden_destroy(struct warden *warden)
{
    for (size_t i = 0; i < warden->count; i++)
        warden->wards[i].concern->destroy(warden->wards[i].state);
    json_decref(warden->diagnosis);
    free(warden->wards);
    free(warden);
}

void warden_take(struct warden *warden, struct node *node,
                 const Pb__Report *report, int64_t now_ms)
{
    for (size_t i = 0; i < warden->count; i++)
        warden->wards[i].concern->take(warden->wards[i].state, node, report,
                                       now_ms);
    rounds_take(&warden->rounds, warden->roster, node, report);
    if (warden->open)
        warden->hang.stalled_ms = now_ms - warden->hang.began_ms;
}

static void announce(struct warden *warden, Pb__Change change, int64_t now_ms)
{
    warden->hang.diagnosis = warden->diagnosis;
    warden->hang.stalled_ms = now_ms - warden->hang.began_ms;
    warden->actions->change(warden->actions->owner, change, &warden->hang,
                            now_ms);
}

void warden_forget(struct warden *warden)
{
    json_decref(warden->diagnosis);
    warden->diagnosis = NULL;
    warden->open = NULL;
}

void warden_resolve(struct warden *warden, int64_t now_ms)
{
    if (warden->open)
        announce(warden, PB__CHANGE__RESOLVED, now_ms);
    warden_forget(warden);
}

/* Takes over diagnosis. */
static void record(struct warden *warden, struct ward *ward, json_t *diagnosis,
                   int64_t now_ms)
{
    bool is_new = warden->open != ward;

    json_object_set_new(diagnosis, MARK, json_true());
    if (!is_new && diagnose_agrees(warden->diagnosis, diagnosis)) {
        json_decref(diagnosis);
        return;
    }
    if (is_new) {
        warden_resolve(warden, now_ms);
        warden->hang.began_ms = MIN(ward->opinion.since_ms, now_ms);
    }
    json_decref(warden->diagnosis);
    warden->diagnosis = diagnosis;
    warden->open = ward;
    announce(warden, is_new ? PB__CHANGE__OPENED : PB__CHANGE__UPDATED, now_ms);
}

static void conclude(struct warden *warden, int64_t now_ms)
{
    struct ward *ward = warden->examined;
    struct arena *arena = arena_create();
    struct evidence evidence =
        rounds_evidence(warden->roster, now_ms, FOREVER, arena);
    json_t *diagnosis;

    evidence.advancing = true;
    diagnosis = ward->concern->diagnose(ward->state, &evidence,
                                        now_ms - warden->rounds.first_ms);
    arena_destroy(arena);
    rounds_end(&warden->rounds, warden->roster);
    ward->examined_key = ward->opinion.key;
    ward->examined_ms = now_ms;
    ward->retry_ms =
        diagnosis ? 0
                  : MIN(MAX(2 * ward->retry_ms, FIRST_RETRY_MS), MAX_RETRY_MS);
    if (diagnosis)
        record(warden, ward, diagnosis, now_ms);
}

static bool is_due(const struct warden *warden, const struct ward *ward,
                   int64_t now_ms)
{
    bool is_news = ward->opinion.key != ward->examined_key;
    int64_t rest_ms =
        is_news ? MIN(ward->retry_ms, MAX_NEWS_RETRY_MS) : ward->retry_ms;

    return ward->opinion.presence == FAULT_PRESENT &&
           (is_news || ward != warden->open) &&
           now_ms - ward->examined_ms >= rest_ms;
}

/* The gravest that is due, and no less grave than the open incident. */
static struct ward *choose(struct warden *warden, int64_t now_ms)
{
    for (size_t i = 0; i < warden->count; i++) {
        if (is_due(warden, &warden->wards[i], now_ms))
            return &warden->wards[i];
        if (&warden->wards[i] == warden->open)
            break;
    }
    return NULL;
}

static bool pursue(struct warden *warden, int64_t now_ms)
{
    return rounds_pursue(&warden->rounds, warden->roster, now_ms,
                         warden->actions->ask, warden->actions->owner);
}

static void examine(struct warden *warden, int64_t now_ms)
{
    struct rounds *rounds = &warden->rounds;

    if (rounds->stage != ROUNDS_IDLE &&
        warden->examined->opinion.presence == FAULT_ABSENT)
        rounds_end(rounds, warden->roster);
    if (rounds->stage == ROUNDS_IDLE) {
        warden->examined = choose(warden, now_ms);
        if (warden->examined)
            rounds_begin_first(rounds, warden->roster, now_ms);
    }
    if (rounds->stage == ROUNDS_FIRST && pursue(warden, now_ms))
        rounds_begin_second(rounds, warden->roster);
    if (rounds->stage == ROUNDS_SECOND && pursue(warden, now_ms))
        conclude(warden, now_ms);
}

void warden_tick(struct warden *warden, const struct survey *survey,
                 bool yields, int64_t now_ms)
{
    if (now_ms - warden->judged_ms >= JUDGE_EVERY_MS) {
        warden->judged_ms = now_ms;
        for (size_t i = 0; i < warden->count; i++) {
            struct ward *ward = &warden->wards[i];

            ward->opinion = ward->concern->judge(ward->state, warden->roster,
                                                 survey, now_ms);
        }
    }
    if (yields) {
        /* The nodes' answers are the detector's now. */
        warden->rounds.stage = ROUNDS_IDLE;
        return;
    }
    if (survey->paused || survey->live_nodes == 0)
        rounds_end(&warden->rounds, warden->roster);
    /* In a declared phase the world runs, so it may yet recover. */
    if ((survey->paused && !survey->sheltered) || survey->live_nodes == 0)
        return;
    /* The fault may be on a node that is silent. */
    if (warden->open && warden->open->opinion.presence == FAULT_ABSENT &&
        survey->stale_nodes == 0)
        warden_resolve(warden, now_ms);
    if (!survey->paused)
        examine(warden, now_ms);
}

const struct hang *warden_incident(const struct warden *warden)
{
    return warden->open ? &warden->hang : NULL;
}

bool warden_has_cause(const struct warden *warden)
{
    return warden->open && warden->open->concern->grows_into_hang;
}

static bool has_kind(const struct concern *concern, const json_t *incident)
{
    const char *const *kind = concern->kinds;

    while (*kind && !field_is(incident, "kind", *kind))
        kind++;
    return *kind != NULL;
}

bool warden_restore(struct warden *warden, const struct hang *hang)
{
    if (!json_is_true(json_object_get(hang->diagnosis, MARK)))
        return false;
    for (size_t i = 0; i < warden->count && !warden->open; i++) {
        if (!has_kind(warden->wards[i].concern, hang->diagnosis))
            continue;
        warden->open = &warden->wards[i];
        warden->hang = *hang;
        warden->hang.diagnosis = warden->diagnosis =
            xcheck(json_deep_copy(hang->diagnosis));
    }
    return warden->open != NULL;
}

bool warden_awaits(const struct warden *warden, const struct node *node)
{
    return rounds_await(&warden->rounds, node);
}
