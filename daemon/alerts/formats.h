/* formats.h - an event as the body of a request. */
#ifndef DAEMON_FORMATS_H
#define DAEMON_FORMATS_H

#include <jansson.h>

#include "common/config/config.h"

/* Open alerts go to Alertmanager again this often, since it forgets them when
 * it restarts. */
#define FORMATS_REPEAT_MS 60000

/* wall_ms is the time of this attempt. The caller frees the result. */
char *formats_body(enum webhook_format format, const json_t *event,
                   int64_t wall_ms);

#endif
