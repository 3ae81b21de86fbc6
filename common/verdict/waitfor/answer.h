/* answer.h - what a wait-for graph says is wrong. The memory is the picture's,
 * and outlives the graph. */
#ifndef COMMON_WAITFOR_ANSWER_H
#define COMMON_WAITFOR_ANSWER_H

#include "common/verdict/waitfor/dispute.h"
#include "common/verdict/waitfor/messages.h"
#include "common/verdict/waitfor/web.h"

enum {
    ANSWER_MAX_HOPS = 16,
    ANSWER_MAX_GATHERINGS = 8,
};

enum shape {
    SHAPE_NONE,
    SHAPE_CYCLE,
    SHAPE_CHAIN,    /* it ends at ranks that wait for nobody */
    SHAPE_MISMATCH, /* see dispute */
    SHAPE_CROSSED,  /* a cycle of collectives alone */
    SHAPE_STALL,    /* all ranks are in one collective, and agree on it */
};

/* A rank that waits for the next. */
struct hop {
    uint32_t rank;
    const Pb__Operation *need;
    bool polls;
    uint32_t next;
};

/* A meeting, with its ranks. */
struct gathering {
    const struct meeting *meeting;
    struct rankset waiting;
    struct rankset missing;
};

struct answer {
    const struct records *records;
    enum shape shape;
    bool proved;          /* the shape, which is not to say who is at fault */
    bool polled;          /* a rank on the path only polls */
    bool by_message;      /* some rank waits for a send or a receive */
    bool complete;        /* it is known of every rank whom it waits for */
    struct rankset ranks; /* on the cycles, or at the ends of the chains */
    struct rankset stuck; /* no other rank could release them */
    struct rankset suspects; /* the minority of a mismatch or a crossing */
    struct hop hops[ANSWER_MAX_HOPS]; /* the start of a cycle; a chain's end */
    size_t hop_count;
    size_t cycle_length;
    struct gathering gatherings[ANSWER_MAX_GATHERINGS];
    size_t gathering_count;
    struct dispute dispute;
    struct near_miss near_miss;
};

/* What would stay stuck even if all ranks that are not in a wait went on. */
struct answer answer_knot(const struct web *web);

/* The same, of a web of its own that takes nothing for granted. */
struct answer answer_strict_knot(const struct picture *picture,
                                 int64_t held_ms);

/* The ranks of a posture that others wait for. */
struct answer answer_chain(const struct web *web, enum posture posture);

/* For a world whose ranks all wait in collectives that lack nobody. */
struct answer answer_stall(const struct web *web);

/* trail.c: adds one cycle through the knot of vertex. */
void answer_trace_cycle(struct answer *answer, const struct web *web,
                        uint32_t vertex);

/* trail.c: adds one chain that ends at rank. */
void answer_trace_chain(struct answer *answer, const struct web *web,
                        uint32_t rank);

/* trail.c: adds the meeting, unless it is there already or does not fit. */
void answer_add_gathering(struct answer *answer, const struct web *web,
                          const struct meeting *meeting);

#endif
