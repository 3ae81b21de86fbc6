#include "daemon/service/metrics.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/config/keys.h"
#include "common/procfs.h"
#include "common/report/field.h"
#include "daemon/alerts/alerts.h"
#include "daemon/job/headcount.h"
#include "daemon/job/world.h"

static const char *const certainties[] = {"suspected", "confirmed"};

struct metrics {
    int64_t started_wall_ms;
    uint64_t messages;
    size_t kind_count;
    uint64_t *opened; /* for each of key_kinds */
};

/* Open incidents of one of key_kinds. */
struct open {
    uint64_t counts[COUNT_OF(certainties)];
};

struct metrics *metrics_create(void)
{
    struct metrics *metrics = xcalloc(1, sizeof(*metrics));

    metrics->started_wall_ms = clock_wall_ms();
    while (key_kinds[metrics->kind_count])
        metrics->kind_count++;
    metrics->opened = xcalloc(metrics->kind_count, sizeof(*metrics->opened));
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    free(metrics->opened);
    free(metrics);
}

void metrics_count_message(struct metrics *metrics)
{
    metrics->messages++;
}

void metrics_count_incident(struct metrics *metrics, const json_t *incident)
{
    for (size_t i = 0; key_kinds[i]; i++)
        metrics->opened[i] += field_is(incident, "kind", key_kinds[i]);
}

static void count_world(void *owner, struct world *world)
{
    struct open *open = owner;
    const json_t *incident = world_incident(world);
    bool confirmed = field_is(incident, "certainty", certainties[true]);

    for (size_t i = 0; incident && key_kinds[i]; i++)
        open[i].counts[confirmed] += field_is(incident, "kind", key_kinds[i]);
}

static bool count_incidents(void *open, struct job *job)
{
    job_each_world(job, count_world, open);
    return true;
}

static void describe(FILE *out, const char *name, const char *type,
                     const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_one(FILE *out, const char *name, const char *type,
                      const char *help, double value)
{
    describe(out, name, type, help);
    fprintf(out, "%s %.15g\n", name, value);
}

static void write_labelled(FILE *out, const char *name, const char *label,
                           const char *text, uint64_t value)
{
    fprintf(out, "%s{%s=\"", name, label);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n')
            fputc('\\', out);
        fputc(*text == '\n' ? 'n' : *text, out);
    }
    fprintf(out, "\"} %.15g\n", (double)value);
}

static void write_states(FILE *out, const char *name, const char *help,
                         const uint64_t counts[CONDITION_COUNT])
{
    describe(out, name, "gauge", help);
    for (int i = 0; i < CONDITION_COUNT; i++)
        write_labelled(out, name, "state", standing_name(i), counts[i]);
}

static void write_incidents(FILE *out, const struct metrics *metrics,
                            const struct open *open)
{
    const char *name = "jobpulse_open_incidents";

    describe(out, name, "gauge", "Open incidents of running jobs.");
    for (size_t i = 0; key_kinds[i]; i++) {
        for (size_t c = 0; c < COUNT_OF(certainties); c++)
            fprintf(out, "%s{kind=\"%s\",certainty=\"%s\"} %.15g\n", name,
                    key_kinds[i], certainties[c], (double)open[i].counts[c]);
    }
    name = "jobpulse_incidents_total";
    describe(out, name, "counter",
             "Incidents, by the kind that they opened as.");
    for (size_t i = 0; key_kinds[i]; i++)
        write_labelled(out, name, "kind", key_kinds[i], metrics->opened[i]);
}

static void write_jobs(FILE *out, const struct service *service)
{
    struct open *open = xcalloc(service->metrics->kind_count, sizeof(*open));
    struct headcount headcount =
        headcount_take(service->jobs, clock_now_ms(), count_incidents, open);

    write_states(out, "jobpulse_jobs", "Running jobs.", headcount.jobs);
    write_states(out, "jobpulse_ranks",
                 "Ranks of running jobs, by the state of their job.",
                 headcount.ranks);
    write_one(out, "jobpulse_longest_hang_seconds", "gauge",
              "For how long the longest confirmed hang has lasted, or 0.",
              (double)headcount.longest_hang_ms / 1000);
    write_incidents(out, service->metrics, open);
    free(open);
}

static void write_webhooks(FILE *out, const struct alerts *alerts)
{
    const char *name = "jobpulse_webhook_failures";
    const struct courier *courier;

    describe(out, name, "gauge",
             "Deliveries to a web hook that have failed in a row.");
    for (size_t i = 0; (courier = alerts_courier(alerts, i)); i++)
        write_labelled(out, name, "webhook", courier_name(courier),
                       courier_failures(courier));
}

static void write_process(FILE *out, const struct metrics *metrics)
{
    struct proc_stat stat;
    char status[4096];

    write_one(out, "process_start_time_seconds", "gauge",
              "When the daemon started, in seconds since 1970.",
              (double)metrics->started_wall_ms / 1000);
    if (procfs_stat_of(getpid(), &stat) == 0)
        write_one(out, "process_cpu_seconds_total", "counter",
                  "The daemon's user and system time.",
                  (double)stat.cpu_ticks / (double)sysconf(_SC_CLK_TCK));
    if (procfs_read(AT_FDCWD, 0, "/proc/self/status", status, sizeof(status)) ==
        0)
        write_one(out, "process_resident_memory_bytes", "gauge",
                  "The daemon's resident memory.",
                  (double)procfs_field(status, "VmRSS:", 10) * 1024);
}

void metrics_write(FILE *out, const struct service *service)
{
    describe(out, "jobpulse_build_info", "gauge", "Always 1.");
    write_labelled(out, "jobpulse_build_info", "version", JOBPULSE_VERSION, 1);
    write_jobs(out, service);
    write_one(out, "jobpulse_agents", "gauge", "Agents that are connected.",
              (double)peers_count(service->peers));
    write_one(out, "jobpulse_agent_messages_total", "counter",
              "Messages from agents.", (double)service->metrics->messages);
    write_one(out, "jobpulse_store_backlog", "gauge",
              "Writes and queries that wait for the database.",
              (double)recorder_backlog(service->recorder));
    write_one(out, "jobpulse_store_losses_total", "counter",
              "Reports that could not be stored.",
              (double)recorder_losses(service->recorder));
    write_webhooks(out, service->alerts);
    write_process(out, service->metrics);
}
