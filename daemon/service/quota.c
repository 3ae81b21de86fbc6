#include "daemon/service/quota.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/base/log.h"
#include "daemon/job/jobkey.h"

struct account {
    size_t charges;
    UT_hash_handle hh;
    char node[];
};

struct charge {
    struct account *account;
    Pb__JobKey job;
    char *world; /* NULL for the job itself */
    char *name;
    UT_hash_handle hh;
};

struct quota {
    const struct jobs *jobs;
    struct account *accounts; /* a hash table by node; none is empty */
    struct charge *charges;   /* a hash table by name */
    int64_t review_ms;
    struct log_gate refusals;
};

struct quota *quota_create(const struct jobs *jobs)
{
    struct quota *quota = xcalloc(1, sizeof(*quota));

    quota->jobs = jobs;
    return quota;
}

/* Of a charge that is no longer in the table. */
static void lift(struct quota *quota, struct charge *charge)
{
    if (--charge->account->charges == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in it */
        HASH_DEL(quota->accounts, charge->account);
        free(charge->account);
    }
    free(charge->job.id);
    free(charge->world);
    free(charge->name);
    free(charge);
}

void quota_destroy(struct quota *quota)
{
    struct charge *charge = quota ? quota->charges : NULL;

    if (quota)
        HASH_CLEAR(hh, quota->charges);
    for (struct charge *next; charge; charge = next) {
        next = charge->hh.next;
        lift(quota, charge);
    }
    free(quota);
}

/* NULL if the node has used up its quota. */
static struct account *account_with_room(struct quota *quota, const char *node)
{
    struct account *account;

    HASH_FIND_STR(quota->accounts, node, account);
    if (account)
        return account->charges < QUOTA_PER_NODE ? account : NULL;
    account = xcalloc(1, sizeof(*account) + strlen(node) + 1);
    memcpy(account->node, node, strlen(node) + 1);
    HASH_ADD_STR(quota->accounts, node, account);
    return account;
}

/* Returns whether it is charged for, now or earlier. */
static bool charge_for(struct quota *quota, const char *node,
                       const Pb__JobKey *key, const char *world)
{
    char *name = xasprintf("%u %u %s%s%s", key->uid, key->attempt, key->id,
                           world ? "\n" : "", world ? world : "");
    struct account *account;
    struct charge *charge;

    HASH_FIND_STR(quota->charges, name, charge);
    account = charge ? NULL : account_with_room(quota, node);
    if (!account) {
        free(name);
        return charge != NULL;
    }
    account->charges++;
    charge = xcalloc(1, sizeof(*charge));
    *charge = (struct charge){.account = account,
                              .job = jobkey_copy(key),
                              .world = xstrdup(world),
                              .name = name};
    HASH_ADD_KEYPTR(hh, quota->charges, name, strlen(name), charge);
    return true;
}

bool quota_admits(struct quota *quota, const char *node, const Pb__JobKey *key,
                  const char *world)
{
    const struct job *job = jobs_find(quota->jobs, key);

    if (!job && jobs_count(quota->jobs) >= JOBS_MAX) {
        log_seldom(&quota->refusals, LOG_LEVEL_WARNING,
                   "not watching job %.64s on %s: %d jobs are running already",
                   key->id, node, JOBS_MAX);
        return false;
    }
    if ((job || charge_for(quota, node, key, NULL)) &&
        (!world || (job && job_has_world(job, world)) ||
         charge_for(quota, node, key, world)))
        return true;
    log_seldom(&quota->refusals, LOG_LEVEL_WARNING,
               "%s has brought %d jobs and worlds, and no more of its own are "
               "watched until some end; this one is of job %.64s, uid %u",
               node, QUOTA_PER_NODE, key->id, key->uid);
    return false;
}

void quota_tick(struct quota *quota, int64_t now_ms)
{
    struct charge *charge;
    struct charge *next;

    if (now_ms < quota->review_ms)
        return;
    quota->review_ms = now_ms + QUOTA_REVIEW_MS;
    HASH_ITER (hh, quota->charges, charge, next) {
        const struct job *job = jobs_find(quota->jobs, &charge->job);

        if (!job || (charge->world && !job_has_world(job, charge->world))) {
            HASH_DEL(quota->charges, charge);
            lift(quota, charge);
        }
    }
}
