/* tale.h - the diaries of a node's ranks, told as one. Pure functions. */
#ifndef AGENT_TALE_H
#define AGENT_TALE_H

#include "agent/steps/diary.h"
#include "common/base/arena.h"
#include "wire.pb-c.h"

struct teller {
    uint32_t rank;
    bool gone;
    const struct diary *diary;
};

/* All of the message but its advances and still_ms, in arena. */
Pb__Steps *tale_tell(const struct teller *tellers, size_t count,
                     struct arena *arena);

#endif
