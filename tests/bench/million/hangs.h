/* hangs.h - the answers of all nodes of a large world that hangs. */
#ifndef TESTS_HANGS_H
#define TESTS_HANGS_H

#include "tests/unit/common/scene.h"

#define HANGS_RANKS_PER_NODE 128

/* Adds the nodes to scene. Returns what a diagnosis must hold, as an object
 * that the caller owns, or NULL if layout or name is not known. */
json_t *hangs_stage(struct scene *scene, const char *layout, const char *name,
                    uint32_t node_count);

#endif
