/* console.h - writes to standard error from a thread of its own.
 *
 * The job shares that descriptor, so it cannot be made non-blocking, and a full
 * pipe or a paused terminal must not hold up signals or the exit. */
#ifndef CLI_RUN_CONSOLE_H
#define CLI_RUN_CONSOLE_H

#include <stdint.h>

#include "common/base/alloc.h"

struct console;

struct console *console_create(void);

/* Queues text, which came from malloc, to be written in one piece. Drops it if
 * too much is waiting. */
void console_write(struct console *console, char *text);

/* Queues one line, "jobpulse: ...", with control characters replaced. */
void console_say(struct console *console, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Waits up to timeout_ms for what is queued, and drops the rest. */
void console_destroy(struct console *console, int64_t timeout_ms);

#endif
