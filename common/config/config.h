/* config.h - settings, from defaults, a YAML file and KEY=VALUE overrides. */
#ifndef COMMON_CONFIG_H
#define COMMON_CONFIG_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/log.h"

struct detect_config {
    int64_t blocked_after_ms;   /* 10s */
    int64_t io_after_ms;        /* 60s */
    int64_t quiet_after_ms;     /* 5m */
    int64_t straggler_after_ms; /* 5m */
    int64_t stale_after_ms;     /* 5s: an older report proves nothing */
    int64_t node_lost_after_ms; /* 60s */
    double pause_factor;        /* 2: times the longest pause so far */
    double startup_factor;      /* 3: while a rank is in MPI_Init */
};

struct agent_config {
    int64_t interval_ms; /* 1s */
    bool perf_events;    /* true */
    bool ptrace;         /* true */
    char *py_spy;
    char *socket;
    char *spool;
};

struct daemon_config {
    char *address; /* NULL to take it from the key file */
    char *listen;
    char *database;
    char *admins; /* with commas between them */
};

/* See site.h. */
struct web_config {
    char *listen;
    char *url; /* or NULL */
    int64_t token_lifetime_ms;
};

struct action_config {
    char *command; /* see template.h; NULL if actions are off */
    int64_t grace_ms;
    char *kinds;
    bool dry_run;
    char *exclude_partitions; /* either may be NULL */
    char *exclude_users;
    int64_t timeout_ms;
    double max_per_hour;
    double max_per_job;
};

struct retention_config {
    int64_t max_age_ms; /* 90d */
    int64_t max_bytes;  /* 1GiB */
};

/* Shell patterns, with a comma between them. */
struct checkpoint_config {
    char *names;
    char *temporary_names;
    char *log_names;
};

/* How long a run's daemon waits for the last reports from other nodes. */
#define CONFIG_OUTPOST_WAIT_MS 6000

#define CONFIG_MAX_WEBHOOKS 16

/* How long `jobpulse run` waits for its web hooks once the job has ended. */
#define CONFIG_WEBHOOK_WAIT_MS 5000

enum webhook_format {
    WEBHOOK_AUTO,
    WEBHOOK_JSON,
    WEBHOOK_SLACK,
    WEBHOOK_ALERTMANAGER,
};

/* The keys webhooks.NAME.*. It has either url or url_file. */
struct webhook_config {
    char name[33]; /* in lower case */
    char *url;     /* may hold a secret: never show it */
    char *url_file;
    enum webhook_format format;
    char *secret_file; /* or NULL */
    char *ca_file;     /* or NULL */
    int64_t timeout_ms;
    char *kinds;
    unsigned confirmed_only;
    char *partitions;
};

struct config {
    char *cluster; /* "main" */
    char *node;    /* the short host name */
    char *key_file;
    enum log_level log_level; /* warning */
    struct detect_config detect;
    struct agent_config agent;
    struct daemon_config daemon;
    struct web_config web;
    struct action_config action;
    bool report_file;
    struct retention_config retention;
    struct checkpoint_config checkpoint;
    struct webhook_config webhooks[CONFIG_MAX_WEBHOOKS];
    size_t webhook_count;
    bool run_all_nodes;
    bool pmix_attach; /* counts only if it is given */
    /* "KEY=VALUE" for each key that was given. As overrides they rebuild this
     * configuration in another process, without the file. */
    char **settings;
    size_t setting_count;
};

/* The defaults, then the file at path unless that is NULL, then each
 * "KEY=VALUE" of overrides. Returns NULL on failure. */
struct config *config_load(const char *path, char *const *overrides,
                           size_t override_count, struct error *err);

/* Whether the file or an override sets the key of that name. */
bool config_is_given(const struct config *config, const char *name);

/* Returns a file in memory, which exec closes, with the given keys that start
 * with prefix; or -1 with errno set. It takes settings to another process when
 * they may hold a secret, since anyone can read a process's arguments. */
int config_to_memory(const struct config *config, const char *prefix);

/* The services' file, /etc/jobpulse/jobpulse.yaml, or NULL if there is none. */
const char *config_service_file(void);

/* Accepts NULL. */
void config_destroy(struct config *config);

#endif
