/* scribe.h - has a worker with the owner's rights write a job's report, off the
 * event loop and under a deadline. Event-loop thread only. It lasts as long as
 * the program. */
#ifndef AGENT_SCRIBE_H
#define AGENT_SCRIBE_H

#include "agent/service/tenancy.h"

struct scribe;

/* program is what workers run, and must outlive the scribe. */
struct scribe *scribe_create(const char *program, struct mailbox *mailbox,
                             struct uplink *uplink, struct tenancy *tenancy);

/* Sends the daemon an OwnerReceipt, now or later. */
void scribe_take(struct scribe *scribe, const Pb__OwnerReport *report);

#endif
