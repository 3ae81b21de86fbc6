/* session.h - the connection to a PMIx server, as a tool. One in a process. */
#ifndef AGENT_SESSION_H
#define AGENT_SESSION_H

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

/* Blocks for as long as the server is stopped. Returns 0 or -1. */
int session_open(const char *uri, struct error *err);

/* Adds the process table to reply, if the server gives one. If the world ends
 * meanwhile, it may never return. */
void session_read_table(const Pb__AttachRequest *request,
                        Pb__AttachReply *reply, struct arena *arena);

void session_close(void);

#endif
