/* leases.h - which nodes a job is on, and so when it is over.
 *
 * Agents renew their claims, so a restart of either side loses nothing. Time is
 * an argument. */
#ifndef DAEMON_LEASES_H
#define DAEMON_LEASES_H

#include <stdbool.h>

#include "wire.pb-c.h"

/* After the last node has left, or an epilog: last reports are on their way. */
#define LEASE_SETTLE_MS 3000
#define LEASE_EPILOG_MS 15000
/* After an end that comes late: other nodes may have yet to connect again. */
#define LEASE_CATCH_UP_MS 12000
/* For a node that is connected but no longer speaks of the job, and for one
 * that is not connected. */
#define LEASE_UNRENEWED_MS 75000
#define LEASE_UNREACHED_MS 3600000

struct leases;
struct job;

struct leases_owner {
    /* When the node's present connection began, or -1 if it has none. */
    int64_t (*connected_ms)(void *owner, const char *node);
    /* The job is forgotten here. end has what any node said of its outcome. */
    void (*on_over)(void *owner, struct job *job, const Pb__JobEnd *end);
    void *owner;
};

struct leases *leases_create(const struct leases_owner *owner);

/* Accepts NULL. */
void leases_destroy(struct leases *leases);

/* A NULL node says only that the job exists. */
void leases_renew(struct leases *leases, struct job *job, const char *node,
                  int64_t now_ms);
void leases_release(struct leases *leases, struct job *job, const char *node,
                    const Pb__JobEnd *end, int64_t now_ms);
bool leases_has(const struct leases *leases, const struct job *job);
void leases_tick(struct leases *leases, int64_t now_ms);

#endif
