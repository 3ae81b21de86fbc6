/* The census and the hooks only note what they learn. review() then sends what
 * is owed, and comes back soon while anything has to wait. */
#include "agent/service/tenancy.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "agent/service/tenant.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/wire/codec.h"
#include "common/wire/hookfile.h"

enum {
    RENEW_MS = 30000,
    SOON_MS = 50,
    NAME_WAIT_MS = 500,
    /* After a job has left, for its watchers' last reports. */
    DISMISS_MS = 3000,
    REPORTS_WAIT_MS = 5000,
    /* A job with no process ends after this, in case its epilog never runs. */
    VACANT_MS = 3600000,
    MAX_REMEMBERED = 4096,
    KEY_SIZE = SCHEDULER_ID_SIZE + 24,
};

struct tenancy {
    struct tenancy_owner owner;
    char *spool;
    struct accounts *accounts;
    struct tenant *tenants; /* oldest first */
    struct event *soon;
    struct log_gate failed_writes;
};

static char *key_of(const Pb__JobKey *job, char key[KEY_SIZE])
{
    snprintf(key, KEY_SIZE, "%u %u %s", job->uid, job->attempt, job->id);
    return key;
}

static struct tenant *find(const struct tenancy *tenancy, const Pb__JobKey *job)
{
    struct tenant *tenant;
    char key[KEY_SIZE];

    key_of(job, key);
    HASH_FIND_STR(tenancy->tenants, key, tenant);
    return tenant;
}

static struct tenant *get(struct tenancy *tenancy, const Pb__JobKey *job)
{
    struct tenant *tenant = find(tenancy, job);
    char text[KEY_SIZE];
    const char *key;

    if (tenant)
        return tenant;
    tenant = tenant_create(job, clock_now_ms());
    key = arena_strdup(tenant->arena, key_of(job, text));
    HASH_ADD_KEYPTR(hh, tenancy->tenants, key, strlen(key), tenant);
    return tenant;
}

static void owe_start(struct tenant *tenant)
{
    tenant->open = true;
    if (!tenant->news_ms)
        tenant->news_ms = clock_now_ms();
}

static void send_start(struct tenancy *tenancy, struct tenant *tenant)
{
    Pb__JobStart start =
        tenant_start(tenant, accounts_find(tenancy->accounts, tenant->job->uid),
                     clock_now_ms());

    /* Only a live message opens a job again that the daemon has closed. */
    if (!tenant->epilog)
        uplink_send(tenancy->owner.uplink, &start.base);
    if (tenant->news_ms)
        uplink_send_surely(tenancy->owner.uplink, &start.base);
    tenant->news_ms = 0;
}

/* Whether a job that the epilog has ended is yet to be told to the spool. */
static bool is_pending(const struct tenancy *tenancy, const Pb__Hook *epilog)
{
    for (struct tenant *each = tenancy->tenants; each; each = each->hh.next) {
        if (each->open && each->epilog &&
            each->epilog->wall_ms == epilog->wall_ms &&
            strcmp(each->job->id, epilog->facts->job->id) == 0)
            return true;
    }
    return false;
}

static void send_end(struct tenancy *tenancy, struct tenant *tenant)
{
    const Pb__Hook *epilog = tenant->epilog;
    Pb__JobEnd end = PB__JOB_END__INIT;

    end.job = tenant->job;
    end.has_age_ms = true;
    end.age_ms = clock_now_ms() - tenant->left_ms;
    if (epilog) {
        end.has_epilog = end.epilog = true;
        end.has_exit_code = epilog->has_exit_code;
        end.exit_code = epilog->exit_code;
        end.has_signal = epilog->has_signal;
        end.signal = epilog->signal;
    }
    uplink_send_surely(tenancy->owner.uplink, &end.base);
    if (tenant->prolog)
        hookfile_remove(tenancy->spool, tenant->prolog);
    tenant->open = false;
    if (epilog && !is_pending(tenancy, epilog))
        hookfile_remove(tenancy->spool, epilog);
}

static bool has_left(const struct tenant *tenant, int64_t now_ms)
{
    return tenant->epilog ||
           (!tenant->present &&
            (!tenant->prolog || now_ms - tenant->left_ms >= VACANT_MS));
}

/* Returns whether something still has to wait. */
static bool settle(struct tenancy *tenancy, struct tenant *tenant,
                   int64_t now_ms)
{
    const struct tenancy_owner *owner = &tenancy->owner;
    int64_t gone_ms = now_ms - tenant->left_ms;

    if (tenant->news_ms) {
        if (!accounts_find(tenancy->accounts, tenant->job->uid) &&
            now_ms - tenant->news_ms < NAME_WAIT_MS)
            return true;
        send_start(tenancy, tenant);
    }
    if (!has_left(tenant, now_ms))
        return false;
    if (gone_ms >= DISMISS_MS)
        owner->dismiss(owner->owner, tenant->job);
    if (gone_ms < REPORTS_WAIT_MS &&
        owner->is_watched(owner->owner, tenant->job))
        return true;
    send_end(tenancy, tenant);
    return false;
}

static void review(struct tenancy *tenancy)
{
    int64_t now_ms = clock_now_ms();
    struct tenant *tenant;
    struct tenant *next;
    bool waiting = false;

    HASH_ITER (hh, tenancy->tenants, tenant, next) {
        if (tenant->open) {
            waiting |= settle(tenancy, tenant, now_ms);
        } else if (!tenant->present &&
                   (now_ms - tenant->left_ms >= TENANCY_MEMORY_MS ||
                    HASH_COUNT(tenancy->tenants) > MAX_REMEMBERED)) {
            HASH_DEL(tenancy->tenants, tenant);
            tenant_destroy(tenant);
        }
    }
    if (waiting)
        event_add(tenancy->soon, &(struct timeval){0, SOON_MS * 1000L});
}

void tenancy_take_census(struct tenancy *tenancy,
                         const struct census_result *result)
{
    int64_t now_ms = clock_now_ms();

    for (struct tenant *each = tenancy->tenants; each; each = each->hh.next) {
        if (each->present && !each->epilog)
            each->left_ms = now_ms;
        each->present = false;
    }
    for (size_t i = 0; i < result->job_count; i++) {
        struct tenant *tenant = get(tenancy, &result->jobs[i].job);

        tenant->present = true;
        if (tenant->epilog)
            continue;
        if (tenant_take_presence(tenant, &result->jobs[i], now_ms) ||
            !tenant->open)
            owe_start(tenant);
    }
    review(tenancy);
}

/* On the monotonic clock. */
static int64_t time_of(const Pb__Hook *hook)
{
    return clock_now_ms() - MAX(0, clock_wall_ms() - MAX(0, hook->wall_ms));
}

/* Returns whether the prolog is that of a job that has not ended. */
static bool take_prolog(struct tenancy *tenancy, const Pb__Hook *hook)
{
    struct tenant *tenant = get(tenancy, hook->facts->job);

    if (tenant->epilog && hook->wall_ms <= tenant->epilog->wall_ms)
        return false;
    if (tenant->prolog && !tenant->epilog)
        return true;
    /* PBS and LSF run a job again under the same id, and count no attempts. */
    if (tenant->epilog)
        hookfile_remove(tenancy->spool, tenant->epilog);
    tenant->epilog = NULL;
    tenant->prolog = codec_copy(tenant->arena, &hook->base);
    tenant->started_ms = MIN(tenant->started_ms, time_of(hook));
    tenant->left_ms = clock_now_ms();
    owe_start(tenant);
    return true;
}

static void close_tenant(struct tenant *tenant, const Pb__Hook *hook)
{
    tenant->epilog = codec_copy(tenant->arena, &hook->base);
    tenant->left_ms = time_of(hook);
    tenant->started_ms = MIN(tenant->started_ms, tenant->left_ms);
    tenant->open = true;
    if (!tenant->prolog)
        owe_start(tenant);
}

/* After a requeue, Slurm's epilog already counts the attempt to come. So it
 * ends those that had begun by then; with none known, only a first is sure. */
static void take_epilog(struct tenancy *tenancy, const Pb__Hook *hook)
{
    const Pb__JobKey *job = hook->facts->job;

    if (job->attempt == 0 && !find(tenancy, job))
        close_tenant(get(tenancy, job), hook);
    for (struct tenant *each = tenancy->tenants; each; each = each->hh.next) {
        if (!each->epilog && each->job->uid == job->uid &&
            strcmp(each->job->id, job->id) == 0 &&
            each->job->attempt <= job->attempt &&
            (job->attempt == 0 || each->job->attempt < job->attempt ||
             each->started_ms <= time_of(hook)))
            close_tenant(each, hook);
    }
}

/* Returns whether the hook's file is needed to outlast a restart. */
static bool take(struct tenancy *tenancy, const Pb__Hook *hook)
{
    if (!hook->epilog)
        return take_prolog(tenancy, hook);
    take_epilog(tenancy, hook);
    return is_pending(tenancy, hook);
}

int tenancy_take_hook(struct tenancy *tenancy, uid_t caller,
                      const Pb__Hook *hook, struct error *err)
{
    struct error trouble;

    if (caller != 0)
        return error_set(err, "only root may run a scheduler's hook");
    if (!scheduler_is_id(hook->facts->job->id))
        return error_set(err, "the job's id is malformed");
    if (take(tenancy, hook) &&
        hookfile_write(tenancy->spool, hook, &trouble) < 0)
        log_seldom(&tenancy->failed_writes, LOG_LEVEL_WARNING, "%s",
                   trouble.text);
    review(tenancy);
    return 0;
}

static void read_hook_files(struct tenancy *tenancy)
{
    struct arena *arena = arena_create();
    size_t count;
    Pb__Hook **hooks = hookfile_read_all(tenancy->spool, &count, arena);

    for (size_t i = 0; i < count; i++) {
        if (!take(tenancy, hooks[i]))
            hookfile_remove(tenancy->spool, hooks[i]);
    }
    arena_destroy(arena);
}

void tenancy_announce(struct tenancy *tenancy)
{
    /* A hook leaves a file also for an agent that is slow to answer. */
    read_hook_files(tenancy);
    for (struct tenant *each = tenancy->tenants; each; each = each->hh.next) {
        if (each->open && !each->news_ms)
            send_start(tenancy, each);
    }
    review(tenancy);
}

static void on_soon(evutil_socket_t fd, short what, void *tenancy)
{
    (void)fd;
    (void)what;
    review(tenancy);
}

static void on_renew(evutil_socket_t fd, short what, void *tenancy)
{
    (void)fd;
    (void)what;
    tenancy_announce(tenancy);
}

struct tenancy *tenancy_create(const char *spool,
                               const struct tenancy_owner *owner)
{
    struct tenancy *tenancy = xcalloc(1, sizeof(*tenancy));
    struct event *renew =
        xcheck(event_new(owner->base, -1, EV_PERSIST, on_renew, tenancy));

    tenancy->owner = *owner;
    tenancy->spool = xstrdup(spool);
    tenancy->accounts = accounts_create(owner->mailbox);
    tenancy->soon = xcheck(evtimer_new(owner->base, on_soon, tenancy));
    evtimer_add(renew, &(struct timeval){.tv_sec = RENEW_MS / 1000});
    tenancy_announce(tenancy);
    return tenancy;
}

bool tenancy_is_closed(const struct tenancy *tenancy, const Pb__JobKey *job)
{
    const struct tenant *tenant = find(tenancy, job);

    return tenant && tenant->epilog;
}

bool tenancy_find_home(struct tenancy *tenancy, const Pb__JobKey *job,
                       struct tenancy_home *home, struct arena *arena)
{
    const struct tenant *tenant = find(tenancy, job);

    if (tenant)
        *home = tenant_home(tenant, accounts_find(tenancy->accounts, job->uid),
                            arena);
    return tenant != NULL;
}
