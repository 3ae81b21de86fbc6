/* meetings.h - the collectives that ranks wait in, and who has not come. */
#ifndef COMMON_WAITFOR_MEETINGS_H
#define COMMON_WAITFOR_MEETINGS_H

#include "common/verdict/waitfor/graph.h"
#include "common/verdict/waitfor/records.h"

/* Collective number sequence of a communicator. */
struct meeting {
    const struct communicator *communicator;
    uint32_t sequence;
    const char *call;
    bool synchronizes; /* nobody leaves before all have come */
    /* meetings_link() sets the rest. */
    bool awaits;   /* a member is known to hold it up */
    bool is_vague; /* one about which too little is known may do so */
    bool disputed; /* members made different calls of it */
};

struct meetings {
    struct meeting *list; /* by communicator, and then by sequence */
    size_t count;
    uint32_t first_vertex; /* which stands for the first of them */
};

/* Those of all ranks that wait. The memory is the picture's. */
struct meetings meetings_gather(struct records *records, uint32_t first_vertex);

/* NULL if no rank waits in that collective. */
struct meeting *meetings_find(const struct meetings *meetings,
                              const struct records *records,
                              const Pb__Operation *operation);

uint32_t meetings_vertex(const struct meetings *meetings,
                         const struct meeting *meeting);

/* Adds edges from each to the members that hold it up. Members that are missing
 * from an earlier one too are reached through that. */
void meetings_link(struct meetings *meetings, struct records *records,
                   struct graph *graph);

#endif
