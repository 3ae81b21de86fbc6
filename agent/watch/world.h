/* world.h - watches the local ranks of one world, and reports facts on them.
 * One thread at a time. */
#ifndef AGENT_WORLD_H
#define AGENT_WORLD_H

#include "agent/discover/sighting.h"
#include "agent/watch/lens.h"
#include "common/config/config.h"

struct coroner;
struct world;

/* What all worlds on a node share. It must outlive them. */
struct world_setup {
    const struct config *config;
    struct means means;
    const char *worker_program;
    struct coroner *coroner;
    bool attaches; /* to launchers, through PMIx */
};

/* Copies sighting. */
struct world *world_create(const struct world_setup *setup,
                           const struct sighting *sighting);

void world_destroy(struct world *world);

/* Copies sighting, which lists all of the world's processes that live. */
void world_update(struct world *world, const struct sighting *sighting);

/* The work of one interval, which takes some time. */
Pb__Report *world_sample(struct world *world, struct arena *arena);

/* Looks at every rank, and adds their stacks. */
Pb__Report *world_answer(struct world *world, const Pb__Round *round,
                         struct arena *arena);

/* A quick last report, before the agent exits. */
Pb__Report *world_leave(struct world *world, struct arena *arena);

#endif
