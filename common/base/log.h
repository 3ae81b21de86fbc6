/* log.h - one-line messages on standard error. Any thread may log. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

#include <stdint.h>

#include "common/base/alloc.h"

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

/* Call before starting threads. program must outlive all logging. */
void log_init(const char *program, enum log_level level);

void log_set_level(enum log_level level);

/* Control characters are replaced, so users' text is safe to pass. Preserves
 * errno. */
void log_write(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define LOG_SELDOM_MS 60000

/* For one kind of message, and one thread at a time. Starts as zeros. */
struct log_gate {
    int64_t opens_ms;
    uint64_t held;
};

/* As log_write(), for a trouble that may come again and again: once in
 * LOG_SELDOM_MS at most, with a count of those that were held back. */
void log_seldom(struct log_gate *gate, enum log_level level, const char *format,
                ...) PRINTF_LIKE(3, 4);

#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
