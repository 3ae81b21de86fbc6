/* detector.h - decides when one world hangs, and when it moves again.
 *
 * Facts and the time go in and actions come out: it reads no clock and does no
 * I/O. All times are of one monotonic clock. docs/detection.md has the rules.
 */
#ifndef DAEMON_DETECTOR_H
#define DAEMON_DETECTOR_H

#include <jansson.h>

#include "common/config/config.h"
#include "daemon/detect/rounds.h"
#include "daemon/detect/thresholds.h"

/* How often to call detector_tick(). */
#define DETECTOR_TICK_MS 100

struct detector;

struct hang {
    const json_t *diagnosis; /* from diagnose() */
    int64_t began_ms;
    int64_t stalled_ms; /* for how long there has been no progress */
};

/* Neither may call the detector, except to read it. */
struct detector_actions {
    rounds_ask_fn *ask; /* send a Round to a node */
    void (*change)(void *owner, Pb__Change change, const struct hang *hang,
                   int64_t now_ms);
    void *owner;
};

/* config must outlive the detector. Its rounds are numbered up from
 * round_base, which must be far from that of any earlier detector. */
struct detector *detector_create(const struct detect_config *config,
                                 const struct detector_actions *actions,
                                 uint64_t round_base);

/* Accepts NULL. */
void detector_destroy(struct detector *detector);

/* Diagnoses take these into account. They must outlive the detector. */
void detector_set_deaths(struct detector *detector,
                         const struct death_list *deaths);

/* Takes a report from the node of that name, and may resolve the incident. All
 * work that grows with the number of nodes is left to the tick. */
void detector_report(struct detector *detector, const char *name,
                     const Pb__Report *report, int64_t now_ms);

/* May ask nodes, and open or update the incident. Returns what it saw. */
struct survey detector_tick(struct detector *detector, int64_t now_ms);

/* Takes up an incident that an earlier daemon opened. Copies diagnosis. */
void detector_restore(struct detector *detector, const json_t *diagnosis,
                      int64_t began_ms, int64_t detected_ms);

/* From now on nothing opens, updates or resolves. */
void detector_freeze(struct detector *detector);

/* The open incident as of the latest report, or NULL. */
const struct hang *detector_hang(const struct detector *detector);

/* Whether there is one that would explain the job's end, as a straggler would
 * not. */
bool detector_has_cause(const struct detector *detector);

/* Resolves one that would not, so that a failure can have its own. */
void detector_make_way(struct detector *detector, int64_t now_ms);

/* Whether the open incident is about all ranks, and not about an agent. */
bool detector_suspects_hang(const struct detector *detector);

/* Whether it waits for the node to answer a round. */
bool detector_awaits(const struct detector *detector, const struct node *node);

/* The longest pauses that the world came back from, which raise its
 * thresholds. The caller may set those that an earlier daemon saw. */
struct pause_lengths *detector_longest_pauses(struct detector *detector);

struct roster *detector_roster(struct detector *detector);

#endif
