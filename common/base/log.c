#include "common/base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/text.h"

static const char *log_program = "jobpulse";
static _Atomic enum log_level log_threshold = LOG_LEVEL_WARNING;

void log_init(const char *program, enum log_level level)
{
    log_program = program;
    log_threshold = level;
}

void log_set_level(enum log_level level)
{
    log_threshold = level;
}

void log_write(enum log_level level, const char *format, ...)
{
    int saved = errno;
    char line[1024];
    va_list args;

    if (level > log_threshold)
        return;
    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    fprintf(stderr, "%s: %s\n", log_program, text_scrub(line));
    errno = saved;
}

void log_seldom(struct log_gate *gate, enum log_level level, const char *format,
                ...)
{
    int64_t now_ms = clock_now_ms();
    char line[960];
    va_list args;

    if (now_ms < gate->opens_ms) {
        gate->held++;
        return;
    }
    va_start(args, format);
    vsnprintf(line, sizeof(line), format, args);
    va_end(args);
    if (gate->held)
        log_write(level, "%s (and %" PRIu64 " times since it was last said)",
                  line, gate->held);
    else
        log_write(level, "%s", line);
    *gate = (struct log_gate){now_ms + LOG_SELDOM_MS, 0};
}
