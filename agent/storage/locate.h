/* locate.h - the worker's side of finding the file that a thread is blocked
 * on. It reads the process's memory and mappings, and asks no file system. */
#ifndef AGENT_LOCATE_H
#define AGENT_LOCATE_H

#include "agent/worker/packet.h"
#include "worker.pb-c.h"

#define LOCATE_MAX_PATHS 6

/* The reply has no path if none can be read. */
Pb__LocateReply *locate(struct packet_fds process,
                        const Pb__LocateRequest *request, struct arena *arena);

#endif
