/* clock.h - the two clocks. Decisions use the monotonic one alone. */
#ifndef COMMON_CLOCK_H
#define COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define CLOCK_TEXT_SIZE 32

int64_t clock_now_ms(void);

/* Since 1970. It may jump, so it only labels events. */
int64_t clock_wall_ms(void);

/* Writes a time such as "2026-03-01T10:00:02.120Z". Returns text. */
char *clock_format(int64_t wall_ms, char text[CLOCK_TEXT_SIZE]);

/* Reads what clock_format() wrote. Returns -1 for other text and for NULL. */
int64_t clock_parse(const char *text);

/* Any of the kernel's clocks, such as those of CPU time. */
int64_t clock_us(clockid_t clock);

#endif
