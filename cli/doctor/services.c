/* services.c - the key, and what this node's agent and the daemon say of
 * themselves. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/caller.h"
#include "cli/doctor/places.h"
#include "cli/doctor/webhooks.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/wire/keyfile.h"

#define NODES_BYTES 200
#define RESTART_AGENT "As root, 'systemctl restart jobpulse-agent'."
#define DAEMON_LOG "On the daemon's host, see 'journalctl -u jobpulsed'."
#define COPY_KEY                                                               \
    "Copy the key from the daemon's host with 'scp -p', then 'systemctl "      \
    "reload jobpulse-agent'."

/* An answer, or why there is none. */
struct reply {
    json_t *value;
    int cause;
    struct error err;
};

static struct reply ask(const struct visit *visit, const char *verb)
{
    struct reply reply;

    reply.value = caller_ask(visit->services, verb, json_object(),
                             VISIT_ANSWER_MS, &reply.err);
    reply.cause = errno;
    return reply;
}

static bool says(const struct reply *reply, const char *words)
{
    return !reply->value && strstr(reply->err.text, words);
}

static bool is_from_older_release(const struct reply *reply)
{
    return says(reply, "does not know");
}

/* Else the agent got an answer from, or about, the daemon. */
static bool blames_agent(const struct reply *reply)
{
    return says(reply, "jobpulse-agent");
}

static void check_unreadable_key(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0 && (status.st_mode & (S_IRWXO | S_IWGRP)))
        chart_fail(CHECK_KEY, "As root, 'chmod 640' it.",
                   "others have access to %s", path);
    else
        chart_skip(CHECK_KEY, "%s is closed to you, as it should be", path);
}

static void check_key(const struct visit *visit, const struct reply *agent,
                      const struct reply *daemon)
{
    const char *path = visit->services->key_file;
    char fingerprint[KEYFILE_FINGERPRINT_SIZE];
    struct keyfile key;
    struct error err;

    chart_await(CHECK_KEY, path);
    if (!places_may_exist(path))
        chart_fail(CHECK_KEY,
                   "Copy it from the daemon's host with 'scp -p', or make it "
                   "there with 'jobpulse key create'.",
                   "there is no %s", path);
    else if (access(path, R_OK) < 0)
        check_unreadable_key(path);
    else if (keyfile_read(path, &key, &err) < 0)
        chart_fail(CHECK_KEY,
                   "Let root own the key and its directory, with modes 640 and "
                   "755. If it is damaged, copy it from another node.",
                   "%s", err.text);
    else if (agent->value && !field_is(agent->value, "key",
                                       keyfile_fingerprint(&key, fingerprint)))
        chart_warn(CHECK_KEY,
                   "Give all hosts the same key, and 'systemctl reload' "
                   "jobpulsed and each jobpulse-agent.",
                   "%s has changed since the agent read it", path);
    else if (says(daemon, "same cluster key"))
        chart_fail(CHECK_KEY, COPY_KEY, "%s is not the daemon's key", path);
    else
        chart_ok(CHECK_KEY, "%s is private%s", path,
                 agent->value && daemon->value ? ", and the daemon's" : "");
    explicit_bzero(&key, sizeof(key));
}

static void explain_silent_agent(const struct visit *visit,
                                 const struct reply *agent)
{
    const char *mend = RESTART_AGENT;

    if (agent->cause == ENOENT)
        mend = "As root, 'systemctl start jobpulse-agent'. If it does not stay "
               "up, 'journalctl -u jobpulse-agent' says why.";
    else if (agent->cause == EACCES)
        mend = arena_printf(
            visit->arena, "As root, 'chmod 666 %s', and 755 for its directory.",
            visit->services->agent.socket);
    chart_fail(CHECK_AGENT, mend, "%s", agent->err.text);
}

static void check_agent(const struct visit *visit, const struct reply *agent)
{
    const char *version = field_raw(agent->value, "version");

    if (blames_agent(agent))
        explain_silent_agent(visit, agent);
    else if (!text_equal(version, JOBPULSE_VERSION))
        chart_warn(CHECK_AGENT, RESTART_AGENT,
                   "it runs %s, but jobpulse is " JOBPULSE_VERSION,
                   version ? version : "an earlier release");
    else if (!field_flag(agent->value, "tripwires"))
        chart_warn(
            CHECK_AGENT,
            "Leave agent.perf_events on, and mend what 'jobpulse doctor' "
            "shows root about the kernel. Or add the probe's TaskProlog.",
            "it has no tripwires, so hangs are only suspected");
    else
        chart_ok(CHECK_AGENT, "%s answers, and has tripwires", version);
}

static const char *mend_link(const struct reply *daemon)
{
    if (says(daemon, "same cluster key"))
        return COPY_KEY;
    if (says(daemon, strerror(ECONNREFUSED)))
        return "On the daemon's host, 'systemctl start jobpulsed'; if it does "
               "not stay up, 'journalctl -u jobpulsed' says why. If it runs, "
               "compare daemon.listen with that address.";
    if (says(daemon, "no connection") || says(daemon, "still connecting"))
        return "See that this node knows that name, and that no firewall "
               "closes "
               "the port. The address is in the key file, or daemon.address.";
    return DAEMON_LOG " If it is stuck, 'systemctl restart jobpulsed'.";
}

static void check_daemon(const struct reply *agent, const struct reply *daemon)
{
    const char *version = field_raw(daemon->value, "version");
    const char *address = field_raw(agent->value, "daemon");

    if (blames_agent(agent))
        chart_skip(CHECK_DAEMON, "it is reached through the agent");
    else if (says(daemon, "gave no answer"))
        chart_fail(CHECK_DAEMON, mend_link(daemon),
                   "it is connected, but gave no answer in %d s",
                   VISIT_ANSWER_MS / 1000);
    else if (!daemon->value && !is_from_older_release(daemon))
        chart_fail(CHECK_DAEMON, mend_link(daemon), "%s", daemon->err.text);
    else if (!text_equal(version, JOBPULSE_VERSION))
        chart_warn(
            CHECK_DAEMON,
            "Install one release on all hosts, and restart the services.",
            "it runs %s, but jobpulse is " JOBPULSE_VERSION,
            version ? version : "an earlier release");
    else
        chart_ok(CHECK_DAEMON, "%s answers%s%s", version, address ? " at " : "",
                 address ? address : "");
}

static void ask_about_database(const struct visit *visit, const json_t *health)
{
    const char *mend = DAEMON_LOG " Its disk may be full or stuck, or another "
                                  "program may hold the database's lock.";
    struct reply reply = ask(visit, "health.database");
    const char *path = field_raw(reply.value, "path");
    const json_t *room = json_object_get(reply.value, "free_bytes");

    if (!reply.value)
        chart_fail(CHECK_DATABASE, mend, "the daemon cannot write to it: %s",
                   blames_agent(&reply) ? "it does not answer"
                                        : reply.err.text);
    else if (json_is_integer(room) &&
             json_integer_value(room) < PLACES_LEAST_FREE_BYTES)
        chart_fail(
            CHECK_DATABASE,
            "Make room on the daemon's host, and lower retention.max_size.",
            "the file system of %s is full", path);
    else if (field_count(health, "lost_reports") > 0)
        chart_warn(CHECK_DATABASE, DAEMON_LOG,
                   "it works now, but %u reports were lost since the daemon's "
                   "start",
                   field_count(health, "lost_reports"));
    else
        chart_ok(CHECK_DATABASE, "the daemon can write to %s", path);
    json_decref(reply.value);
}

static void check_database(const struct visit *visit, const json_t *health)
{
    if (!places_examine_database(visit))
        return;
    if (health)
        ask_about_database(visit, health);
    else
        chart_skip(CHECK_DATABASE, "the daemon has not answered");
}

static void check_nodes(struct arena *arena, const json_t *health)
{
    if (!health)
        chart_skip(CHECK_NODES, "the daemon has not answered");
    else if (json_array_size(json_object_get(health, "silent_nodes")) == 0)
        chart_ok(CHECK_NODES, "none has fallen silent");
    else
        chart_warn(
            CHECK_NODES,
            "Unless they are meant to be down, run 'jobpulse doctor' there.",
            "silent: %s",
            field_nodes(arena, health, "silent_nodes", NODES_BYTES));
}

/* The packages install the services everywhere; these show that they are used.
 */
static bool are_set_up(const struct config *config)
{
    const char *const signs[] = {config->agent.socket, config->key_file,
                                 config->daemon.database};

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        chart_await(CHECK_KEY, signs[i]);
        if (places_may_exist(signs[i]))
            return true;
    }
    return false;
}

static void skip_all(const struct visit *visit)
{
    const char *reason =
        visit->services
            ? arena_printf(
                  visit->arena,
                  "not set up, as there is no %s; run does not need them",
                  visit->services->key_file)
            : "the settings must be right first";

    for (enum check each = CHECK_KEY; each < CHECK_COUNT; each++)
        chart_skip(each, "%s", reason);
    if (visit->run->webhook_count > 0)
        webhooks_examine_files(visit, visit->run);
}

void services_examine(void *owner)
{
    const struct visit *visit = owner;
    struct reply agent, daemon;

    if (!visit->services || !are_set_up(visit->services)) {
        skip_all(visit);
        return;
    }
    chart_skip(CHECK_KEY, "an earlier check did not finish");
    chart_branch(hooks_examine, owner);
    chart_await(CHECK_AGENT, visit->services->agent.socket);
    agent = ask(visit, "health.agent");
    check_agent(visit, &agent);
    daemon = blames_agent(&agent) ? agent : ask(visit, "health");
    check_daemon(&agent, &daemon);
    check_nodes(visit->arena, daemon.value);
    check_key(visit, &agent, &daemon);
    places_examine_spool(visit);
    check_database(visit, daemon.value);
    if (daemon.value)
        webhooks_examine(visit, daemon.value);
    else if (geteuid() == 0 &&
             places_may_exist(visit->services->daemon.database))
        webhooks_examine_files(visit, visit->services);
    else
        chart_skip(CHECK_WEBHOOKS, "the daemon has not answered");
    json_decref(agent.value);
    json_decref(daemon.value);
}
