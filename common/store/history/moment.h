/* moment.h - times as people type them. */
#ifndef COMMON_MOMENT_H
#define COMMON_MOMENT_H

#include <stdbool.h>
#include <stdint.h>

#define MOMENT_EXAMPLES                                                        \
    "2026-03-01, '2026-03-01 14:30', 14:30, yesterday, or an age such as 3d"

/* Reads a day ("2026-03-01", "today", "yesterday"), a time of day, both, "now"
 * or an age ("3d", "2 weeks ago"). Times are local unless they end in Z or an
 * offset. A day alone means its start, or with day_end the next day's. */
bool moment_read(const char *text, int64_t now_ms, bool day_end,
                 int64_t *wall_ms);

#endif
