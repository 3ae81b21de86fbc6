#include "daemon/actions/audit.h"

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/sql.h"
#include "daemon/actions/policy.h"

#define HOUR_MS 3600000
#define DEFAULT_LIMIT 100
#define MAX_LIMIT 2000

/* Dry runs count only for dry runs, which so foretell what would happen. */
#define COUNT_ACTIONS                                                          \
    "SELECT count(*) FROM audit JOIN jobs ON jobs.serial = audit.job"          \
    " WHERE outcome != 'skipped' AND (outcome != 'dry_run' OR ?6 = 'dry_run')"
#define SAME_JOB " AND cluster = ?2 AND id = ?3 AND uid = ?4"

static const char precedents_sql[] =
    "SELECT (SELECT body FROM incidents WHERE id = ?1) AS body,"
    " (SELECT count(*) FROM jobs WHERE attempt > ?5" SAME_JOB ") AS later,"
    " (" COUNT_ACTIONS SAME_JOB " AND attempt = ?5) AS of_attempt,"
    " (" COUNT_ACTIONS SAME_JOB ") AS of_job,"
    " (" COUNT_ACTIONS " AND time_ms > ?7) AS of_hour";
/* An incident that is not stored has no job, so this fails. */
static const char put_sql[] =
    "INSERT OR REPLACE INTO audit"
    " (incident, job, outcome, settled, time_ms, body, whole) VALUES"
    " (?1, (SELECT job FROM incidents WHERE id = ?1), ?2, ?3, ?4, ?5, ?6)";
static const char list_sql[] =
    "SELECT CASE WHEN ?1 THEN whole ELSE audit.body END AS body"
    " FROM audit JOIN jobs ON jobs.serial = audit.job"
    " WHERE (?1 OR uid = ?2) AND (?3 IS NULL OR id = ?3)"
    " ORDER BY time_ms DESC, incident DESC LIMIT ?4";

json_t *audit_public_part(const json_t *entry)
{
    json_t *part = xcheck(json_deep_copy(entry));

    /* The site's command may hold a secret. */
    json_object_del(part, "command");
    json_object_del(part, "output");
    return part;
}

static json_int_t time_of(const json_t *entry)
{
    return clock_parse(field_raw(entry, "time"));
}

static void put(struct sql *sql, json_t *entry, bool settled)
{
    sql_rows(sql, put_sql, "[IsiIoO]", sql_number(entry, "incident"),
             field_raw(entry, "outcome"), settled, time_of(entry),
             audit_public_part(entry), entry);
}

/* Commits, and so makes the entry durable. */
static json_t *conclude(struct sql *sql, json_t *entry, bool settled, bool won,
                        struct error *err)
{
    json_t *answer = xcheck(json_pack("{sO sb sb}", "entry", entry, "settled",
                                      settled, "won", won));
    json_t *result = sql_end(sql, answer, err);

    json_decref(answer);
    return result;
}

/* The last word on the entry's incident, or NULL. */
static json_t *find_settled(struct sql *sql, const json_t *entry)
{
    return json_object_get(
        sql_row(
            sql,
            "SELECT whole AS body FROM audit WHERE incident = ?1 AND settled",
            "[I]", sql_number(entry, "incident")),
        "body");
}

json_t *audit_note(struct store *store, const json_t *argument,
                   struct error *err)
{
    json_t *entry = json_object_get(argument, "entry");
    struct sql *sql = sql_begin(store);
    json_t *settled = find_settled(sql, entry);

    if (settled)
        return conclude(sql, settled, true, false, err);
    put(sql, entry, false);
    return conclude(sql, entry, false, false, err);
}

static bool has_stacks(const json_t *incident)
{
    const json_t *group;
    size_t i;

    json_array_foreach (json_object_get(incident, "groups"), i, group) {
        if (json_array_size(json_object_get(group, "frames")) > 0)
            return true;
    }
    return false;
}

static struct precedents read_precedents(struct sql *sql, const json_t *entry)
{
    const json_t *row =
        sql_row(sql, precedents_sql, "[IssIIsI]", sql_number(entry, "incident"),
                field_raw(entry, "cluster"), field_raw(entry, "job"),
                sql_number(entry, "uid"), sql_number(entry, "attempt"),
                field_raw(entry, "outcome"), time_of(entry) - HOUR_MS);
    const json_t *incident = json_object_get(row, "body");

    return (struct precedents){
        .stored = policy_concerns(incident) && has_stacks(incident),
        .superseded = sql_number(row, "later") > 0,
        .of_attempt = sql_number(row, "of_attempt"),
        .of_job = sql_number(row, "of_job"),
        .of_hour = sql_number(row, "of_hour"),
    };
}

static void set_outcome(json_t *entry, const char *outcome, const char *reason)
{
    json_object_set_new(entry, "outcome", json_string(outcome));
    json_object_set_new(entry, "reason", json_string(reason));
}

json_t *audit_claim(struct store *store, const json_t *argument,
                    struct error *err)
{
    const struct limits limits = {
        json_number_value(json_object_get(argument, "per_job")),
        json_number_value(json_object_get(argument, "per_hour"))};
    json_t *entry = json_object_get(argument, "entry");
    struct sql *sql = sql_begin(store);
    json_t *settled = find_settled(sql, entry);
    struct precedents precedents;
    const char *reason;
    json_t *result;

    if (settled)
        return conclude(sql, settled, true, false, err);
    precedents = read_precedents(sql, entry);
    reason = policy_judge_precedents(&precedents, &limits);
    entry = xcheck(json_deep_copy(entry));
    if (reason)
        set_outcome(entry, "skipped", reason);
    put(sql, entry, true);
    result = conclude(sql, entry, true, !reason, err);
    json_decref(entry);
    return result;
}

json_t *audit_finish(struct store *store, const json_t *argument,
                     struct error *err)
{
    json_t *entry = json_object_get(argument, "entry");
    struct sql *sql = sql_begin(store);

    put(sql, entry, true);
    return conclude(sql, entry, true, false, err);
}

int audit_recover(struct store *store, struct error *err)
{
    struct sql *sql = sql_begin(store);
    const json_t *rows =
        sql_rows(sql, "SELECT whole AS body FROM audit WHERE outcome = ?1",
                 "[s]", "started");

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *entry = json_object_get(json_array_get(rows, i), "body");

        set_outcome(entry, "unknown", "jobpulsed stopped before it knew");
        put(sql, entry, true);
    }
    return sql_end(sql, NULL, err) ? 0 : -1;
}

json_t *audit_list(struct store *store, const json_t *argument,
                   struct error *err)
{
    const json_t *given = json_object_get(argument, "limit");
    json_int_t limit = given ? json_integer_value(given) : DEFAULT_LIMIT;
    const json_t *rows;
    struct sql *sql;
    json_t *listing;
    json_t *result;

    if (limit < 1 || limit > MAX_LIMIT) {
        error_set(err, "the limit must be from 1 to %d", MAX_LIMIT);
        return NULL;
    }
    sql = sql_begin_reading(store);
    rows = sql_rows(sql, list_sql, "[iIs?I]", field_flag(argument, "admin"),
                    sql_number(argument, "uid"), field_raw(argument, "job"),
                    limit);
    listing =
        xcheck(json_pack("{si s[]}", "format", STORE_REPORT_FORMAT, "actions"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(json_object_get(listing, "actions"),
                          json_object_get(json_array_get(rows, i), "body"));
    result = sql_end(sql, listing, err);
    json_decref(listing);
    return result;
}
