/* threads.h - the stacks of a dump's threads one by one, within bounds. */
#ifndef DAEMON_THREADS_H
#define DAEMON_THREADS_H

#include <jansson.h>
#include <stdbool.h>

#include "wire.pb-c.h"

/* Of one dump. Start it as {0}. */
struct threads_budget {
    size_t nodes;
    size_t bytes;
};

/* Whether one more node may be asked for its threads. */
bool threads_may_ask(struct threads_budget *budget);

/* Whether there is room for those of list. */
bool threads_may_keep(struct threads_budget *budget,
                      const Pb__ThreadList *list);

/* Appends them to array, as "each_thread" in report.schema.json. */
void threads_append(json_t *array, const char *node,
                    const Pb__ThreadList *list);

#endif
