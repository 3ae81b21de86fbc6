/* whereabouts.h - the step and the phase that a world's ranks have reported,
 * as "step" and "phase" in report.schema.json. */
#ifndef DAEMON_WHEREABOUTS_H
#define DAEMON_WHEREABOUTS_H

#include <jansson.h>

#include "daemon/detect/roster.h"

/* Each sets only the members that are known. A status leaves out a phase whose
 * ranks have ended, and an incident gets a note as well. */
void whereabouts_add_to_status(json_t *status, const struct roster *roster);
void whereabouts_add_to_incident(json_t *incident, const struct roster *roster);

#endif
