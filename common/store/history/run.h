/* run.h - what the history's questions need of one job, from its digests. */
#ifndef COMMON_RUN_H
#define COMMON_RUN_H

#include <stdbool.h>

#include "common/store/history/lexicon.h"
#include "common/store/store.h"

/* For a number that the database lacks. */
#define RUN_UNKNOWN INT64_MIN

struct run_nodes {
    uint32_t *indexes; /* of their names */
    uint32_t count;
};

struct run_program {
    const struct lexicon_name *executable;
    const struct lexicon_name *mpi_library; /* or NULL */
};

struct run_incident {
    const struct run *run;
    int64_t id;
    int64_t began_ms; /* or RUN_UNKNOWN */
    int64_t detected_ms;
    int64_t stalled_ms;
    int64_t idle_percent;
    const struct lexicon_name *kind;
    const struct lexicon_name *signature; /* or NULL */
    struct run_program program;           /* NULLs where it is unknown */
    struct run_nodes culprits;
    bool guessed;
    bool lasting;
};

struct run {
    int64_t serial;
    int64_t uid;
    int64_t started_ms; /* 0 if it is not known */
    int64_t ended_ms;   /* or RUN_UNKNOWN */
    int64_t launch;     /* or RUN_UNKNOWN */
    const struct lexicon_name *cluster;
    const struct lexicon_name *user; /* or NULL */
    struct run_nodes nodes;
    struct run_program *programs;
    struct run_incident *incidents; /* by id */
    uint32_t incident_count;
    uint32_t program_count;
    bool watched; /* it had ranks */
    /* The programs are another run's, whose libraries say nothing of this. */
    bool borrows;
};

/* Sets *run to one for run_destroy(), or to NULL if there is no such job.
 * Returns 0, or -1 with *run NULL and the bare cause in err. */
int run_read(struct store *store, int64_t serial, struct lexicon *lexicon,
             struct run **run, struct error *err);

/* Accepts NULL. */
void run_destroy(struct run *run);

#endif
