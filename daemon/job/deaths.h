/* deaths.h - the deaths of one world's ranks, from all nodes, and which of them
 * the world has survived. It reads no clock. */
#ifndef DAEMON_DEATHS_H
#define DAEMON_DEATHS_H

#include "common/verdict/diagnose.h"
#include "common/verdict/toll.h"

/* Progress this long after a death, seen twice, shows that it was survived. A
 * launcher that ends the job because of it is quicker. */
#define DEATHS_GRACE_MS 3000

struct deaths;

struct deaths *deaths_create(void);

/* Accepts NULL. */
void deaths_destroy(struct deaths *deaths);

/* Reports may come twice or out of order. Returns whether it has a new death.
 */
bool deaths_report(struct deaths *deaths, const char *node,
                   const Pb__Report *report, int64_t now_ms);

/* Applies the progress that was reported since the last tick. Returns whether a
 * death has now been survived. */
bool deaths_tick(struct deaths *deaths);

/* It stays at one address. The caller may set its ended and deliberate. */
struct death_list *deaths_list(struct deaths *deaths);

/* For diagnose(), once the world has ended. Valid until the next report. */
struct evidence deaths_evidence(const struct deaths *deaths, uint32_t size,
                                struct arena *arena);

/* Returns true only the first time for each death of a rank. */
bool deaths_mark_told(struct deaths *deaths, uint32_t rank);

#endif
