/* bearer.h - brings the report of a job with an incident to one of its nodes,
 * whose agent writes it for the owner. Event-loop thread only. */
#ifndef DAEMON_BEARER_H
#define DAEMON_BEARER_H

#include <jansson.h>
#include <stdbool.h>

#include "wire.pb-c.h"

/* For a receipt, and for the delivery as a whole. */
#define BEARER_RECEIPT_MS 30000
#define BEARER_LIFE_MS 3600000

/* It must fit a worker's packet. */
#define BEARER_MAX_REPORT_BYTES (1 << 20)

struct bearer;

struct bearer_owner {
    /* Returns 0, or -1 if the node is not connected. */
    int (*send)(void *owner, const char *node, const ProtobufCMessage *message);
    /* When the node's present connection began, or -1 if it has none. */
    int64_t (*connected_ms)(void *owner, const char *node);
    void *owner;
};

struct bearer *bearer_create(const struct bearer_owner *owner);

/* Accepts NULL. */
void bearer_destroy(struct bearer *bearer);

/* Whether the report has an incident that is the job's, and not an agent's. */
bool bearer_is_news(const json_t *report);

/* Copies a whole report, which replaces any of that job that is on its way. */
void bearer_post(struct bearer *bearer, const json_t *report, int64_t now_ms);

void bearer_take_receipt(struct bearer *bearer, const char *node,
                         const Pb__OwnerReceipt *receipt);
void bearer_tick(struct bearer *bearer, int64_t now_ms);

#endif
