#include "common/store/history/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/base/alloc.h"

#define SPACES " \t\r\n"
#define MAX_AGE_MS 1e15

/* Each of these steps past what it takes. */

static bool take_word(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;

    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **text, int least_digits, int most_digits,
                        int max, int *number)
{
    int digits = 0;

    for (*number = 0; digits < most_digits && isdigit((unsigned char)**text);
         digits++)
        *number = 10 * *number + *(*text)++ - '0';
    return digits >= least_digits && *number <= max;
}

static bool at_end(const char *text)
{
    return !text[strspn(text, SPACES)];
}

static double take_unit_ms(const char **text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1},    {"secs", 1},         {"minutes", 60},
                 {"mins", 60},      {"hours", 3600},     {"days", 86400},
                 {"weeks", 604800}, {"months", 2592000}, {"years", 31536000}};
    size_t length = 0;

    while (isalpha((unsigned char)(*text)[length]))
        length++;
    for (size_t i = 0; length > 0 && i < COUNT_OF(units); i++) {
        if (strncasecmp(*text, units[i].name, length) == 0) {
            *text += length;
            return 1000 * units[i].seconds;
        }
    }
    return 0;
}

/* A bare number could be a year, or of any unit, and so is refused. */
static bool read_age(const char *text, int64_t *age_ms)
{
    double total = 0;

    if (!isdigit((unsigned char)*text))
        return false;
    while (isdigit((unsigned char)*text)) {
        char *end;
        double count = strtod(text, &end);
        double unit_ms;

        text = end + strspn(end, SPACES);
        unit_ms = take_unit_ms(&text);
        if (unit_ms == 0)
            return false;
        total += count * unit_ms;
        text += strspn(text, SPACES);
    }
    take_word(&text, "ago");
    *age_ms = (int64_t)(total < MAX_AGE_MS ? total : MAX_AGE_MS);
    return at_end(text);
}

static bool take_date(const char **text, struct tm *day)
{
    const char *at = *text;
    struct tm date = {0};
    int mday;

    if (!take_number(&at, 4, 4, 9999, &date.tm_year) ||
        !(take_word(&at, "-") || take_word(&at, "/")) ||
        !take_number(&at, 1, 2, 12, &date.tm_mon) ||
        !(take_word(&at, "-") || take_word(&at, "/")) ||
        !take_number(&at, 1, 2, 31, &mday) || date.tm_mon == 0)
        return false;
    date.tm_year -= 1900;
    date.tm_mon--;
    date.tm_mday = mday;
    timegm(&date);
    if (date.tm_mday != mday)
        return false;
    *day = date;
    *text = at;
    return true;
}

/* day comes in as today. */
static bool take_day(const char **text, struct tm *day)
{
    if (take_word(text, "yesterday")) {
        day->tm_mday--;
        return true;
    }
    return take_word(text, "today") || take_date(text, day);
}

static bool take_time(const char **text, struct tm *time, int *ms)
{
    if (!take_number(text, 1, 2, 23, &time->tm_hour) || !take_word(text, ":") ||
        !take_number(text, 2, 2, 59, &time->tm_min) ||
        (take_word(text, ":") && !take_number(text, 2, 2, 60, &time->tm_sec)))
        return false;
    if (take_word(text, ".")) {
        for (int worth = 100; isdigit((unsigned char)**text); worth /= 10)
            *ms += worth * (*(*text)++ - '0');
    }
    return true;
}

static bool take_zone(const char **text, int *east_seconds)
{
    const char *at = *text + strspn(*text, SPACES);
    int sign = *at == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;

    if (take_word(&at, "+") || take_word(&at, "-")) {
        if (!take_number(&at, 2, 2, 14, &hours))
            return false;
        take_word(&at, ":");
        if (!take_number(&at, 0, 2, 59, &minutes))
            return false;
    } else if (!take_word(&at, "Z") && !take_word(&at, "UTC")) {
        return false;
    }
    *east_seconds = sign * (3600 * hours + 60 * minutes);
    *text = at;
    return true;
}

static bool read_calendar(const char *text, int64_t now_ms, bool day_end,
                          int64_t *wall_ms)
{
    time_t seconds = now_ms / 1000;
    int east_seconds = 0;
    bool zoned = false;
    struct tm time;
    bool has_day;
    int ms = 0;

    tzset();
    localtime_r(&seconds, &time);
    has_day = take_day(&text, &time);
    time.tm_hour = time.tm_min = time.tm_sec = 0;
    time.tm_isdst = -1;
    if (has_day && at_end(text)) {
        time.tm_mday += day_end;
    } else {
        if (has_day && !take_word(&text, "T"))
            text += strspn(text, SPACES);
        if (!take_time(&text, &time, &ms))
            return false;
        zoned = take_zone(&text, &east_seconds);
    }
    seconds = zoned ? timegm(&time) - east_seconds : mktime(&time);
    *wall_ms = (int64_t)seconds * 1000 + ms;
    return at_end(text);
}

bool moment_read(const char *text, int64_t now_ms, bool day_end,
                 int64_t *wall_ms)
{
    int64_t age_ms = 0;

    text += strspn(text, SPACES);
    if (take_word(&text, "now")) {
        *wall_ms = now_ms;
        return at_end(text);
    }
    if (!read_age(text, &age_ms))
        return read_calendar(text, now_ms, day_end, wall_ms);
    *wall_ms = now_ms - age_ms;
    return true;
}
