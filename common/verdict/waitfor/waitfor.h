/* waitfor.h - diagnosis from who waits for whom, where ranks have the probe.
 * Pure functions. */
#ifndef COMMON_WAITFOR_H
#define COMMON_WAITFOR_H

#include "common/verdict/finding.h"

/* Improves on what a rule has made of the stacks of a world that stands still,
 * if the graph knows better. confirmed is the evidence's. */
void waitfor_refine(const struct picture *picture, struct finding *finding,
                    bool confirmed);

/* As diagnose(), for a world in which some ranks go on. Returns a confirmed
 * incident if others have been blocked for held_ms in waits that none of those
 * could end, and sets *stuck to them. Otherwise returns NULL. held_ms must be
 * longer than the time between any two of the nodes' reports. */
json_t *waitfor_diagnose_part(const struct evidence *evidence, int64_t held_ms,
                              struct rankset *stuck);

#endif
