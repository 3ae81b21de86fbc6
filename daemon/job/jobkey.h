/* jobkey.h - the key of a job's attempt, held by value. */
#ifndef DAEMON_JOBKEY_H
#define DAEMON_JOBKEY_H

#include <jansson.h>
#include <stdbool.h>

#include "wire.pb-c.h"

bool jobkey_equal(const Pb__JobKey *a, const Pb__JobKey *b);

/* The caller frees the copy's id. */
Pb__JobKey jobkey_copy(const Pb__JobKey *key);

/* Its id is the report's, and NULL if that is malformed or NULL. */
Pb__JobKey jobkey_of_report(const json_t *report);

#endif
