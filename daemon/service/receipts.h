/* receipts.h - acknowledges a spooled event once all that follows from it is in
 * the store. Some of that, such as a job's end, follows only after a wait. */
#ifndef DAEMON_RECEIPTS_H
#define DAEMON_RECEIPTS_H

#include "daemon/service/service.h"

struct receipts *receipts_create(struct service *service);

/* After the recorder has been destroyed. Accepts NULL. */
void receipts_destroy(struct receipts *receipts);

void receipts_owe(struct receipts *receipts, const char *node, uint64_t number,
                  int64_t now_ms);
void receipts_tick(struct receipts *receipts, int64_t now_ms);

#endif
