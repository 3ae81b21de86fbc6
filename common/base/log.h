/* log.h - one-line messages on standard error. Any thread may log. */
#ifndef COMMON_LOG_H
#define COMMON_LOG_H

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

#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
