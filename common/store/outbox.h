/* outbox.h - the messages that web hooks have yet to accept.
 *
 * Messages with the same endpoint and topic leave in the order in which they
 * came. Whatever is dropped is logged. */
#ifndef COMMON_OUTBOX_H
#define COMMON_OUTBOX_H

#include "common/store/sql.h"

#define OUTBOX_MAX_MESSAGES 5000 /* for each endpoint */
#define OUTBOX_MAX_DAYS 7

/* A row of the table alerts, as an object, has a new message. opens says that
 * it is the first. A full outbox drops its oldest. */
void outbox_add(struct sql *sql, const json_t *alert, bool opens, json_t *body,
                int64_t wall_ms);

/* {serial, refusals, body}, or NULL if there is none. One that was refused lets
 * other topics by. */
json_t *outbox_next(struct sql *sql, const char *endpoint);

void outbox_remove(struct sql *sql, json_int_t serial);
void outbox_note_refusal(struct sql *sql, json_int_t serial);

/* Drops what has waited too long. */
void outbox_expire(struct sql *sql, int64_t wall_ms);

#endif
