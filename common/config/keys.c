#include "common/config/keys.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/config/config.h"
#include "common/config/spelling.h"

#define FIELD(member) offsetof(struct config, member)

/* In the order of enum log_level. */
static const char *const log_levels[] = {"error", "warning", "info", "debug",
                                         NULL};

const char *const key_action_kinds[] = {
    "deadlock",         "collective_mismatch",
    "collective_stall", "rank_stuck",
    "rank_lost",        "io_stall",
    "network_stall",    NULL};

/* In the order of enum webhook_format. */
static const char *const formats[] = {"auto", "json", "slack", "alertmanager",
                                      NULL};
static const char *const certainties[] = {"suspected", "confirmed", NULL};

const char *const key_kinds[] = {"crash",
                                 "rank_lost",
                                 "io_stall",
                                 "network_stall",
                                 "node_lost",
                                 "rank_stuck",
                                 "deadlock",
                                 "collective_mismatch",
                                 "collective_stall",
                                 "job_idle",
                                 "checkpoint_incomplete",
                                 "livelock",
                                 "straggler",
                                 NULL};

const struct key keys[] = {
    {"cluster", KEY_TEXT, FIELD(cluster), .preset = "main",
     .help = "The cluster's name in reports."},
    {"node", KEY_TEXT, FIELD(node),
     .help = "This node's name in reports. By default the short host name."},
    {"key_file", KEY_TEXT, FIELD(key_file),
     .preset = "/etc/jobpulse/cluster.key",
     .help = "The key that a cluster's agents and daemon share."},
    {"log.level", KEY_CHOICE, FIELD(log_level), .preset = "warning",
     .choices = log_levels, .help = "How much jobpulse says about itself."},
    {"detect.blocked_after", KEY_DURATION, FIELD(detect.blocked_after_ms),
     .preset = "10s", .least = "100ms", .most = "30d",
     .help = "How long all ranks may be blocked in communication, stopped or "
             "gone."},
    {"detect.io_after", KEY_DURATION, FIELD(detect.io_after_ms),
     .preset = "60s", .least = "100ms", .most = "30d",
     .help = "How long a rank may be blocked in file I/O while no bytes move."},
    {"detect.quiet_after", KEY_DURATION, FIELD(detect.quiet_after_ms),
     .preset = "5m", .least = "100ms", .most = "30d",
     .help = "How long no call may return while ranks compute, sleep or poll."},
    {"detect.straggler_after", KEY_DURATION, FIELD(detect.straggler_after_ms),
     .preset = "5m", .least = "100ms", .most = "30d",
     .help = "How long the same ranks may hold up the rest."},
    {"detect.stale_after", KEY_DURATION, FIELD(detect.stale_after_ms),
     .preset = "5s", .least = "100ms", .most = "1h",
     .help = "An agent's report that is older than this proves nothing."},
    {"detect.node_lost_after", KEY_DURATION, FIELD(detect.node_lost_after_ms),
     .preset = "60s", .least = "1s", .most = "30d",
     .help = "How long the agent on a job's node may be silent."},
    {"detect.pause_factor", KEY_NUMBER, FIELD(detect.pause_factor),
     .preset = "2", .least = "0", .most = "100",
     .help = "Wait at least this many times the job's longest pause so far."},
    {"detect.startup_factor", KEY_NUMBER, FIELD(detect.startup_factor),
     .preset = "3", .least = "1", .most = "100",
     .help = "Wait this many times longer while a rank is in MPI_Init."},
    {"agent.interval", KEY_DURATION, FIELD(agent.interval_ms), .preset = "1s",
     .least = "10ms", .most = "10m",
     .help = "How often the agent looks at the ranks and reports."},
    {"agent.perf_events", KEY_BOOL, FIELD(agent.perf_events), .preset = "true",
     .help = "Use perf events to see progress and to take stacks."},
    {"agent.ptrace", KEY_BOOL, FIELD(agent.ptrace), .preset = "true",
     .help = "Without perf events, take a suspected hang's stacks by ptrace."},
    {"agent.py_spy", KEY_TEXT, FIELD(agent.py_spy), .preset = "py-spy",
     .help = "The program that reads Python frames: a path, a name on PATH, or "
             "off."},
    {"agent.socket", KEY_TEXT, FIELD(agent.socket),
     .preset = "/run/jobpulse/agent.sock",
     .help = "Where commands and hooks reach this node's agent."},
    {"agent.spool", KEY_TEXT, FIELD(agent.spool),
     .preset = "/var/lib/jobpulse-agent",
     .help = "A local directory for events that the daemon has yet to store."},
    {"daemon.address", KEY_TEXT, FIELD(daemon.address),
     .help = "HOST[:PORT] of the daemon. By default what the key file says."},
    {"daemon.listen", KEY_TEXT, FIELD(daemon.listen), .preset = "*:7471",
     .help = "HOST[:PORT] on which the daemon listens for agents."},
    {"daemon.database", KEY_TEXT, FIELD(daemon.database),
     .preset = "/var/lib/jobpulse/jobpulse.db",
     .help = "The daemon's database, on a local file system."},
    {"daemon.admins", KEY_LIST, FIELD(daemon.admins),
     .help = "Who sees every job, besides root: user names, uids and @groups."},
    {"web.listen", KEY_TEXT, FIELD(web.listen), .preset = "127.0.0.1:7472",
     .help = "HOST[:PORT] on which the daemon serves the dashboard and the "
             "API, or off."},
    {"web.url", KEY_URL, FIELD(web.url),
     .help = "The dashboard's address in links, if a proxy stands before it."},
    {"web.token_lifetime", KEY_DURATION, FIELD(web.token_lifetime_ms),
     .preset = "1h", .least = "1s", .most = "7d",
     .help = "How long a link from jobpulse web works."},
    {"action.command", KEY_COMMAND, FIELD(action.command),
     .help = "What to run on a hung job. Without it there are no actions."},
    {"action.grace", KEY_DURATION, FIELD(action.grace_ms), .preset = "5m",
     .least = "0s", .most = "30d",
     .help = "How long a confirmed hang must last before the action."},
    {"action.kinds", KEY_LIST, FIELD(action.kinds),
     .preset =
         "deadlock,collective_mismatch,collective_stall,rank_stuck,rank_lost",
     .choices = key_action_kinds,
     .help = "The kinds to act on. io_stall and network_stall may be added."},
    {"action.dry_run", KEY_BOOL, FIELD(action.dry_run), .preset = "false",
     .help = "Write the audit trail, but run nothing."},
    {"action.exclude_partitions", KEY_LIST, FIELD(action.exclude_partitions),
     .help = "Partitions whose jobs are left alone."},
    {"action.exclude_users", KEY_LIST, FIELD(action.exclude_users),
     .help = "Names or uids of users whose jobs are left alone."},
    {"action.timeout", KEY_DURATION, FIELD(action.timeout_ms), .preset = "60s",
     .least = "100ms", .most = "1h", .help = "How long the command may run."},
    {"action.max_per_hour", KEY_NUMBER, FIELD(action.max_per_hour),
     .preset = "10", .least = "1", .most = "10000",
     .help = "The most actions in any hour, over all jobs."},
    {"action.max_per_job", KEY_NUMBER, FIELD(action.max_per_job), .preset = "2",
     .least = "1", .most = "1000",
     .help = "The most actions on one job id, over all its attempts."},
    {KEY_WEBHOOK "url", KEY_URL, FIELD(webhooks[0].url),
     .help = "Where alerts are posted."},
    {KEY_WEBHOOK "url_file", KEY_TEXT, FIELD(webhooks[0].url_file),
     .help = "A private file that holds the URL, in place of url."},
    {KEY_WEBHOOK "format", KEY_CHOICE, FIELD(webhooks[0].format),
     .preset = "auto", .choices = formats,
     .help = "What is posted. auto goes by the URL."},
    {KEY_WEBHOOK "secret_file", KEY_TEXT, FIELD(webhooks[0].secret_file),
     .help = "A private file with the whsec_ secret that signs each request."},
    {KEY_WEBHOOK "ca_file", KEY_TEXT, FIELD(webhooks[0].ca_file),
     .help = "Certificates to trust for https, in place of the system's."},
    {KEY_WEBHOOK "timeout", KEY_DURATION, FIELD(webhooks[0].timeout_ms),
     .preset = "15s", .least = "100ms", .most = "30s",
     .help = "How long one attempt may take."},
    {KEY_WEBHOOK "kinds", KEY_LIST, FIELD(webhooks[0].kinds),
     .preset =
         "crash,rank_lost,io_stall,network_stall,node_lost,rank_stuck,deadlock,"
         "collective_mismatch,collective_stall,checkpoint_incomplete,livelock",
     .choices = key_kinds, .help = "The kinds of incident that alert."},
    {KEY_WEBHOOK "certainty", KEY_CHOICE, FIELD(webhooks[0].confirmed_only),
     .preset = "suspected", .choices = certainties,
     .help = "The least certainty that alerts."},
    {KEY_WEBHOOK "partitions", KEY_LIST, FIELD(webhooks[0].partitions),
     .preset = "*", .help = "Patterns for the partitions whose jobs alert."},
    {"report.file", KEY_BOOL, FIELD(report_file), .preset = "true",
     .help =
         "Write a cluster job's incidents beside its output, as its owner."},
    {"retention.max_age", KEY_DURATION, FIELD(retention.max_age_ms),
     .preset = "90d", .least = "1h", .most = "36500d",
     .help = "How long the daemon keeps a job after its end."},
    {"retention.max_size", KEY_SIZE, FIELD(retention.max_bytes),
     .preset = "1GiB", .least = "16MiB", .most = "1TiB",
     .help =
         "Past this size of its database, the daemon deletes the oldest jobs."},
    {"run.all_nodes", KEY_BOOL, FIELD(run_all_nodes), .preset = "true",
     .help = "In a Slurm allocation, jobpulse run watches all of its nodes."},
    {"pmix.attach", KEY_BOOL, FIELD(pmix_attach),
     .help = "Ask Open MPI 5 where a stalled job's ranks run. Unset: only in "
             "jobpulse run."},
    {"checkpoint.names", KEY_LIST, FIELD(checkpoint.names),
     .preset = "*restart*,*.rst,*chk*,*ckpt*,*checkpoint*,*.cpt,wrfrst_*",
     .help = "Names of checkpoint files and directories."},
    {"checkpoint.temporary_names", KEY_LIST, FIELD(checkpoint.temporary_names),
     .preset = "*.tmp*,*.temp,*.temp[!el]*,*_tmp,*.part,*.partial,tmp-"
               "checkpoint-*,*.orbax-checkpoint-tmp*,*_step*.cpt",
     .help = "Names that a checkpoint has until it is complete."},
    {"checkpoint.log_names", KEY_LIST, FIELD(checkpoint.log_names),
     .preset = "*.log,*.log.*,log,log.*,*[_-]log,*.out,*.err,slurm-*,rsl.*,*"
               "heartbeat*,*.lock,*.lck,*.pid",
     .help = "Names of files whose reading and writing is no progress."},
};

const size_t key_count = COUNT_OF(keys);

bool key_is_named(const struct key *key)
{
    return text_starts_with(key->name, KEY_WEBHOOK);
}

/* name as the table has it: with NAME for a web hook's own. Uses buffer. */
static const char *generic(const char *name, struct error *buffer)
{
    if (strncasecmp(name, KEY_WEBHOOKS, strlen(KEY_WEBHOOKS)) != 0)
        return name;
    error_set(buffer, KEY_WEBHOOKS "NAME%s",
              strchrnul(name + strlen(KEY_WEBHOOKS), '.'));
    return buffer->text;
}

const struct key *key_find(const char *name)
{
    struct error buffer;

    name = generic(name, &buffer);
    for (size_t i = 0; i < key_count; i++)
        if (strcasecmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

bool key_is_section(const char *name)
{
    struct error buffer;
    size_t length;

    name = generic(name, &buffer);
    length = strlen(name);
    for (size_t i = 0; i < key_count; i++)
        if (strncasecmp(keys[i].name, name, length) == 0 &&
            keys[i].name[length] == '.')
            return true;
    return false;
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? dot + 1 : name;
}

/* A key in the wrong section, or in none, is as near as one with a typo. */
static size_t key_distance(const struct key *key, const char *name)
{
    size_t whole = spelling_distance(name, key->name);
    size_t part = spelling_distance(last_part(name), last_part(key->name)) + 1;

    if (strcasestr(key->name, name))
        return 1;
    return whole < part ? whole : part;
}

const struct key *key_nearest(const char *name)
{
    const struct key *nearest = &keys[0];
    struct error buffer;

    name = generic(name, &buffer);
    for (size_t i = 1; i < key_count; i++)
        if (key_distance(&keys[i], name) < key_distance(nearest, name))
            nearest = &keys[i];
    return nearest;
}
