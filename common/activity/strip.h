/* strip.h - a bounded run of columns over time, each with a state for every
 * row and a mean for every rate. Time is counted in ticks. */
#ifndef COMMON_ACTIVITY_STRIP_H
#define COMMON_ACTIVITY_STRIP_H

#include <stdbool.h>
#include <stddef.h>

#include "common/activity/state.h"

#define STRIP_MAX_ROWS 128

enum rate {
    RATE_PROGRESS,
    RATE_READ,
    RATE_WRITTEN,
    RATE_NETWORK,
    RATE_COUNT,
};

struct instant {
    uint8_t states[STRIP_MAX_ROWS];
    float rates[RATE_COUNT]; /* NAN if unknown */
};

struct column;

/* Set rows, limit and step, and end with strip_clear(). Callers may read it. */
struct strip {
    uint32_t rows;
    uint32_t limit; /* on count */
    uint64_t step;  /* ticks in a column */
    uint64_t first; /* the first column begins at tick first * step */
    uint32_t count;
    struct column *columns;
    uint32_t means_of[RATE_COUNT]; /* how many samples, in the last column */
};

/* Drops all columns. */
void strip_clear(struct strip *strip);

/* Adds a sample to the last column or to a later one. Columns in between are
 * silent, and the oldest go if there are too many. */
void strip_add(struct strip *strip, uint64_t tick,
               const struct instant *sample);

/* Doubles the step. */
void strip_halve(struct strip *strip);

/* Makes one rate unknown in all columns. */
void strip_forget(struct strip *strip, enum rate rate);

/* index is less than count. */
void strip_get(const struct strip *strip, uint32_t index,
               struct instant *sample);

/* The columns as text, such as "a 12.5 0 0 -;w5tw2 0 0 0 -;": each has runs of
 * rows' letters, and then its rates. The caller frees it. */
char *strip_format(const struct strip *strip);

/* Fills an empty strip, from its column first. Returns false if the text is
 * malformed. */
bool strip_parse(struct strip *strip, uint64_t first, const char *text);

#endif
