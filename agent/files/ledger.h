/* ledger.h - the life of each file that a world writes, from what its
 * descriptors and directories show. No file system is asked. Times are on the
 * wall clock, as files' times are.
 *
 * A look is ledger_begin(), then what was seen, then ledger_end(). */
#ifndef AGENT_FILES_LEDGER_H
#define AGENT_FILES_LEDGER_H

#include "agent/files/holders.h"
#include "worker.pb-c.h"

struct ledger;

/* size is the world's, which began at since_ms. hints must outlive it. */
struct ledger *ledger_create(const struct hints *hints, uint32_t size,
                             int64_t since_ms);
void ledger_destroy(struct ledger *ledger);

void ledger_begin(struct ledger *ledger, uint32_t local_size, int64_t now_ms);

void ledger_event(struct ledger *ledger, const Pb__FileEvent *event);

/* What a query about a path found. holding is NULL if none was open on it. */
void ledger_answer(struct ledger *ledger, const char *path,
                   const struct holding *holding, const Pb__FileAnswer *answer);

/* lives says whether a process that held a file at the last look still runs. */
void ledger_end(struct ledger *ledger, const struct holdings *holdings,
                bool (*lives)(pid_t pid));

/* The world has made progress at some time after this. */
void ledger_note_progress(struct ledger *ledger, int64_t after_ms);

/* When data last moved, or 0. */
int64_t ledger_moved_ms(const struct ledger *ledger);

/* Whether a checkpoint has been opened, and nobody is known to hold it. */
bool ledger_seeks_holder(const struct ledger *ledger);

/* Whether a file was written at this look or the one before. */
bool ledger_is_stirred(const struct ledger *ledger);

/* The paths of partial files, up to max. Sets *count. */
char **ledger_partial(const struct ledger *ledger, size_t max, size_t *count,
                      struct arena *arena);

/* Adds the sets that have changed. With all, also those that are partial. */
void ledger_report(struct ledger *ledger, bool all, Pb__Files *files,
                   struct arena *arena);

#endif
