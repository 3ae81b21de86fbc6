/* reply.h - checking what a worker says, since its user can control it. */
#ifndef AGENT_REPLY_H
#define AGENT_REPLY_H

#include <stdbool.h>

#include "worker.pb-c.h"

#define REPLY_MAX_NAME_BYTES 400
#define REPLY_MAX_PATH_BYTES 4096
#define REPLY_MAX_STACK_BYTES 65536
#define REPLY_MAX_ENTRIES 256
#define REPLY_MAX_TRANSPORTS 64

/* Whether reply holds an error, or only the member for task, within its
 * limits. Long texts are cut. */
bool reply_validate(Pb__WorkerReply *reply, Pb__Task task);

/* Cuts text, between characters, to at most size bytes. Accepts NULL. */
void reply_cut(char *text, size_t size);

#endif
