/* webhooks.h - the check of web hooks. It knows them by name and host alone. */
#ifndef CLI_DOCTOR_WEBHOOKS_H
#define CLI_DOCTOR_WEBHOOKS_H

#include "cli/doctor/visit.h"

/* The daemon's, from its answer to "health". It has them tested if the visit
 * asks for that. */
void webhooks_examine(const struct visit *visit, const json_t *health);

/* With no daemon to ask: whether the files that config names would do. */
void webhooks_examine_files(const struct visit *visit,
                            const struct config *config);

#endif
