#include "common/activity/strip.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"

#define GROWTH 32

/* A daemon holds millions, and in most of them all rows are alike. */
struct column {
    union {
        uintptr_t state; /* of all rows, if it is less than STATE_COUNT */
        uint8_t *pairs;  /* else two rows to a byte */
    };
    float rates[RATE_COUNT];
};

static void release(struct column *column)
{
    if (column->state >= STATE_COUNT)
        free(column->pairs);
    column->state = STATE_UNSEEN;
}

static void set(struct strip *strip, uint32_t index,
                const struct instant *sample)
{
    struct column *column = &strip->columns[index];

    release(column);
    memcpy(column->rates, sample->rates, sizeof(column->rates));
    if (memcmp(sample->states, sample->states + 1, strip->rows - 1) == 0) {
        column->state = sample->states[0];
        return;
    }
    column->pairs = xcalloc((strip->rows + 1) / 2, 1);
    for (uint32_t row = 0; row < strip->rows; row++)
        column->pairs[row / 2] |= sample->states[row] << row % 2 * 4;
}

void strip_get(const struct strip *strip, uint32_t index,
               struct instant *sample)
{
    const struct column *column = &strip->columns[index];

    memcpy(sample->rates, column->rates, sizeof(sample->rates));
    if (column->state < STATE_COUNT) {
        memset(sample->states, (int)column->state, sizeof(sample->states));
        return;
    }
    for (uint32_t row = 0; row < strip->rows; row++)
        sample->states[row] = column->pairs[row / 2] >> row % 2 * 4 & 0xf;
}

void strip_clear(struct strip *strip)
{
    for (uint32_t i = 0; i < strip->count; i++)
        release(&strip->columns[i]);
    free(strip->columns);
    strip->columns = NULL;
    strip->count = 0;
}

static void append(struct strip *strip, const struct instant *sample)
{
    if (strip->count > 0 && strip->count == strip->limit) {
        release(&strip->columns[0]);
        memmove(strip->columns, strip->columns + 1,
                --strip->count * sizeof(*strip->columns));
        strip->first++;
    } else if (strip->count % GROWTH == 0) {
        strip->columns = xreallocarray(strip->columns, strip->count + GROWTH,
                                       sizeof(*strip->columns));
    }
    strip->columns[strip->count].state = STATE_UNSEEN;
    set(strip, strip->count++, sample);
    for (enum rate rate = 0; rate < RATE_COUNT; rate++)
        strip->means_of[rate] = !isnan(sample->rates[rate]);
}

static void blend(struct strip *strip, const struct instant *sample)
{
    struct instant last;

    strip_get(strip, strip->count - 1, &last);
    for (uint32_t row = 0; row < strip->rows; row++) {
        if (last.states[row] != sample->states[row])
            last.states[row] =
                state_over_time(last.states[row], sample->states[row]);
    }
    for (enum rate rate = 0; rate < RATE_COUNT; rate++) {
        float value = sample->rates[rate];
        float *mean = &last.rates[rate];

        if (!isnan(value))
            *mean =
                ++strip->means_of[rate] == 1
                    ? value
                    : *mean + (value - *mean) / (float)strip->means_of[rate];
    }
    set(strip, strip->count - 1, &last);
}

void strip_add(struct strip *strip, uint64_t tick, const struct instant *sample)
{
    uint64_t index = tick / strip->step;
    struct instant silence = {.rates = {NAN, NAN, NAN, NAN}};

    if (strip->count == 0) {
        strip->first = index;
    } else if (index < strip->first + strip->count) {
        blend(strip, sample);
        return;
    } else if (index >= strip->first + strip->count + strip->limit) {
        strip_clear(strip);
        strip->first = index - strip->limit;
    }
    memset(silence.states, STATE_SILENT, sizeof(silence.states));
    while (strip->first + strip->count < index)
        append(strip, &silence);
    append(strip, sample);
}

void strip_halve(struct strip *strip)
{
    struct strip old = *strip;
    struct instant sample;

    *strip = (struct strip){
        .rows = old.rows, .limit = old.limit, .step = 2 * old.step};
    for (uint32_t i = 0; i < old.count; i++) {
        strip_get(&old, i, &sample);
        strip_add(strip, (old.first + i) * old.step, &sample);
    }
    strip_clear(&old);
}

void strip_forget(struct strip *strip, enum rate rate)
{
    for (uint32_t i = 0; i < strip->count; i++)
        strip->columns[i].rates[rate] = NAN;
    strip->means_of[rate] = 0;
}

static void format_states(FILE *out, const uint8_t *states, uint32_t rows)
{
    for (uint32_t row = 0, run; row < rows; row += run) {
        for (run = 1; row + run < rows && states[row + run] == states[row];)
            run++;
        fputc(state_letter(states[row]), out);
        /* The last run goes on to the last row. */
        if (run > 1 && row + run < rows)
            fprintf(out, "%u", run);
    }
}

char *strip_format(const struct strip *strip)
{
    char *text = NULL;
    size_t size;
    FILE *out = xcheck(open_memstream(&text, &size));
    struct instant sample = {0};

    for (uint32_t i = 0; i < strip->count; i++) {
        strip_get(strip, i, &sample);
        format_states(out, sample.states, strip->rows);
        for (enum rate rate = 0; rate < RATE_COUNT; rate++) {
            if (isnan(sample.rates[rate]))
                fputs(" -", out);
            else
                fprintf(out, " %.3g", sample.rates[rate]);
        }
        fputc(';', out);
    }
    fclose(out);
    return xcheck(text);
}

/* Each returns where it stopped, or NULL if the text is malformed. */

static const char *parse_states(const char *text, uint8_t *states,
                                uint32_t rows)
{
    uint32_t row = 0;

    while (*text && *text != ' ' && row < rows) {
        enum state state = state_of_letter(*text++);
        uint32_t run = 0;

        while (isdigit((unsigned char)*text) && run < rows)
            run = 10 * run + (uint32_t)(*text++ - '0');
        memset(states + row, state, rows - row);
        row += MAX(run, 1);
    }
    return row > 0 && row <= rows ? text : NULL;
}

static const char *parse_rate(const char *text, float *rate)
{
    char *end;

    *rate = NAN;
    if (!text || *text != ' ')
        return NULL;
    if (text[1] == '-')
        return text + 2;
    *rate = strtof(text, &end);
    return end > text && isfinite(*rate) && *rate >= 0 ? end : NULL;
}

bool strip_parse(struct strip *strip, uint64_t first, const char *text)
{
    struct instant sample = {0};

    strip->first = first;
    while (*text && strip->count < strip->limit) {
        text = parse_states(text, sample.states, strip->rows);
        for (enum rate rate = 0; rate < RATE_COUNT; rate++)
            text = parse_rate(text, &sample.rates[rate]);
        if (!text || *text++ != ';')
            return false;
        append(strip, &sample);
    }
    return *text == '\0';
}
