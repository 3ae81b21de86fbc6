/* caller.h - talks to this node's agent, and through it to the daemon. */
#ifndef CLI_CALLER_H
#define CLI_CALLER_H

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "common/config/config.h"

/* The settings of this node's services, for a command that talks to them: from
 * path, else $JOBPULSE_CONFIG, else the services' file. NULL on failure. */
struct config *caller_config(const char *path, struct error *err);

/* Whether caller_config() has failed in this process. */
bool caller_config_was_wrong(void);

/* Sends message and awaits the Answer, for timeout_ms in all. Returns the
 * answer's JSON, which the caller owns: JSON null if it has none. Returns NULL
 * on failure, with errno ENOENT if no agent runs here. */
json_t *caller_send(const struct config *config,
                    const ProtobufCMessage *message, int timeout_ms,
                    struct error *err);

/* The same for a query to the daemon. Takes over arguments, an object. */
json_t *caller_ask(const struct config *config, const char *verb,
                   json_t *arguments, int timeout_ms, struct error *err);

#endif
