/* places.h - the directories that jobpulse writes to, judged without writing.
 * Each function may block. */
#ifndef CLI_DOCTOR_PLACES_H
#define CLI_DOCTOR_PLACES_H

#include "cli/doctor/visit.h"

/* Less than this is as good as full. */
#define PLACES_LEAST_FREE_BYTES (1 << 20)

/* The user's directory of earlier runs. owner is a struct visit. */
void places_examine_history(void *owner);

void places_examine_spool(const struct visit *visit);

/* Returns false, with a finding, if the daemon's database is on this host and
 * cannot be written. */
bool places_examine_database(const struct visit *visit);

/* Whether something may be at path: it is not known to be missing. */
bool places_may_exist(const char *path);

#endif
