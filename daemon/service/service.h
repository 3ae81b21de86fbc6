/* service.h - the daemon of a cluster: many agents, many jobs, one database.
 * Event-loop thread only. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include "daemon/job/jobs.h"
#include "daemon/recorder.h"
#include "daemon/service/peers.h"
#include "daemon/service/upkeep.h"

/* What the service's parts share. */
struct service {
    struct event_base *base;
    struct config *config; /* a reload changes it in place */
    struct peers *peers;
    struct jobs *jobs;
    /* Each of these four has a connection of its own to the database. */
    struct recorder *recorder; /* writes */
    struct recorder *fetcher;  /* reads, for short questions */
    struct recorder *searcher; /* reads, for questions that take long */
    struct store *reader;      /* looks up a job by its key, on the loop */
    struct admins *admins;
    struct alerts *alerts;
    struct stacks *stacks;
    struct upkeep upkeep;
    struct leases *leases;
    struct metrics *metrics;
    struct actions *actions;
    struct bearer *bearer;
    struct quota *quota;
    struct receipts *receipts;
    struct web *web;
    int64_t last_incident_id;
};

/* Brings the file of the job's owner up to date, if there is to be one. */
void service_tell_owner(struct service *service, struct job *job);

/* Runs until SIGTERM. Returns 0, or -1 if it cannot start. */
int service_run(struct config *config, struct error *err);

#endif
