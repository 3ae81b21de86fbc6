/* courier.h - brings the report of a job with an incident to one of its nodes,
 * whose agent writes it for the owner. Event-loop thread only. */
#ifndef DAEMON_COURIER_H
#define DAEMON_COURIER_H

#include <jansson.h>
#include <stdbool.h>

#include "wire.pb-c.h"

/* For a receipt, and for the delivery as a whole. */
#define COURIER_RECEIPT_MS 30000
#define COURIER_LIFE_MS 3600000

/* It must fit a worker's packet. */
#define COURIER_MAX_REPORT_BYTES (1 << 20)

struct courier;

struct courier_owner {
    /* Returns 0, or -1 if the node is not connected. */
    int (*send)(void *owner, const char *node, const ProtobufCMessage *message);
    /* When the node's present connection began, or -1 if it has none. */
    int64_t (*connected_ms)(void *owner, const char *node);
    void *owner;
};

struct courier *courier_create(const struct courier_owner *owner);

/* Accepts NULL. */
void courier_destroy(struct courier *courier);

/* Whether the report has an incident that is the job's, and not an agent's. */
bool courier_is_news(const json_t *report);

/* Copies a whole report, which replaces any of that job that is on its way. */
void courier_post(struct courier *courier, const json_t *report,
                  int64_t now_ms);

void courier_take_receipt(struct courier *courier, const char *node,
                          const Pb__OwnerReceipt *receipt);
void courier_tick(struct courier *courier, int64_t now_ms);

#endif
