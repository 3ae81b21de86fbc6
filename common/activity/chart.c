#include "common/activity/chart.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/alloc.h"

/* The recent strip has this many columns to one of the whole, or more. */
#define RECENT_ZOOM 8

struct chart *chart_create(const char *world, uint32_t size, int64_t start_ms)
{
    struct chart *chart = xcalloc(1, sizeof(*chart));

    chart->world = xstrdup(world);
    chart_reset(chart, size, start_ms);
    return chart;
}

void chart_destroy(struct chart *chart)
{
    if (!chart)
        return;
    strip_clear(&chart->whole);
    strip_clear(&chart->recent);
    free(chart->world);
    free(chart);
}

void chart_reset(struct chart *chart, uint32_t size, int64_t start_ms)
{
    uint32_t rows = MIN(size, STRIP_MAX_ROWS);

    strip_clear(&chart->whole);
    strip_clear(&chart->recent);
    *chart = (struct chart){
        .world = chart->world,
        .size = size,
        .start_ms = start_ms,
        .whole = {.rows = rows, .limit = CHART_COLUMNS, .step = 1},
        .recent = {.rows = rows, .limit = CHART_RECENT_COLUMNS, .step = 1},
    };
}

uint32_t chart_row_of(const struct chart *chart, uint32_t rank)
{
    return (uint32_t)((uint64_t)rank * chart->whole.rows / chart->size);
}

uint32_t chart_first_rank(const struct chart *chart, uint32_t row)
{
    return (uint32_t)howmany((uint64_t)row * chart->size, chart->whole.rows);
}

void chart_add(struct chart *chart, uint64_t tick, const struct instant *sample)
{
    while (tick / chart->whole.step >= CHART_COLUMNS)
        strip_halve(&chart->whole);
    while (chart->recent.step <
           MIN(chart->whole.step / RECENT_ZOOM, CHART_MAX_RECENT_STEP))
        strip_halve(&chart->recent);
    strip_add(&chart->whole, tick, sample);
    strip_add(&chart->recent, tick, sample);
    chart->ticks = tick + 1;
}

void chart_raise_measure(struct chart *chart, enum measure measure)
{
    if (measure <= chart->measure)
        return;
    chart->measure = measure;
    strip_forget(&chart->whole, RATE_PROGRESS);
    strip_forget(&chart->recent, RATE_PROGRESS);
}

void chart_abridge(struct chart *chart)
{
    strip_clear(&chart->recent);
    if (chart->whole.count > CHART_COLUMNS / 2)
        strip_halve(&chart->whole);
}
