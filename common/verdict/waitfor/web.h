/* web.h - a world's wait-for graph.
 *
 * Its vertices are the ranks, then one for "any member" of each communicator,
 * and then the meetings. So no wait takes more edges than it has requests.
 *
 * A probe cannot see which of several requests are complete. A rank therefore
 * counts as stuck only if all that it may be waiting for is stuck. */
#ifndef COMMON_WAITFOR_WEB_H
#define COMMON_WAITFOR_WEB_H

#include "common/verdict/waitfor/meetings.h"

struct web {
    struct records *records;
    struct meetings meetings;
    struct graph graph; /* solved */
};

/* Returns false if there is no graph, or no complete one. End with web_clear()
 * either way. */
bool web_weave(struct web *web, const struct picture *picture,
               struct premise premise);
void web_clear(struct web *web);

/* NULL unless the vertex stands for one. */
const struct meeting *web_meeting(const struct web *web, uint32_t vertex);

#endif
