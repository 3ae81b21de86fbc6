/* autopsy.h - from all that is known of a process to how it ended, and where.
 */
#ifndef AGENT_AUTOPSY_H
#define AGENT_AUTOPSY_H

#include "agent/death/life.h"
#include "agent/watch/lens.h"

/* What the autopsies of one report share. */
struct theatre {
    struct worker *worker;
    pid_t witness;       /* a live process that sees the same files */
    int64_t lines_ms;    /* after then, debug information is left unread */
    int64_t deadline_ms; /* after then, stacks are */
};

struct autopsy {
    Pb__Death *death; /* without its id and age */
    int64_t at_ns;
    Pb__Group
        *stack; /* NULL for a rank that did not fail, or if it is unknown */
};

/* for_memory says that a SIGKILL was the kernel's. The result lies in arena. */
struct autopsy autopsy_perform(const struct theatre *theatre,
                               const struct life *life, bool for_memory,
                               struct arena *arena);

/* What it ran, as far as its mappings tell. */
Pb__Context *autopsy_context(const struct life *life, struct arena *arena);

#endif
