/* reach.h - what the agents of one `jobpulse run` send, on whichever node, and
 * what its owner is told of the nodes that are out of reach. */
#ifndef DAEMON_REACH_H
#define DAEMON_REACH_H

#include "daemon/job/jobs.h"
#include "daemon/outposts.h"

/* Starts zeroed, but for the first three. Callers may use outposts. */
struct reach {
    struct jobs *jobs;
    void (*on_agent_left)(void *owner); /* after reach_end() */
    void *owner;

    struct outposts *outposts; /* NULL without a step */
    struct job *job;           /* NULL until it has started */
    char *notice;              /* told at notice_ms, if the job runs then */
    int64_t notice_ms;
    bool has_ranks;
    bool stood_down;
    bool ended;
};

/* Takes over fd, as outposts_create() does. */
void reach_add_step(struct reach *reach, struct event_base *base, int fd);

void reach_clear(struct reach *reach);

void reach_take(struct reach *reach, const char *node,
                const ProtobufCMessage *message);
void reach_tick(struct reach *reach, int64_t now_ms);

/* The client has given up watching, and has said so. */
void reach_give_up(struct reach *reach);

/* The command has ended, so the agents are to leave. */
void reach_end(struct reach *reach);

#endif
