/* scan.h - reads the runs and incidents that pass a filter, one at a time. What
 * a visitor is given lasts only for the call. */
#ifndef COMMON_SCAN_H
#define COMMON_SCAN_H

#include "common/store/history/filter.h"

struct scan_run {
    int64_t serial;
    int64_t uid;
    bool watched; /* it had ranks */
    /* Lists as in the table job_digests. */
    const char *nodes;
    const char *programs;
};

struct scan_incident {
    struct scan_run run;
    int64_t id;
    int64_t detected_ms;
    const char *kind;
    const char *signature;   /* or NULL */
    const char *executable;  /* or NULL */
    const char *mpi_library; /* or NULL */
    const char *culprits;    /* a list of nodes */
    bool guessed;
    bool open;
    double core_hours;
};

enum scan_runs {
    SCAN_POPULATION, /* in no order, and whatever their incidents */
    SCAN_MATCHES,    /* the latest start first */
};

/* A visitor returns false to stop. These return 0, or -1 if reading fails. */

int scan_runs(struct store *store, const struct filter *filter,
              enum scan_runs which,
              bool (*visit)(void *owner, const struct scan_run *run),
              void *owner, struct error *err);

/* The latest detection first. With from_cursor, those after the filter's
 * cursor, which holds a detected_ms and an id. */
int scan_incidents(struct store *store, const struct filter *filter,
                   bool from_cursor,
                   bool (*visit)(void *owner,
                                 const struct scan_incident *incident),
                   void *owner, struct error *err);

#endif
