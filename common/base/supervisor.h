/* supervisor.h - what a service owes its service manager: it says when it is
 * ready, proves that its event loop turns, reloads on SIGHUP and leaves the
 * loop on SIGTERM or SIGINT. It works without a manager too. */
#ifndef COMMON_SUPERVISOR_H
#define COMMON_SUPERVISOR_H

#include <event2/event.h>

#include "common/base/error.h"

/* Runs base until it is told to stop. reload returns 0, or -1 with nothing
 * changed. */
void supervisor_run(struct event_base *base,
                    int (*reload)(void *owner, struct error *err), void *owner);

#endif
