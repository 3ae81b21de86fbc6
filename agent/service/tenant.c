#include "agent/service/tenant.h"

#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "agent/service/pattern.h"
#include "common/wire/codec.h"

struct tenant *tenant_create(const Pb__JobKey *job, int64_t now_ms)
{
    struct arena *arena = arena_create();
    struct tenant *tenant = arena_alloc(arena, 1, sizeof(*tenant));

    tenant->arena = arena;
    tenant->job = codec_copy(arena, &job->base);
    tenant->started_ms = tenant->left_ms = now_ms;
    return tenant;
}

void tenant_destroy(struct tenant *tenant)
{
    profile_destroy(tenant->profile);
    arena_destroy(tenant->arena);
}

static int64_t process_age_ms(uint64_t start_ticks)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return MAX(0, now.tv_sec * 1000 + now.tv_nsec / 1000000 -
                      (int64_t)start_ticks * 1000 / sysconf(_SC_CLK_TCK));
}

static bool raise_flag(bool *flag, bool value)
{
    bool raised = value && !*flag;

    *flag |= value;
    return raised;
}

bool tenant_take_presence(struct tenant *tenant,
                          const struct presence *presence, int64_t now_ms)
{
    bool promoted = raise_flag(&tenant->contained, presence->contained);
    bool news = promoted;

    news |= raise_flag(&tenant->opted_out, presence->opted_out);
    news |= raise_flag(&tenant->first_node, presence->first_node);
    if (presence->profile && (!tenant->profile || promoted)) {
        profile_destroy(tenant->profile);
        tenant->profile = profile_copy(presence->profile);
        news = true;
    }
    tenant->scheduler = presence->scheduler;
    tenant->started_ms =
        MIN(tenant->started_ms, now_ms - process_age_ms(presence->start_ticks));
    return news;
}

static char *either(char *first, char *second)
{
    return first ? first : second;
}

static const Pb__Hook *hook_of(const struct tenant *tenant)
{
    return tenant->prolog ? tenant->prolog : tenant->epilog;
}

/* output stays the hook's alone, as it is a pattern. */
static Pb__JobFacts merge_facts(const struct tenant *tenant,
                                const struct account *account)
{
    static const Pb__JobFacts none = PB__JOB_FACTS__INIT;
    const Pb__JobFacts *own = tenant->profile ? tenant->profile->facts : &none;
    Pb__JobFacts facts = hook_of(tenant) ? *hook_of(tenant)->facts : none;

    facts.job = tenant->job;
    facts.scheduler =
        either(facts.scheduler, (char *)scheduler_name(tenant->scheduler));
    facts.user = either(facts.user, account ? account->name : NULL);
    facts.directory = either(facts.directory, own->directory);
    facts.command = own->command;
    facts.first_node |= tenant->first_node;
    facts.opted_out |= tenant->opted_out ||
                       (tenant->epilog && tenant->epilog->facts->opted_out);
    /* These come from a scheduler's variables, which a job may only carry. */
    if (!facts.scheduler)
        return facts;
    facts.name = either(facts.name, own->name);
    facts.partition = either(facts.partition, own->partition);
    facts.array_job = either(facts.array_job, own->array_job);
    facts.array_task = either(facts.array_task, own->array_task);
    facts.node = either(facts.node, own->node);
    return facts;
}

Pb__JobStart tenant_start(const struct tenant *tenant,
                          const struct account *account, int64_t now_ms)
{
    Pb__JobFacts facts = merge_facts(tenant, account);
    Pb__JobStart start = PB__JOB_START__INIT;

    start.job = tenant->job;
    start.user = facts.user;
    /* Other nodes would name a launcher's daemon. */
    start.command = facts.first_node ? facts.command : NULL;
    start.directory = facts.directory;
    start.scheduler = facts.scheduler;
    start.name = facts.name;
    start.partition = facts.partition;
    start.has_vouched = start.has_opted_out = start.has_age_ms = true;
    start.vouched = tenant->contained || hook_of(tenant);
    start.opted_out = facts.opted_out;
    start.age_ms = now_ms - tenant->started_ms;
    return start;
}

struct tenancy_home tenant_home(const struct tenant *tenant,
                                const struct account *account,
                                struct arena *arena)
{
    const struct profile *profile = tenant->profile;
    Pb__JobFacts facts = merge_facts(tenant, account);
    struct tenancy_home home = {
        .output = pattern_expand(&facts, arena),
        .directory = facts.directory,
        .first_node = facts.first_node,
        .vouched = tenant->contained || hook_of(tenant),
        .credentials = profile ? profile->credentials : NULL,
    };

    if (!home.output && profile)
        home.output = profile->facts->output;
    if (!home.credentials && account && account->name)
        home.credentials = &account->credentials;
    return home;
}
