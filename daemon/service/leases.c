#include "daemon/service/leases.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/base/alloc.h"

struct claim {
    int64_t renewed_ms;
    UT_hash_handle hh;
    char node[];
};

struct lease {
    struct job *job;
    struct claim *claims;
    Pb__JobEnd end;     /* without its key */
    int64_t changed_ms; /* when a claim last went */
    int64_t epilog_ms;
    int64_t held_until_ms;
    int64_t ended_ms; /* on the node that left last; 0 if none has */
    UT_hash_handle hh;
};

struct leases {
    struct leases_owner owner;
    struct lease *table;
};

struct leases *leases_create(const struct leases_owner *owner)
{
    struct leases *leases = xcalloc(1, sizeof(*leases));

    leases->owner = *owner;
    return leases;
}

static void free_lease(struct lease *lease)
{
    struct claim *claim = lease->claims;

    HASH_CLEAR(hh, lease->claims);
    while (claim) {
        struct claim *next = claim->hh.next;

        free(claim);
        claim = next;
    }
    free(lease);
}

void leases_destroy(struct leases *leases)
{
    struct lease *lease = leases ? leases->table : NULL;

    if (leases)
        HASH_CLEAR(hh, leases->table);
    while (lease) {
        struct lease *next = lease->hh.next;

        free_lease(lease);
        lease = next;
    }
    free(leases);
}

static struct lease *get(struct leases *leases, struct job *job, int64_t now_ms)
{
    struct lease *lease;

    HASH_FIND_PTR(leases->table, &job, lease);
    if (lease)
        return lease;
    lease = xcalloc(1, sizeof(*lease));
    lease->job = job;
    lease->changed_ms = now_ms;
    pb__job_end__init(&lease->end);
    HASH_ADD_PTR(leases->table, job, lease);
    return lease;
}

void leases_renew(struct leases *leases, struct job *job, const char *node,
                  int64_t now_ms)
{
    struct lease *lease = get(leases, job, now_ms);
    struct claim *claim;

    if (!node)
        return;
    HASH_FIND_STR(lease->claims, node, claim);
    if (!claim) {
        claim = xcalloc(1, sizeof(*claim) + strlen(node) + 1);
        memcpy(claim->node, node, strlen(node) + 1);
        HASH_ADD_STR(lease->claims, node, claim);
    }
    claim->renewed_ms = now_ms;
}

static void drop_claim(struct lease *lease, struct claim *claim, int64_t now_ms)
{
    HASH_DEL(lease->claims, claim);
    free(claim);
    lease->changed_ms = now_ms;
}

void leases_release(struct leases *leases, struct job *job, const char *node,
                    const Pb__JobEnd *end, int64_t now_ms)
{
    struct lease *lease = get(leases, job, now_ms);
    struct claim *claim;

    HASH_FIND_STR(lease->claims, node, claim);
    if (claim)
        drop_claim(lease, claim, now_ms);
    if (end->epilog && !lease->end.epilog)
        lease->epilog_ms = now_ms;
    if (end->age_ms > LEASE_SETTLE_MS)
        lease->held_until_ms = now_ms + LEASE_CATCH_UP_MS;
    lease->end.epilog |= end->epilog;
    lease->ended_ms = now_ms - (int64_t)(end->age_ms & UINT32_MAX);
    if (end->has_exit_code || end->has_signal) {
        lease->end.has_exit_code = end->has_exit_code;
        lease->end.exit_code = end->exit_code;
        lease->end.has_signal = end->has_signal;
        lease->end.signal = end->signal;
    }
}

bool leases_has(const struct leases *leases, const struct job *job)
{
    const struct lease *lease;

    HASH_FIND_PTR(leases->table, &job, lease);
    return lease != NULL;
}

static bool has_lapsed(const struct leases_owner *owner,
                       const struct claim *claim, int64_t now_ms)
{
    int64_t connected_ms;

    if (now_ms - claim->renewed_ms < LEASE_UNRENEWED_MS)
        return false;
    connected_ms = owner->connected_ms(owner->owner, claim->node);
    return connected_ms < 0 ? now_ms - claim->renewed_ms >= LEASE_UNREACHED_MS
                            : now_ms - connected_ms >= LEASE_UNRENEWED_MS;
}

static bool is_over(const struct leases_owner *owner, struct lease *lease,
                    int64_t now_ms)
{
    bool held = now_ms < lease->held_until_ms;

    for (const struct claim *claim = lease->claims; claim && !held;
         claim = claim->hh.next)
        held = !has_lapsed(owner, claim, now_ms);
    return (!held && now_ms - lease->changed_ms >= LEASE_SETTLE_MS) ||
           (lease->end.epilog && now_ms - lease->epilog_ms >= LEASE_EPILOG_MS);
}

void leases_tick(struct leases *leases, int64_t now_ms)
{
    struct lease *lease;
    struct lease *next;

    HASH_ITER (hh, leases->table, lease, next) {
        if (!is_over(&leases->owner, lease, now_ms))
            continue;
        HASH_DEL(leases->table, lease);
        lease->end.age_ms = lease->ended_ms ? now_ms - lease->ended_ms : 0;
        leases->owner.on_over(leases->owner.owner, lease->job, &lease->end);
        free_lease(lease);
    }
}
