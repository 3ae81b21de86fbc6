#include "daemon/service/upkeep.h"

#include "common/base/clock.h"
#include "common/store/history/history.h"
#include "common/store/retention.h"

#define PERIOD_MS 60000

static json_t *step(struct store *store, const json_t *argument,
                    struct error *err)
{
    struct retention limits = {json_integer_value(json_array_get(argument, 0)),
                               json_integer_value(json_array_get(argument, 1))};
    int more = retention_step(store, &limits, clock_wall_ms(), err);

    return more < 0 ? NULL : json_boolean(more);
}

static void on_done(void *owner, const json_t *more, const char *failure)
{
    struct upkeep *upkeep = owner;

    if (failure && !upkeep->failing)
        log_error("%s", failure);
    upkeep->failing = failure != NULL;
    upkeep->busy = false;
    if (json_is_true(more))
        upkeep->due_ms = 0;
}

void upkeep_tick(struct upkeep *upkeep, struct recorder *recorder,
                 struct recorder *searcher,
                 const struct retention_config *config, int64_t now_ms)
{
    json_t *limits;

    /* A failure is left for the next question to report. */
    if (now_ms >= upkeep->prepare_ms && recorder_backlog(searcher) == 0) {
        upkeep->prepare_ms = now_ms + PERIOD_MS;
        recorder_do(searcher, history_prepare, NULL, NULL, NULL);
    }
    if (upkeep->busy || now_ms < upkeep->due_ms)
        return;
    upkeep->busy = true;
    upkeep->due_ms = now_ms + PERIOD_MS;
    limits = xcheck(json_pack("[II]", (json_int_t)config->max_age_ms,
                              (json_int_t)config->max_bytes));
    recorder_do(recorder, step, limits, on_done, upkeep);
    json_decref(limits);
}
