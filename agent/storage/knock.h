/* knock.h - the worker's side of a probe. It may block for ever. */
#ifndef AGENT_KNOCK_H
#define AGENT_KNOCK_H

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

/* proc is the /proc directory of the process whose view counts. NULL if that
 * view is closed to us. */
Pb__ProbeReply *knock(int proc, const Pb__ProbeRequest *request,
                      struct arena *arena, struct error *err);

/* What the file system of fd lacks. source is its mount's, or NULL. */
Pb__Shortage knock_shortage(int fd, const char *source);

#endif
