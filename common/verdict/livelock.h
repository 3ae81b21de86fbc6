/* livelock.h - the incident of a world whose calls return while its steps
 * stand still. A pure function. */
#ifndef COMMON_LIVELOCK_H
#define COMMON_LIVELOCK_H

#include "common/verdict/diagnose.h"

struct stuck_step {
    int64_t step;
    int64_t still_ms;
    int64_t longest_ms; /* of the steps that ended */
};

/* As diagnose(). NULL if an answer says that the steps are done. */
json_t *livelock_diagnose(const struct evidence *evidence,
                          const struct stuck_step *stuck);

#endif
