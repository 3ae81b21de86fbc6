/* courier.h - empties one endpoint's outbox, a message at a time. Event-loop
 * thread only. */
#ifndef DAEMON_COURIER_H
#define DAEMON_COURIER_H

#include "daemon/alerts/http.h"
#include "daemon/recorder.h"

#define COURIER_FIRST_PAUSE_MS 1000
#define COURIER_MAX_PAUSE_MS 60000

struct courier;

struct courier *courier_create(const char *name, struct event_base *base,
                               struct http *http, struct recorder *recorder);

/* Call once neither http nor recorder can call back. */
void courier_destroy(struct courier *courier);

const char *courier_name(const struct courier *courier);

/* How many deliveries in a row have failed. */
unsigned courier_failures(const struct courier *courier);

/* NULL while it has none, and then it sends nothing. */
const struct endpoint *courier_endpoint(const struct courier *courier);

/* Takes over endpoint, which may be NULL. */
void courier_set_endpoint(struct courier *courier, struct endpoint *endpoint);

/* There may be new messages. */
void courier_wake(struct courier *courier);

/* Cuts a pause short, unless the endpoint has asked for it. */
void courier_hurry(struct courier *courier);

/* Whether the outbox was empty when it last looked, and nothing woke it since.
 */
bool courier_is_idle(const struct courier *courier);

/* A sentence about what is undelivered, or NULL. The caller frees it. */
char *courier_arrears(const struct courier *courier);

/* Why its latest attempt failed, or NULL if that was delivered. */
const char *courier_trouble(const struct courier *courier);

/* The pause after that many failures in a row, given any random number. */
int64_t courier_pause_ms(unsigned failures, uint32_t random);

#endif
