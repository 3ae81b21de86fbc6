/* novelty.h - tells a call that works through memory from one that spins.
 *
 * A spinning thread's registers point at the same few pages for ever. Those of
 * a thread that packs, copies or reduces keep reaching new ones. */
#ifndef AGENT_NOVELTY_H
#define AGENT_NOVELTY_H

#include "agent/arch/arch.h"

/* One thread's pages during one call. */
struct novelty;

/* Pairs of start and end addresses of writable mappings, in rising order. */
struct regions {
    const uint64_t *bounds;
    size_t bound_count;
};

struct novelty *novelty_create(void);

/* Accepts NULL. */
void novelty_destroy(struct novelty *novelty);

void novelty_add_sample(struct novelty *novelty, const struct regions *regions,
                        const struct registers *registers);

/* Closes a burst of samples, unless they are too few. copied says that a stack
 * taken with the burst showed code that copies. */
void novelty_end_burst(struct novelty *novelty, bool copied);

/* Whether there have been enough samples to tell. Accepts NULL. */
bool novelty_is_known(const struct novelty *novelty);

/* Accepts NULL. */
bool novelty_shows_work(const struct novelty *novelty);

#endif
