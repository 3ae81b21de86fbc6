/* trail.h - a group's stack as people read it: outermost first, with the
 * application's frames, and then what the ranks do there. */
#ifndef COMMON_TRAIL_H
#define COMMON_TRAIL_H

#include <jansson.h>

#include "common/base/arena.h"
#include "common/rankset.h"

enum step_kind {
    STEP_FUNCTION,
    STEP_SITE, /* the place within the function before it */
    STEP_END,  /* the call or the state; every trail has one, last */
};

struct step {
    enum step_kind kind;
    const char *key; /* equal for the same step in another trail */
    const char *text;
    bool minor; /* a site that is shown only to tell branches apart */
};

struct trail {
    const json_t *group;
    struct rankset ranks;
    uint32_t count;
    bool unranked; /* count includes processes of unknown rank */
    bool culprit;
    struct rankset culprits; /* among its ranks */
    struct step *steps;
    size_t step_count;
};

/* group is a member of an incident's groups or threads, and must outlive the
 * result, which the arena owns. */
struct trail trail_read(struct arena *arena, const json_t *group,
                        const struct rankset *culprits);

/* Whether a thread's trail shows the application at more than a parked wait. */
bool trail_tells(const struct trail *trail);

#endif
