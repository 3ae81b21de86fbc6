#include "common/store/silences.h"

#include "common/base/clock.h"
#include "common/report/field.h"

const char *const silences_matchers[] = {"job",  "user",      "node",
                                         "kind", "partition", NULL};

json_t *silences_list(struct sql *sql, int64_t wall_ms)
{
    json_t *rows = sql_rows(
        sql, "SELECT id, body FROM silences WHERE expires_ms > ?1 ORDER BY id",
        "[I]", (json_int_t)wall_ms);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);

        json_object_update_missing(row, json_object_get(row, "body"));
        json_object_del(row, "body");
    }
    return rows;
}

bool silences_add(struct sql *sql, json_t *silence, int64_t wall_ms)
{
    sql_rows(sql, "DELETE FROM silences WHERE expires_ms <= ?1", "[I]",
             (json_int_t)wall_ms);
    if (sql_number(sql_row(sql, "SELECT count(*) AS n FROM silences", "[]"),
                   "n") >= SILENCES_MAX)
        return false;
    sql_rows(sql, "INSERT INTO silences (expires_ms, body) VALUES (?1, ?2)",
             "[IO]", (json_int_t)clock_parse(field_raw(silence, "expires")),
             silence);
    json_object_update(silence,
                       sql_row(sql, "SELECT last_insert_rowid() AS id", "[]"));
    return true;
}

bool silences_remove(struct sql *sql, json_int_t id, int64_t wall_ms)
{
    sql_rows(sql, "DELETE FROM silences WHERE id = ?1 AND expires_ms > ?2",
             "[II]", id, (json_int_t)wall_ms);
    return sql_number(sql_row(sql, "SELECT changes() AS n", "[]"), "n") > 0;
}
