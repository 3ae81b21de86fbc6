/* tenant.h - what tenancy knows of one job. A hook's word counts before that of
 * the job's processes. */
#ifndef AGENT_TENANT_H
#define AGENT_TENANT_H

#include <uthash.h>

#include "agent/service/accounts.h"
#include "agent/service/tenancy.h"

struct tenant {
    struct arena *arena; /* holds the tenant itself */
    Pb__JobKey *job;
    const Pb__Hook *prolog;  /* NULL if none has run */
    const Pb__Hook *epilog;  /* likewise */
    struct profile *profile; /* of its first process; may be NULL */
    enum scheduler scheduler;
    bool contained;
    bool opted_out;
    bool first_node;
    bool present;    /* it has processes here */
    bool open;       /* the daemon has not been told that it has left */
    int64_t news_ms; /* since when a JobStart is owed; 0 if none is */
    int64_t started_ms;
    int64_t left_ms; /* when it was last here, unless it is present */
    UT_hash_handle hh;
};

/* Copies job. */
struct tenant *tenant_create(const Pb__JobKey *job, int64_t now_ms);
void tenant_destroy(struct tenant *tenant);

/* Returns whether there is something new for the daemon. */
bool tenant_take_presence(struct tenant *tenant,
                          const struct presence *presence, int64_t now_ms);

/* In both, account may be NULL, and the result points into the arguments. */
Pb__JobStart tenant_start(const struct tenant *tenant,
                          const struct account *account, int64_t now_ms);
struct tenancy_home tenant_home(const struct tenant *tenant,
                                const struct account *account,
                                struct arena *arena);

#endif
