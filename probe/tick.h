/* tick.h - tells in two loads whether CLOCK_MONOTONIC_COARSE has moved.
 *
 * Asking for the time twice would double the probe's cost. The kernel keeps
 * that clock in a page that every process has, so the probe watches it there,
 * and asks only when it has changed.
 */
#ifndef PROBE_TICK_H
#define PROBE_TICK_H

#include "probe/calls.h"

/* Seconds and nanoseconds. */
INTERNAL const volatile uint64_t *tick_words;

/* Finds the clock by its value, since the page's layout varies. If that fails,
 * the clock always seems to have moved. */
void tick_find(void);

/* The time now, and in *tick what to pass to tick_has_passed(). */
uint64_t tick_read_ns(uint64_t *tick);

HOT_INLINE uint64_t tick_now(void)
{
    return tick_words[0] + tick_words[1];
}

/* Always true of 0. */
HOT_INLINE bool tick_has_passed(uint64_t tick)
{
    return UNLIKELY(tick_now() != tick);
}

#endif
