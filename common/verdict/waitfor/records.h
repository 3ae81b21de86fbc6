/* records.h - what the probes of all nodes show, by rank and by communicator.
 * Its memory is the picture's. */
#ifndef COMMON_WAITFOR_RECORDS_H
#define COMMON_WAITFOR_RECORDS_H

#include "common/verdict/picture.h"

#define NO_RANK UINT32_MAX

enum posture {
    POSTURE_UNKNOWN, /* unseen, or without the probe */
    POSTURE_OPAQUE,  /* it waits, but not for anyone who can be named */
    POSTURE_ACTIVE,  /* outside MPI, or at work */
    POSTURE_STOPPED,
    POSTURE_GONE,
    POSTURE_FINALIZING,
    POSTURE_WAITING,
};

/* One of a rank's threads. Ranks that wait alike share it. */
struct strand {
    /* Maybe another node's, which differs only in ranks, recent and held_ms,
     * and falls on the same side of the premise's held_ms. A walk by rank then
     * stays in the processor's cache, however the ranks are placed. */
    const Pb__Wait *wait;
    const struct strand *next;
    Pb__Operation **recent;
    size_t recent_count;
    uint32_t lowest; /* the rank that recent is about */
    bool buffered;   /* recent has a buffered send */
};

struct communicator {
    uint64_t id;
    const char *name;
    struct rankset members; /* empty if they are not known */
    bool joins_groups;
    const Pb__Communicator **parts; /* each node's */
    size_t part_count;
};

/* What may be taken for granted about the ranks that wait. */
struct premise {
    /* Nothing: a rank that could go on in any way counts as active. Otherwise
     * the whole world is known to stand still. */
    bool strict;
    uint64_t held_ms; /* a shorter wait counts as none */
    bool confirmed;   /* no other thread will make a call */
};

struct records {
    const struct picture *picture;
    struct premise premise;
    uint32_t size;
    uint8_t *postures;
    bool *abridged; /* by rank: its node left communicators out */
    const struct strand **strands;      /* by rank */
    struct communicator *communicators; /* by id */
    size_t communicator_count;
    int64_t effort_left;
};

#define RANKS_FOREACH(set, rank)                                               \
    for (size_t rank##_range = 0; rank##_range < (set)->range_count;           \
         rank##_range++)                                                       \
        for (uint32_t(rank) = (set)->ranges[rank##_range].first;               \
             (rank) <= (set)->ranges[rank##_range].last; (rank)++)

#define STRANDS_FOREACH(records, rank, each)                                   \
    for (const struct strand *(each) = (records)->strands[rank]; (each);       \
         (each) = (each)->next)

/* NULL if no rank has the probe, or the world is too large. */
struct records *records_read(const struct picture *picture,
                             struct premise premise);

/* A few bytes of a report can stand for any amount of work, so all of it is
 * counted. Once this has returned false, the results are incomplete. */
bool records_afford(struct records *records, uint64_t steps);

/* Pays for a visit to each. Empty if text is malformed or goes past the world.
 * The caller clears the result. */
struct rankset records_ranks(struct records *records, const char *text);

/* NULL if it is not known. */
const struct communicator *records_communicator(const struct records *records,
                                                const Pb__Operation *operation);

/* The other end or the root of one of rank's operations, or NO_RANK. */
uint32_t records_peer(const struct records *records, uint32_t rank,
                      const Pb__Operation *operation);

bool records_takes_any_source(const Pb__Operation *operation);

/* A wait's needs, and then its pending requests. NULL past the last. */
const Pb__Operation *records_operation(const Pb__Wait *wait, size_t index);

#endif
