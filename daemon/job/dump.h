/* dump.h - one look at all stacks of a job, on demand. It only reads the job,
 * and keeps no pointer into it. Time is an argument. */
#ifndef DAEMON_DUMP_H
#define DAEMON_DUMP_H

#include "daemon/job/job.h"

#define DUMP_RESEND_MS 3000
#define DUMP_WAIT_MS 10000
/* Those with an incident come first. */
#define DUMP_MAX_WORLDS 16

struct dump;

typedef void dump_ask_fn(void *owner, const char *node, const Pb__Round *round);

/* With each_thread, the result also lists the threads one by one. */
struct dump *dump_begin(const struct job *job, bool each_thread,
                        int64_t now_ms);

/* Accepts NULL. */
void dump_destroy(struct dump *dump);

/* Keeps a report of the job if it has stacks, whoever asked for them. Returns
 * whether it was the last that was awaited. */
bool dump_take(struct dump *dump, const char *node, const Pb__Report *report);

/* Asks the nodes that are due. Returns whether there is no more to wait for. */
bool dump_pursue(struct dump *dump, const struct job *job, int64_t now_ms,
                 dump_ask_fn *ask, void *owner);

/* As "dump" in report.schema.json. The caller owns it. */
json_t *dump_result(const struct dump *dump);

#endif
