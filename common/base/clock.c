#include "common/base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECONDS_FORMAT "%Y-%m-%dT%H:%M:%S."

int64_t clock_now_ms(void)
{
    return clock_us(CLOCK_MONOTONIC) / 1000;
}

int64_t clock_wall_ms(void)
{
    return clock_us(CLOCK_REALTIME) / 1000;
}

char *clock_format(int64_t wall_ms, char text[CLOCK_TEXT_SIZE])
{
    uint64_t ms = wall_ms > 0 ? (uint64_t)wall_ms : 0;
    time_t seconds = (time_t)(ms / 1000);
    struct tm utc = {0};
    size_t length;

    gmtime_r(&seconds, &utc);
    length = strftime(text, CLOCK_TEXT_SIZE, SECONDS_FORMAT, &utc);
    snprintf(text + length, CLOCK_TEXT_SIZE - length, "%03uZ",
             (unsigned)(ms % 1000));
    return text;
}

int64_t clock_parse(const char *text)
{
    struct tm utc = {0};
    const char *rest = text ? strptime(text, SECONDS_FORMAT, &utc) : NULL;

    if (!rest || strspn(rest, "0123456789") != 3 || strcmp(rest + 3, "Z") != 0)
        return -1;
    return (int64_t)timegm(&utc) * 1000 + strtol(rest, NULL, 10);
}

int64_t clock_us(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
