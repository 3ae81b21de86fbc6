/* model.h - an agent that keeps the promises of wire.proto, and no more. */
#ifndef SIM_MODEL_H
#define SIM_MODEL_H

#include "daemon/detect/detector.h"
#include "tests/sim/script.h"

/* How long the real agent may take to get every rank under a tripwire. */
#define MODEL_MAX_AIM_MS 1500

struct model {
    uint64_t incarnation;
    uint64_t sequence;
    uint64_t progress;
    uint64_t watch;
    int64_t aim_ms;
    struct activity activity;
    int64_t moved_ms;
    int64_t computed_ms;
    int64_t wrote_ms;   /* or LONG_AGO */
    int64_t flowed_ms;  /* when its storage last answered */
    int64_t watched_ms; /* when the tripwires were, or will be, all armed */
    bool blocked;
};

/* What a report says. It is all plain data, so it can be delayed and copied. */
struct snapshot {
    struct model model;
    int64_t taken_ms;
    uint64_t round; /* 0 unless it is an answer */
    bool blurred;   /* the answer has no stack for the first rank */
};

/* A new incarnation. */
struct model model_start(struct dice *dice, int64_t now_ms);

void model_observe(struct model *model, const struct activity *activity,
                   int64_t now_ms);

bool model_has_ended(const struct model *model);

struct snapshot model_snapshot(struct model *model, uint64_t round,
                               int64_t now_ms);

/* Hands the snapshot of the given node to the detector, as a Report. */
void model_deliver(const struct snapshot *snapshot, const struct script *script,
                   int node, struct detector *detector, int64_t now_ms);

#endif
