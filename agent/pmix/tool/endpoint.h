/* endpoint.h - finds a launcher's PMIx server, and makes sure of it. It reads
 * the owner's files and the job's memory, and so may block. */
#ifndef AGENT_ENDPOINT_H
#define AGENT_ENDPOINT_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "worker.pb-c.h"

/* dir is the launcher's /proc directory. Returns the server's URI, or NULL with
 * the reason why it must be left alone. */
const char *endpoint_find(int dir, const Pb__AttachRequest *request,
                          struct arena *arena, struct error *err);

/* Whether no other helper has this launcher. The claim lasts until we exit. */
bool endpoint_claim(const Pb__AttachRequest *request);

#endif
