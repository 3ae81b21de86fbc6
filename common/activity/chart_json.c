/* Charts as JSON: in full for readers, and short for the store. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/activity/chart.h"
#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/store.h"

/* Bounds on what is read back, under which no arithmetic overflows. */
#define MAX_TICKS (INT64_C(1) << 31)
#define MAX_WALL_MS (INT64_C(1) << 46)

static const char *const rate_names[RATE_COUNT] = {"progress", "read",
                                                   "written", "network"};
static const char *const measure_units[MEASURE_COUNT] = {"signs/s", "calls/s",
                                                         "steps/s"};

static json_t *rows_json(const struct chart *chart,
                         const struct instant *samples, uint32_t count)
{
    json_t *rows = xcheck(json_array());
    char letters[CHART_COLUMNS + 1] = "";

    for (uint32_t row = 0; row < chart->whole.rows; row++) {
        uint32_t first = chart_first_rank(chart, row);
        uint32_t last = chart_first_rank(chart, row + 1) - 1;

        for (uint32_t i = 0; i < count; i++)
            letters[i] = state_letter(samples[i].states[row]);
        json_array_append_new(
            rows, json_pack("{so ss}", "ranks",
                            first == last ? json_sprintf("%u", first)
                                          : json_sprintf("%u-%u", first, last),
                            "states", letters));
    }
    return rows;
}

/* To three digits, as in the store. */
static json_t *rate_json(float rate)
{
    char text[32];
    double value;

    if (!isfinite(rate))
        return json_null();
    snprintf(text, sizeof(text), "%.3g", rate);
    value = strtod(text, NULL);
    return value == floor(value) && value < 1e15
               ? json_integer((json_int_t)value)
               : json_real(value);
}

static json_t *series_json(const struct chart *chart,
                           const struct instant *samples, uint32_t count)
{
    json_t *series = xcheck(json_object());

    for (enum rate rate = 0; rate < RATE_COUNT; rate++) {
        json_t *values = xcheck(json_array());
        bool measured = false;

        for (uint32_t i = 0; i < count; i++) {
            measured |= !isnan(samples[i].rates[rate]);
            json_array_append_new(values, rate_json(samples[i].rates[rate]));
        }
        if (measured)
            json_object_set_new(series, rate_names[rate],
                                json_pack("{ss sO}", "unit",
                                          rate == RATE_PROGRESS
                                              ? measure_units[chart->measure]
                                              : "bytes/s",
                                          "values", values));
        json_decref(values);
    }
    return series;
}

static json_t *strip_json(const struct chart *chart, const struct strip *strip)
{
    struct instant *samples = xcalloc(strip->limit, sizeof(*samples));
    int64_t step_ms = (int64_t)strip->step * CHART_TICK_MS;
    char start[CLOCK_TEXT_SIZE];
    json_t *json;

    for (uint32_t i = 0; i < strip->count; i++)
        strip_get(strip, i, &samples[i]);
    clock_format(chart->start_ms + (int64_t)strip->first * step_ms, start);
    json = json_pack("{ss sI si so so}", "start", start, "step_seconds",
                     (json_int_t)(step_ms / 1000), "columns", strip->count,
                     "rows", rows_json(chart, samples, strip->count), "series",
                     series_json(chart, samples, strip->count));
    free(samples);
    return xcheck(json);
}

json_t *chart_json(const struct chart *chart)
{
    json_t *json = xcheck(
        json_pack("{ss si}", "world", chart->world, "size", chart->size));
    json_t *whole = strip_json(chart, &chart->whole);

    json_object_update(json, whole);
    json_decref(whole);
    if (chart->recent.count > 0 && chart->recent.step < chart->whole.step)
        json_object_set_new(json, "recent", strip_json(chart, &chart->recent));
    return json;
}

static json_t *pack_strip(const struct strip *strip)
{
    char *columns = strip_format(strip);
    json_t *packed = json_pack("[IIs]", (json_int_t)strip->step,
                               (json_int_t)strip->first, columns);

    free(columns);
    return packed;
}

json_t *chart_pack(const struct chart *chart)
{
    return xcheck(json_pack(
        "{ss si sI sI si so so}", "world", chart->world, "size", chart->size,
        "start_ms", (json_int_t)chart->start_ms, "ticks",
        (json_int_t)chart->ticks, "measure", chart->measure, "whole",
        pack_strip(&chart->whole), "recent", pack_strip(&chart->recent)));
}

static bool unpack_strip(struct strip *strip, json_t *packed)
{
    json_int_t step, first;
    const char *columns;

    if (json_unpack(packed, "[IIs]", &step, &first, &columns) < 0 || step < 1 ||
        step > MAX_TICKS || first < 0 || first > MAX_TICKS / step)
        return false;
    strip->step = (uint64_t)step;
    return strip_parse(strip, (uint64_t)first, columns);
}

struct chart *chart_unpack(const json_t *packed)
{
    json_int_t size, start_ms, ticks, measure;
    json_t *whole, *recent;
    struct chart *chart;
    const char *world;

    if (json_unpack((json_t *)packed, "{ss sI sI sI sI so so}", "world", &world,
                    "size", &size, "start_ms", &start_ms, "ticks", &ticks,
                    "measure", &measure, "whole", &whole, "recent",
                    &recent) < 0 ||
        size < 1 || size > RANKSET_MAX_RANK + 1 || start_ms < 0 ||
        start_ms > MAX_WALL_MS || ticks < 0 || ticks > MAX_TICKS ||
        measure < 0 || measure >= MEASURE_COUNT)
        return NULL;
    chart = chart_create(world, (uint32_t)size, start_ms);
    chart->ticks = (uint64_t)ticks;
    chart->measure = (enum measure)measure;
    if (unpack_strip(&chart->whole, whole) &&
        unpack_strip(&chart->recent, recent))
        return chart;
    chart_destroy(chart);
    return NULL;
}

json_t *chart_activity(const json_t *job, json_t *worlds, uint32_t omitted)
{
    return xcheck(json_pack("{si sO? so sI}", "format", STORE_REPORT_FORMAT,
                            "job", job, "worlds", worlds, "omitted_worlds",
                            (json_int_t)omitted));
}

json_t *chart_stored_activity(const json_t *job, const json_t *stored)
{
    const json_t *charts = json_object_get(stored, "charts");
    uint32_t omitted = field_count(stored, "omitted");
    json_t *worlds = xcheck(json_array());

    for (size_t i = 0; i < json_array_size(charts); i++) {
        struct chart *chart = i < CHART_MAX_PER_JOB
                                  ? chart_unpack(json_array_get(charts, i))
                                  : NULL;

        if (chart)
            json_array_append_new(worlds, chart_json(chart));
        else
            omitted++;
        chart_destroy(chart);
    }
    return chart_activity(job, worlds, omitted);
}
