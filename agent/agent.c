#include "agent/agent.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "agent/crew.h"
#include "agent/death/coroner.h"
#include "agent/death/deaths.h"
#include "agent/discover/members.h"
#include "agent/discover/scanner.h"
#include "agent/sample/sampler.h"
#include "agent/sample/tripwire.h"
#include "agent/service/desk.h"
#include "agent/service/scribe.h"
#include "agent/service/tenancy.h"
#include "agent/worker/program.h"
#include "common/base/clock.h"
#include "common/base/supervisor.h"
#include "common/base/text.h"
#include "common/config/program.h"

enum {
    LEAVE_TIMEOUT_MS = 700,
    /* By then the census has found every world that was there at the start. */
    FIRST_CENSUS_MS = 3000,
};

/* A world keeps the settings that it began with, so none is ever freed. */
struct setup {
    struct world_setup world;
    struct setup *next;
};

struct agent {
    struct event_base *base;
    struct mailbox *mailbox;
    struct uplink *uplink;
    struct desk *desk;       /* NULL unless it is a service */
    struct tenancy *tenancy; /* likewise */
    struct scribe *scribe;   /* likewise */
    struct setup *setups;    /* the one in force first */
    struct coroner *coroner;
    struct crew *crew;
    int64_t started_ms;
    Pb__JobKey job;
    char *user;             /* whose that job is, if a service has one */
    bool user_told;         /* on this connection */
    struct members members; /* none for a service */
    bool is_service;
    bool leaving;
};

static struct means find_means(const struct agent_config *config)
{
    struct means means = {.ptrace = config->ptrace};

    means.samples = config->perf_events && sampler_works();
    means.tripwires = means.samples && tripwire_works();
    if (config->perf_events && !means.tripwires)
        log_info("%s are not available: %s",
                 means.samples ? "hardware breakpoints" : "perf events",
                 strerror(errno));
    return means;
}

static void add_setup(struct agent *agent, const struct config *config)
{
    struct setup *setup = xcalloc(1, sizeof(*setup));
    bool attaches = config_is_given(config, "pmix.attach") ? config->pmix_attach
                                                           : !agent->is_service;

    setup->world =
        (struct world_setup){config, find_means(&config->agent),
                             worker_program(), agent->coroner, attaches};
    LL_PREPEND(agent->setups, setup);
    crew_configure(agent->crew, &setup->world);
}

static bool has_tripwires(void *owner)
{
    const struct agent *agent = owner;

    return agent->setups->world.means.tripwires;
}

/* The job of --job-id has no tenant to describe it. */
static void tell_user(struct agent *agent, const Pb__Report *report)
{
    Pb__JobStart start = PB__JOB_START__INIT;

    if (!agent->user || agent->user_told || report->ended ||
        !text_equal(report->job->id, agent->job.id))
        return;
    start.job = &agent->job;
    start.user = agent->user;
    uplink_send(agent->uplink, &start.base);
    agent->user_told = true;
}

static void on_report(void *owner, const Pb__Report *report, bool is_vital)
{
    struct agent *agent = owner;

    tell_user(agent, report);
    if (is_vital)
        uplink_send_surely(agent->uplink, &report->base);
    else
        uplink_send(agent->uplink, &report->base);
}

static void take_sighting(struct agent *agent, const struct sighting *sighting)
{
    if (!crew_update(agent->crew, sighting) &&
        !(agent->tenancy && tenancy_is_closed(agent->tenancy, &sighting->job)))
        crew_start(agent->crew, sighting);
}

static void on_census(void *owner, const struct census_result *result)
{
    struct agent *agent = owner;

    for (size_t i = 0; i < result->world_count && !agent->leaving; i++)
        take_sighting(agent, &result->worlds[i]);
    if (!agent->is_service)
        members_take(&agent->members, result);
    if (agent->tenancy)
        tenancy_take_census(agent->tenancy, result);
    if (result->lone_launcher) {
        Pb__NoRanks message = PB__NO_RANKS__INIT;

        message.job = &agent->job;
        message.launcher = result->lone_launcher;
        uplink_send(agent->uplink, &message.base);
    }
}

static void take_round(struct agent *agent, const Pb__Round *round)
{
    Pb__UnknownWorld unknown = PB__UNKNOWN_WORLD__INIT;

    if (crew_ask(agent->crew, round) || agent->leaving ||
        clock_now_ms() - agent->started_ms < FIRST_CENSUS_MS)
        return;
    unknown.job = round->job;
    unknown.world = round->world;
    uplink_send(agent->uplink, &unknown.base);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Round *round = MESSAGE_AS(message, Round, round);
    const Pb__Answer *answer = MESSAGE_AS(message, Answer, answer);
    const Pb__OwnerReport *report =
        MESSAGE_AS(message, OwnerReport, owner_report);
    struct agent *agent = owner;

    if (round)
        take_round(agent, round);
    if (MESSAGE_AS(message, JobKill, job_kill))
        members_kill(&agent->members);
    if (report && agent->scribe)
        scribe_take(agent->scribe, report);
    if (answer && agent->desk)
        desk_answer(agent->desk, answer);
}

static void on_uplink_state(void *owner, bool up)
{
    struct agent *agent = owner;

    agent->user_told = false;
    if (up && agent->tenancy)
        tenancy_announce(agent->tenancy);
    if (!up && agent->desk)
        desk_fail_queries(agent->desk);
    else if (!up)
        event_base_loopbreak(agent->base);
}

static int on_hook(void *owner, uid_t caller, const ProtobufCMessage *message,
                   struct error *err)
{
    const Pb__Hook *hook = MESSAGE_AS(message, Hook, hook);
    struct agent *agent = owner;

    return hook ? tenancy_take_hook(agent->tenancy, caller, hook, err)
                : error_set(err, "%s is not for an agent",
                            message->descriptor->short_name);
}

static bool is_watched(void *owner, const Pb__JobKey *job)
{
    return crew_has_job(((struct agent *)owner)->crew, job);
}

static void dismiss(void *owner, const Pb__JobKey *job)
{
    crew_dismiss(((struct agent *)owner)->crew, job);
}

static int reload(void *owner, struct error *err)
{
    struct agent *agent = owner;
    struct config *config = agent->desk ? program_load_config(err) : NULL;

    if (!agent->desk)
        return error_set(err, "only a service reloads");
    if (!config || uplink_configure(agent->uplink, config, err) < 0) {
        config_destroy(config);
        return -1;
    }
    add_setup(agent, config);
    return 0;
}

static void await_watchers(struct agent *agent, int timeout_ms)
{
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000L};
    int64_t deadline_ms = clock_now_ms() + timeout_ms;

    event_base_loopexit(agent->base, &timeout);
    while (clock_now_ms() < deadline_ms &&
           (!crew_is_empty(agent->crew) || !uplink_is_flushed(agent->uplink)))
        event_base_loop(agent->base, EVLOOP_ONCE);
}

/* Lets the watchers send their last reports. */
static void leave(struct agent *agent)
{
    /* A world that has only just been found may have crashed already. */
    event_base_loop(agent->base, EVLOOP_NONBLOCK);
    agent->leaving = true;
    crew_leave(agent->crew);
    await_watchers(agent, LEAVE_TIMEOUT_MS);
    if (coroner_saw_failure(agent->coroner))
        await_watchers(agent, DEATHS_TIMEOUT_MS);
}

static void on_lead(void *scanner, const struct lead *lead)
{
    scanner_prompt(scanner, lead);
}

static int serve(struct agent *agent, const struct agent_options *options,
                 struct error *err)
{
    struct scanner_owner owner = {agent->mailbox, on_census, agent};
    const struct config *config = agent->setups->world.config;
    struct census *census = census_create(
        options->tree, options->job_id ? &agent->job : NULL, config->node);
    struct scanner *scanner;

    if (options->slurm_job)
        census_follow_mark(census, options->slurm_job);
    scanner = scanner_start(census, config->agent.interval_ms / 2, &owner);
    if (!scanner)
        return error_set(err, "starting: %s", strerror(errno));
    coroner_listen(agent->coroner, on_lead, scanner);
    if (options->ready_fd >= 0)
        close(options->ready_fd);
    supervisor_run(agent->base, reload, agent);
    coroner_listen(agent->coroner, NULL, NULL);
    scanner_stop(scanner);
    leave(agent);
    return 0;
}

static int connect_agent(struct agent *agent, const struct config *config,
                         int daemon_fd, struct error *err)
{
    struct uplink_owner owner = {agent->base, agent->mailbox, on_message,
                                 on_uplink_state, agent};

    if (daemon_fd >= 0) {
        agent->uplink = uplink_create_on(daemon_fd, config, &owner);
        return 0;
    }
    agent->uplink = uplink_create(config, &owner, err);
    if (agent->uplink)
        agent->desk = desk_create(
            agent->base, config->agent.socket, agent->uplink,
            &(struct desk_owner){on_hook, has_tripwires, agent}, err);
    if (!agent->desk)
        return -1;
    agent->tenancy = tenancy_create(
        config->agent.spool,
        &(struct tenancy_owner){agent->base, agent->mailbox, agent->uplink,
                                is_watched, dismiss, agent});
    agent->scribe = scribe_create(worker_program(), agent->mailbox,
                                  agent->uplink, agent->tenancy);
    return 0;
}

/* NULL for a user without one. */
static char *own_name(void)
{
    const struct passwd *user = getpwuid(getuid());

    return user ? text_scrub(xstrdup(user->pw_name)) : NULL;
}

int agent_run(const struct config *config, const struct agent_options *options,
              struct error *err)
{
    /* Static, for the sake of watchers that are left behind. */
    static struct agent agent;
    struct coroner_options followed = {options->tree ? options->tree : -1,
                                       config->agent.perf_events};
    int rc;

    agent.started_ms = clock_now_ms();
    pb__job_key__init(&agent.job);
    agent.job.id = options->job_id;
    agent.job.uid = getuid();
    if (options->job_id && options->daemon_fd < 0)
        agent.user = own_name();
    agent.base = event_base_new();
    agent.mailbox = agent.base ? mailbox_create(agent.base) : NULL;
    if (agent.mailbox)
        agent.coroner = coroner_start(&followed);
    if (!agent.coroner)
        return error_set(err, "starting: %s", strerror(errno));
    agent.is_service = options->daemon_fd < 0;
    agent.crew =
        crew_create(&(struct crew_owner){agent.mailbox, on_report, &agent});
    add_setup(&agent, config);
    rc = connect_agent(&agent, config, options->daemon_fd, err);
    if (rc == 0)
        rc = serve(&agent, options, err);
    desk_destroy(agent.desk);
    coroner_stop(agent.coroner);
    return rc;
}
