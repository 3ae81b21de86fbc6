/* chart.h - one world over time, in bounded memory: all of its life in steps
 * that double as it grows, and its last minutes in finer ones. */
#ifndef COMMON_ACTIVITY_CHART_H
#define COMMON_ACTIVITY_CHART_H

#include <jansson.h>

#include "common/activity/strip.h"

#define CHART_TICK_MS 1000
#define CHART_COLUMNS 192
#define CHART_RECENT_COLUMNS 96
#define CHART_MAX_RECENT_STEP 8
#define CHART_MAX_PER_JOB 8

/* What RATE_PROGRESS counts. The more telling come later. */
enum measure {
    MEASURE_SIGNS,
    MEASURE_CALLS,
    MEASURE_STEPS,
    MEASURE_COUNT,
};

/* Callers may read it. */
struct chart {
    char *world;
    uint32_t size;
    int64_t start_ms; /* of tick 0, since 1970 */
    uint64_t ticks;   /* one past the latest that has a sample */
    enum measure measure;
    struct strip whole;
    struct strip recent;
};

/* size is at least 1. */
struct chart *chart_create(const char *world, uint32_t size, int64_t start_ms);

/* Accepts NULL. */
void chart_destroy(struct chart *chart);

/* Starts over, for a world that turns out to have another size. */
void chart_reset(struct chart *chart, uint32_t size, int64_t start_ms);

/* The row that holds rank, and the lowest rank of a row. That of the row past
 * the last is the size. */
uint32_t chart_row_of(const struct chart *chart, uint32_t rank);
uint32_t chart_first_rank(const struct chart *chart, uint32_t row);

/* tick is at least chart->ticks. */
void chart_add(struct chart *chart, uint64_t tick,
               const struct instant *sample);

/* Changes to a more telling measure, and forgets progress in the old one. */
void chart_raise_measure(struct chart *chart, enum measure measure);

/* Gives up detail, so as to be small in the store. */
void chart_abridge(struct chart *chart);

/* An element of "worlds" in report.schema.json's activity. The caller owns it.
 */
json_t *chart_json(const struct chart *chart);

/* The short form for the store: the members above, with each strip's columns as
 * by strip_format(). The caller owns it. */
json_t *chart_pack(const struct chart *chart);

/* NULL if packed is damaged. */
struct chart *chart_unpack(const json_t *packed);

/* A job's activity as in report.schema.json. Takes over worlds. The caller owns
 * the result. */
json_t *chart_activity(const json_t *job, json_t *worlds, uint32_t omitted);

/* The same from a stored {"charts", "omitted"}, less any that is damaged.
 * Accepts NULL and JSON null. */
json_t *chart_stored_activity(const json_t *job, const json_t *stored);

#endif
