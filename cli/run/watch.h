/* watch.h - `run`'s dealings with its agent and its daemon. It prints what the
 * daemon says. If either is lost it says so once, and the job goes on. */
#ifndef CLI_RUN_WATCH_H
#define CLI_RUN_WATCH_H

#include <event2/event.h>
#include <jansson.h>

#include "cli/run/console.h"
#include "cli/run/launch.h"

struct watch;

struct watch_options {
    const char *job_id;
    char *const *argv;
    const struct config *config;
    struct console *console;
    /* After an open incident was printed. It lives until the call returns. */
    void (*on_incident)(void *owner, const json_t *incident);
    void *owner;
};

/* Takes over launch's agent, daemon, step and daemon_fd, and opens the job. */
struct watch *watch_create(struct event_base *base, const struct launch *launch,
                           const struct watch_options *options);

/* Kills whichever helper still runs. */
void watch_destroy(struct watch *watch);

/* The caller has reaped a child, which may be a helper. */
void watch_reaped(struct watch *watch, pid_t pid, int status);

/* The job can no longer be watched, for that reason. */
void watch_give_up(struct watch *watch, const char *reason);

/* The job is being ended on purpose, so what follows is no incident. */
void watch_expect_end(struct watch *watch);

/* Has the agents kill the ranks that are left, wherever those run. */
void watch_kill_ranks(struct watch *watch);

/* The steps that close a watch, in order. After each, the caller runs the event
 * loop until watch_is_settled(), or for as long as it cares to. */
void watch_stop_agent(struct watch *watch);
void watch_end_job(struct watch *watch, int wait_status);
void watch_stop_daemon(struct watch *watch);
void watch_stop_step(struct watch *watch);
bool watch_is_settled(const struct watch *watch);

/* The daemon's final report, or else our own. The caller owns it. */
json_t *watch_report(const struct watch *watch);

#endif
