/* actions.h - runs the site's command on hung jobs: gathers facts, asks the
 * policy, and writes the audit trail before it acts. Event-loop thread only. */
#ifndef DAEMON_ACTIONS_H
#define DAEMON_ACTIONS_H

#include "daemon/service/queries.h"

struct actions *actions_create(struct service *service);

/* Before the recorder is destroyed: gives running commands a moment to end. */
void actions_drain(struct actions *actions);

/* After the recorder has been destroyed. Accepts NULL. */
void actions_destroy(struct actions *actions);

void actions_tick(struct actions *actions, int64_t now_ms);

/* The verb "audit". */
void actions_answer_audit(struct query *query);

#endif
