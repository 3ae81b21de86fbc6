#include "agent/agent.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "agent/death/coroner.h"
#include "agent/death/deaths.h"
#include "agent/discover/scanner.h"
#include "agent/sample/sampler.h"
#include "agent/sample/tripwire.h"
#include "agent/watcher.h"
#include "common/base/clock.h"
#include "common/wire/channel.h"

enum {
    MAX_WORLDS = 256,
    LEAVE_TIMEOUT_MS = 700,
};

struct watch {
    struct watcher *watcher;
    struct watch *next;
};

struct agent {
    struct event_base *base;
    struct mailbox *mailbox;
    struct channel *daemon; /* NULL once it has hung up */
    struct world_setup setup;
    Pb__JobKey job;
    struct watch *watches;
    size_t watch_count;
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

static void send_message(struct agent *agent, const ProtobufCMessage *message)
{
    struct error err;

    if (agent->daemon && channel_send(agent->daemon, message, &err) < 0)
        log_info("%s", err.text);
}

static struct watcher *find_watcher(const struct agent *agent,
                                    const Pb__JobKey *job, const char *world)
{
    for (struct watch *watch = agent->watches; watch; watch = watch->next) {
        if (watcher_is_of(watch->watcher, job, world))
            return watch->watcher;
    }
    return NULL;
}

static void on_report(void *agent, const Pb__Report *report)
{
    send_message(agent, &report->base);
}

static void start_watching(struct agent *agent,
                           const struct sighting *sighting);

static void on_watcher_done(void *owner, struct watcher *watcher)
{
    struct agent *agent = owner;
    struct watch *watch;

    LL_SEARCH_SCALAR(agent->watches, watch, watcher, watcher);
    LL_DELETE(agent->watches, watch);
    free(watch);
    agent->watch_count--;
    /* Its world's first ranks may have died before the next ones started. */
    if (watcher_unread(watcher))
        start_watching(agent, watcher_unread(watcher));
    watcher_destroy(watcher);
}

static void start_watching(struct agent *agent, const struct sighting *sighting)
{
    struct watcher_owner owner = {agent->mailbox, on_report, on_watcher_done,
                                  agent};
    struct watcher *watcher = NULL;
    struct watch *watch;

    errno = EAGAIN;
    if (agent->watch_count < MAX_WORLDS)
        watcher = watcher_start(&agent->setup, sighting, &owner);
    if (!watcher) {
        log_info("cannot watch world %s beside %zu others: %s", sighting->world,
                 agent->watch_count, strerror(errno));
        return;
    }
    watch = xcalloc(1, sizeof(*watch));
    watch->watcher = watcher;
    LL_PREPEND(agent->watches, watch);
    agent->watch_count++;
    if (agent->leaving)
        watcher_leave(watcher);
}

static void on_census(void *owner, const struct census_result *result)
{
    struct agent *agent = owner;

    for (size_t i = 0; i < result->world_count && !agent->leaving; i++) {
        const struct sighting *sighting = &result->worlds[i];
        struct watcher *watcher =
            find_watcher(agent, &sighting->job, sighting->world);

        coroner_enroll(agent->setup.coroner, sighting);
        if (watcher)
            watcher_update(watcher, sighting);
        else
            start_watching(agent, sighting);
    }
    if (result->lone_launcher) {
        Pb__NoRanks message = PB__NO_RANKS__INIT;

        message.job = &agent->job;
        message.launcher = result->lone_launcher;
        send_message(agent, &message.base);
    }
}

static void on_message(void *agent, const ProtobufCMessage *message)
{
    const Pb__Round *round = MESSAGE_AS(message, Round, round);
    struct watcher *watcher =
        round ? find_watcher(agent, round->job, round->world) : NULL;

    if (watcher)
        watcher_ask(watcher, round->number);
}

static void on_close(void *owner, const char *reason)
{
    struct agent *agent = owner;

    if (reason)
        log_warning("lost the daemon: %s", reason);
    channel_destroy(agent->daemon);
    agent->daemon = NULL;
    event_base_loopbreak(agent->base);
}

static void on_terminate(evutil_socket_t number, short events, void *base)
{
    (void)number;
    (void)events;
    event_base_loopbreak(base);
}

static void await_watchers(struct agent *agent, int timeout_ms)
{
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000L};
    int64_t deadline_ms = clock_now_ms() + timeout_ms;

    event_base_loopexit(agent->base, &timeout);
    while (clock_now_ms() < deadline_ms &&
           (agent->watches ||
            (agent->daemon && channel_unsent_bytes(agent->daemon) > 0)))
        event_base_loop(agent->base, EVLOOP_ONCE);
}

/* Lets the watchers send their last reports. */
static void leave(struct agent *agent)
{
    /* A world that has only just been found may have crashed already. */
    event_base_loop(agent->base, EVLOOP_NONBLOCK);
    agent->leaving = true;
    for (struct watch *watch = agent->watches; watch; watch = watch->next)
        watcher_leave(watch->watcher);
    await_watchers(agent, LEAVE_TIMEOUT_MS);
    if (coroner_saw_failure(agent->setup.coroner))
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
    struct coroner *coroner = agent->setup.coroner;
    struct scanner *scanner =
        scanner_start(census_create(options->tree, &agent->job),
                      agent->setup.config->agent.interval_ms / 2, &owner);
    struct event *terminate;

    if (!scanner)
        return error_set(err, "starting: %s", strerror(errno));
    terminate =
        xcheck(evsignal_new(agent->base, SIGTERM, on_terminate, agent->base));
    event_add(terminate, NULL);
    coroner_listen(coroner, on_lead, scanner);
    if (options->ready_fd >= 0)
        close(options->ready_fd);
    event_base_dispatch(agent->base);
    coroner_listen(coroner, NULL, NULL);
    scanner_stop(scanner);
    leave(agent);
    event_free(terminate);
    return 0;
}

int agent_run(const struct config *config, const struct agent_options *options,
              struct error *err)
{
    /* Static, for the sake of watchers that are left behind. */
    static struct agent agent;
    struct channel_options link = {PB__ROLE__AGENT, PB__ROLE__DAEMON,
                                   config->node,    on_message,
                                   on_close,        &agent};
    struct coroner_options followed = {options->tree,
                                       config->agent.perf_events};
    int rc;

    agent.setup = (struct world_setup){config, find_means(&config->agent),
                                       "/proc/self/exe", NULL};
    pb__job_key__init(&agent.job);
    agent.job.id = options->job_id;
    agent.job.uid = getuid();
    agent.base = event_base_new();
    agent.mailbox = agent.base ? mailbox_create(agent.base) : NULL;
    if (agent.mailbox)
        agent.setup.coroner = coroner_start(&followed);
    if (!agent.setup.coroner)
        return error_set(err, "starting: %s", strerror(errno));
    agent.daemon = channel_create_on(agent.base, options->daemon_fd, &link);
    rc = serve(&agent, options, err);
    coroner_stop(agent.setup.coroner);
    return rc;
}
