/* script.h - the ground truth: what a modelled job really does. */
#ifndef SIM_SCRIPT_H
#define SIM_SCRIPT_H

#include "common/config/config.h"
#include "tests/sim/dice.h"
#include "wire.pb-c.h"

#define SCRIPT_MAX_NODES 6
#define SCRIPT_MAX_PHASES 16

enum phase_kind {
    /* Healthy. */
    PHASE_ADVANCE,
    PHASE_STARTUP,   /* all wait in MPI_Init */
    PHASE_SERIAL,    /* one rank computes while the rest wait */
    PHASE_LULL,      /* all wait, and then go on */
    PHASE_WAVE,      /* all nodes wait but one, and which one keeps changing */
    PHASE_FILE_IO,   /* all wait while a data file is written */
    PHASE_SLOW_SYNC, /* one rank is in file I/O, and its storage answers */
    PHASE_SUSPEND,   /* all are stopped, in the middle of a lull */
    PHASE_DEBUGGER,  /* one rank is held, in the middle of a lull */
    PHASE_TEARDOWN,  /* node after node is killed */
    /* Hung. */
    PHASE_DEADLOCK,
    PHASE_MISMATCH,
    PHASE_STALL,
    PHASE_STOPPED_RANK,
    PHASE_LOST_NODE,
    PHASE_ENDLESS_LOOP,
    PHASE_POLLING,
    PHASE_IDLE,
    PHASE_IO_STALL,
    PHASE_LATE_MISMATCH, /* an endless loop, until it has been suspected */
    PHASE_KINDS,
};

struct phase {
    enum phase_kind kind;
    int64_t length_ms; /* unused in a hang, which lasts until it is found */
    int node;          /* whose first rank is the odd one out */
    int64_t turn_ms;   /* each node's, in a wave */
};

struct script {
    struct detect_config config;
    int node_count;
    int ranks_per_node;
    int agentless_node; /* or -1 */
    Pb__Rung rung;
    bool rough;            /* messages, agents and the daemon all misbehave */
    int64_t mirage_lag_ms; /* if not 0, the first node's links have just this */
    struct phase phases[SCRIPT_MAX_PHASES];
    int phase_count;
    int64_t blocked_threshold_ms; /* the most that learning may make them */
    int64_t quiet_threshold_ms;
};

struct rank_activity {
    Pb__State state;
    const char *call;
};

/* What one node's ranks are doing. */
struct activity {
    struct rank_activity first;
    struct rank_activity rest;
    bool advancing;
    bool working; /* on a thread of a rank that waits */
    bool writing;
    bool stalled; /* the first rank's storage does not answer */
    bool starting;
    Pb__Pause pause;
};

struct script script_invent(struct dice *dice);

bool script_is_hang(enum phase_kind kind);

/* elapsed_ms counts from the start of the phase. */
struct activity script_activity(const struct script *script,
                                const struct phase *phase, int node,
                                int64_t elapsed_ms);

#endif
