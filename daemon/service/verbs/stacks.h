/* stacks.h - the verb that dumps a running job's stacks, and its rationing: a
 * job has one dump at a time with a rest between, and all who ask meanwhile
 * share the next. */
#ifndef DAEMON_STACKS_H
#define DAEMON_STACKS_H

#include "daemon/service/queries.h"

struct stacks *stacks_create(struct service *service);

/* Fails the queries that wait, so it comes before the peers' end. */
void stacks_destroy(struct stacks *stacks);

/* For the job that lookup_job() finds. Answers as dump_result(). */
query_fn stacks_query;

/* Looks for answers among what agents send. */
void stacks_overhear(struct stacks *stacks, const char *node,
                     const ProtobufCMessage *message);

void stacks_tick(struct stacks *stacks, int64_t now_ms);

#endif
