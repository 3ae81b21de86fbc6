/* filter.h - which part of the history a question is about. */
#ifndef COMMON_FILTER_H
#define COMMON_FILTER_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/store/store.h"

#define FILTER_DEFAULT_LIMIT 100
#define FILTER_MAX_LIMIT 1000

/* A NULL member lets all pass. */
struct filter {
    struct arena *arena;
    const char *cluster;
    int64_t owner;         /* whose jobs may be seen, or STORE_ANY */
    const char *user;      /* a name or a uid */
    const char *kinds;     /* as ",crash,deadlock," */
    const char *signature; /* its first digits */
    const char *executable;
    json_t *nodes; /* an object whose keys are in lower case */
    int64_t since_ms;
    int64_t until_ms;
    /* Up to when jobs without an end have run; 0 if they may be long dead. */
    int64_t live_ms;
    size_t limit;
    /* The cursor: two numbers whose meaning is the list's own. */
    int64_t after[2];
    bool has_cursor;
    bool with_totals; /* the asker may see what retention has added up */
};

/* Reads the arguments that history.h lists. Returns 0, or -1 with an err that
 * begins with the name of the wrong one. Either way, clear the filter. */
int filter_read(struct filter *filter, const json_t *arguments,
                struct error *err);

void filter_clear(struct filter *filter);

/* Whether a name, which need not be terminated, is among the nodes: as it is or
 * without its domain, in any letter case. */
bool filter_has_node(const struct filter *filter, const char *name,
                     size_t length);

/* NULL passes only if there is no filter on executables. */
bool filter_has_executable(const struct filter *filter, const char *path);

#endif
