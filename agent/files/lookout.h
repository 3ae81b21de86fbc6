/* lookout.h - the worker's side of watching files. Its state is the process's.
 */
#ifndef AGENT_LOOKOUT_H
#define AGENT_LOOKOUT_H

#include "common/base/arena.h"
#include "worker.pb-c.h"

/* The first request starts the watch. The reply lies in arena. */
Pb__FilesReply *lookout_answer(const Pb__FilesRequest *request,
                               struct arena *arena);

/* Keeps watch until socket is readable. Returns at once if there is none. */
void lookout_wait(int socket);

void lookout_stop(void);

#endif
