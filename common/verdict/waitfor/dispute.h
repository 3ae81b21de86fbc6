/* dispute.h - members that made different calls as the same collective. */
#ifndef COMMON_WAITFOR_DISPUTE_H
#define COMMON_WAITFOR_DISPUTE_H

#include "common/verdict/waitfor/records.h"

#define DISPUTE_MAX_VERSIONS 8

struct version {
    const char *call;
    uint32_t root; /* or NO_RANK */
    struct rankset ranks;
};

struct dispute {
    const struct communicator *communicator; /* NULL if there is no dispute */
    uint32_t sequence;
    bool calls_differ;                             /* otherwise only roots do */
    struct version versions[DISPUTE_MAX_VERSIONS]; /* the commonest first */
    size_t version_count;
    struct rankset dissenters; /* all but those of the first version */
    bool has_majority; /* the first is commonest, whatever the unknown did */
};

/* A call and its form for large counts are the same. */
bool dispute_same_call(const char *a, const char *b);

bool dispute_exists(struct records *records,
                    const struct communicator *communicator, uint32_t sequence);

/* The earliest on record, up to sequence. Its memory is the picture's. */
struct dispute dispute_find(struct records *records,
                            const struct communicator *communicator,
                            uint32_t sequence);

#endif
