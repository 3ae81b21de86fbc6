#include "common/store/outbox.h"

#include "common/base/log.h"
#include "common/report/field.h"

#define DAY_MS INT64_C(86400000)

/* An endpoint that misses the opening must hear nothing more of that alert. */
static void drop(struct sql *sql, const json_t *message, const char *reason)
{
    json_int_t alert = sql_number(message, "alert");

    log_error("web hook %s: dropping a message about %s, as %s",
              field_raw(message, "endpoint"), field_raw(message, "topic"),
              reason);
    outbox_remove(sql, sql_number(message, "serial"));
    if (!sql_number(message, "opens"))
        return;
    sql_rows(
        sql,
        "DELETE FROM outbox WHERE endpoint = ?1 AND topic = ?2 AND alert = ?3",
        "[ssI]", field_raw(message, "endpoint"), field_raw(message, "topic"),
        alert);
    sql_rows(sql, "DELETE FROM alerts WHERE serial = ?1", "[I]", alert);
}

static json_int_t count(struct sql *sql, const char *endpoint)
{
    return sql_number(
        sql_row(sql, "SELECT count(*) AS n FROM outbox WHERE endpoint = ?1",
                "[s]", endpoint),
        "n");
}

void outbox_add(struct sql *sql, const json_t *alert, bool opens, json_t *body,
                int64_t wall_ms)
{
    const char *endpoint = field_raw(alert, "endpoint");

    sql_rows(
        sql,
        "INSERT INTO outbox (endpoint, topic, alert, opens, queued_ms, body)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        "[ssIiIO]", endpoint, field_raw(alert, "topic"),
        sql_number(alert, "serial"), opens, (json_int_t)wall_ms, body);
    if (count(sql, endpoint) > OUTBOX_MAX_MESSAGES)
        drop(sql,
             sql_row(sql,
                     "SELECT serial, endpoint, topic, alert, opens FROM outbox "
                     "WHERE serial ="
                     " (SELECT min(serial) FROM outbox WHERE endpoint = ?1)",
                     "[s]", endpoint),
             "the outbox is full");
}

json_t *outbox_next(struct sql *sql, const char *endpoint)
{
    return sql_row(
        sql,
        "SELECT serial, refusals, body FROM outbox AS this WHERE endpoint = ?1"
        " AND NOT EXISTS (SELECT 1 FROM outbox WHERE endpoint = ?1"
        " AND topic = this.topic AND serial < this.serial)"
        " ORDER BY refusals, serial LIMIT 1",
        "[s]", endpoint);
}

void outbox_remove(struct sql *sql, json_int_t serial)
{
    sql_rows(sql, "DELETE FROM outbox WHERE serial = ?1", "[I]", serial);
}

void outbox_note_refusal(struct sql *sql, json_int_t serial)
{
    sql_rows(sql, "UPDATE outbox SET refusals = refusals + 1 WHERE serial = ?1",
             "[I]", serial);
}

void outbox_expire(struct sql *sql, int64_t wall_ms)
{
    json_t *old =
        sql_rows(sql,
                 "SELECT serial, endpoint, topic, alert, opens FROM outbox "
                 "WHERE queued_ms < ?1",
                 "[I]", (json_int_t)(wall_ms - OUTBOX_MAX_DAYS * DAY_MS));

    for (size_t i = 0; i < json_array_size(old); i++)
        drop(sql, json_array_get(old, i), "it has waited for a week");
}
