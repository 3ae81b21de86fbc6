/* coverage.h - when to say that some of a world's ranks have no agent. */
#ifndef DAEMON_COVERAGE_H
#define DAEMON_COVERAGE_H

#include "daemon/detect/survey.h"

struct coverage {
    int64_t appeared_ms;
    int64_t excused_ms; /* when missing ranks could last be starting up */
    bool told;
};

struct coverage coverage_start(int64_t now_ms);

/* Both return true at most once between them: when it is time to say so. */
bool coverage_check(struct coverage *coverage, struct roster *roster,
                    const struct survey *survey, int64_t now_ms);
bool coverage_check_at_end(struct coverage *coverage, struct roster *roster);

#endif
