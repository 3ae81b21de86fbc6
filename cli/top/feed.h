/* feed.h - asks the daemon again and again, on a thread of its own, so that a
 * daemon that does not answer holds up no key. */
#ifndef CLI_TOP_FEED_H
#define CLI_TOP_FEED_H

#include <jansson.h>

#include "common/config/config.h"

/* A question is the arguments of a query. With an "id" its answer is {"report",
 * "activity"}, or JSON null if there is no such job; without, the job_list. */

/* Asks once. The caller owns the answer. Fails as caller_ask() does. */
json_t *feed_ask(const struct config *config, const json_t *question,
                 int timeout_ms, struct error *err);

struct feed;

/* Takes over config, also on failure. Returns NULL on failure. */
struct feed *feed_create(struct config *config, const json_t *question,
                         struct error *err);

/* Does not wait: the thread frees all once its query has ended. */
void feed_destroy(struct feed *feed);

/* Copies question. No answer to an earlier one is given after this. */
void feed_turn_to(struct feed *feed, const json_t *question);

/* Returns whether there is news. *answer is then the caller's, or is NULL with
 * the reason in err. */
bool feed_take(struct feed *feed, json_t **answer, struct error *err);

#endif
