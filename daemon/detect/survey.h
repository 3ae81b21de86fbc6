/* survey.h - a world at one moment: its fresh nodes, folded into one. */
#ifndef DAEMON_SURVEY_H
#define DAEMON_SURVEY_H

#include "daemon/detect/roster.h"

struct survey {
    /* The least over the nodes, but the most for io_ms. None reaches back past
     * a pause. */
    struct ages observed;
    /* What they are by now, if nothing has happened since the reports. These
     * may time a question, but never decide a verdict. */
    struct ages projected;
    unsigned states;
    uint64_t states_hash;
    int64_t oldest_ms; /* when the oldest report of a live node came */
    size_t live_nodes; /* fresh, and not ended */
    size_t stale_nodes;
    int64_t silence_ms; /* the longest of a stale node */
    bool blocked;       /* every rank of the world is provably blocked */
    bool paused;        /* time does not count now */
    bool sheltered;     /* that is only because of a declared phase */
    bool starting;
    bool proc; /* a live node is on rung PROC, or is unsampled */
    bool uses_mpi;
};

struct survey survey_take(struct roster *roster, int64_t now_ms);

#endif
