/* world.h - one world of a job: its detector, and what that finds as JSON. */
#ifndef DAEMON_WORLD_H
#define DAEMON_WORLD_H

#include <jansson.h>

#include "common/config/config.h"
#include "daemon/detect/survey.h"
#include "wire.pb-c.h"

struct world;

struct world_actions {
    void (*ask)(void *owner, const char *world, const char *node,
                uint64_t number, bool gentle);
    /* incident is the same object from its opening to its resolution. The
     * owner gives it its id, and may keep a reference. */
    void (*change)(void *owner, Pb__Change change, json_t *incident);
    /* A text may come more than once. */
    void (*notice)(void *owner, const char *text);
    /* Adds elements to the report's "timeline". They stay the caller's. */
    void (*events)(void *owner, json_t *events);
    void *owner;
};

/* config must outlive the world. */
struct world *world_create(const char *name, const struct config *config,
                           const struct world_actions *actions, int64_t now_ms);

/* Accepts NULL. */
void world_destroy(struct world *world);

const char *world_name(const struct world *world);

/* The open hang, which the world owns, or NULL. */
const json_t *world_incident(const struct world *world);

struct survey world_survey(struct world *world, int64_t now_ms);

/* The latest tick's, which costs nothing. NULL if that was over two ticks ago,
 * or if a node has ended or paused since. */
const struct survey *world_recent_survey(const struct world *world,
                                         int64_t now_ms);

/* Returns whether the node is new to the world. */
bool world_report(struct world *world, const char *node,
                  const Pb__Report *report, int64_t now_ms);

/* Takes up a stored element of "worlds", and its open hang among incidents. */
void world_restore(struct world *world, const json_t *summary,
                   json_t *incidents, int64_t now_ms);

/* The node's agent has no rank of this world. */
void world_node_left(struct world *world, const char *node, int64_t now_ms);

/* Returns false once all nodes have ended, and no late report is likely. */
bool world_tick(struct world *world, int64_t now_ms);

/* From now on nothing opens, updates or resolves, but for a crash that came
 * before. */
void world_freeze(struct world *world);

/* Freezes the world, gives its last notice, and sets the total stalled_seconds
 * of an incident that is still open. */
void world_finish(struct world *world);

/* Whether a signal ended a rank, and the world did not go on without it. */
bool world_was_killed(const struct world *world);

/* An element of a report's "worlds". The caller owns it. */
json_t *world_summary(struct world *world);

/* For reading. */
struct detector *world_detector(const struct world *world);

#endif
