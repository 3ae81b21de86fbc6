#include "common/base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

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
