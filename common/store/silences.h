/* silences.h - the stored silences. Each is an object with id, created,
 * expires, uid and comment, and any of the matchers in silences_matchers. */
#ifndef COMMON_SILENCES_H
#define COMMON_SILENCES_H

#include "common/store/sql.h"

#define SILENCES_MAX 1000
#define SILENCES_MAX_DAYS 365

/* Ends with NULL. */
extern const char *const silences_matchers[];

/* Those in force, oldest first. They last until sql_end(). */
json_t *silences_list(struct sql *sql, int64_t wall_ms);

/* Sets the id of silence. Returns false if there are too many. */
bool silences_add(struct sql *sql, json_t *silence, int64_t wall_ms);

/* Returns false if no such silence is in force. */
bool silences_remove(struct sql *sql, json_int_t id, int64_t wall_ms);

#endif
