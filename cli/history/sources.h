/* sources.h - puts one question to the user's own runs and to the cluster.
 * filters is an object of the asker's arguments, as history.h lists them. */
#ifndef CLI_SOURCES_H
#define CLI_SOURCES_H

#include "cli/inquiry.h"
#include "common/store/history/history.h"

struct question {
    const char *verb; /* and the name of the answer's list */
    history_fn *answer;
    size_t usual_limit;
};

struct gathered {
    json_t *items; /* an array that the caller owns */
    bool partial;  /* something was left out, with a warning */
};

/* Each returns 0, or -1 with nothing to free. */

/* Gathers reports, the latest start first. */
int sources_jobs(const struct inquiry *inquiry, const json_t *filters,
                 struct gathered *gathered, struct error *err);

/* Gathers an answer from each source that there is, with the members "source"
 * and "more" added. */
int sources_ask(const struct inquiry *inquiry, const json_t *filters,
                const struct question *question, struct gathered *gathered,
                struct error *err);

#endif
