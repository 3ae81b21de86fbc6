/* scripts.h - the Python frames of a world's local ranks, for its dumps. */
#ifndef AGENT_SCRIPTS_H
#define AGENT_SCRIPTS_H

#include "agent/watch/roster.h"

struct scripts;

/* program is the setting agent.py_spy, and is copied. */
struct scripts *scripts_create(const char *program);

void scripts_destroy(struct scripts *scripts);

/* Reads the ranks that have just been seen to run Python, for about two seconds
 * at most. A rank that has not moved is not read again, so the next call gets
 * further. report has its counter of progress, and is told of any trouble. */
void scripts_read(struct scripts *scripts, struct worker *worker,
                  const struct roster *roster, int64_t fresh_ms,
                  Pb__Report *report, struct arena *arena);

/* Sets the script of a group that has thread's frames. It lasts until the next
 * scripts_read(). Accepts NULL for scripts. */
void scripts_attach(const struct scripts *scripts, const struct rank *rank,
                    const struct thread *thread, Pb__Group *group);

#endif
