#include "daemon/alerts/ledger.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/outbox.h"
#include "common/store/silences.h"
#include "daemon/alerts/event.h"
#include "daemon/alerts/routing.h"

#define ALERT_COLUMNS                                                          \
    "serial, endpoint, topic, id, opened, one_off, jobs, state, subject"

/* One incident, as one endpoint sees it. */
struct entry {
    struct sql *sql;
    struct arena *arena;
    int64_t wall_ms;
    const char *site;
    bool changed;
    const json_t *silences;
    const json_t *report;
    const json_t *job;
    const json_t *incident;
    json_t *causes;
    const json_t *route;
    const char *endpoint;
};

static bool world_has_ended(const struct entry *entry)
{
    const json_t *worlds = json_object_get(entry->report, "worlds");

    for (size_t i = 0; i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);

        if (text_equal(field_raw(world, "world"),
                       field_raw(entry->incident, "world")))
            return field_flag(world, "ended");
    }
    return false;
}

/* Why the incident needs no more attention, or NULL if it does. */
static const char *ending(const struct entry *entry)
{
    if (field_raw(entry->incident, "resolved"))
        return "recovered";
    if (field_raw(entry->job, "ended") ||
        (world_has_ended(entry) && !routing_is_one_off(entry->incident)))
        return "ended";
    return NULL;
}

/* cause is NULL for an alert of the incident's own. */
static const char *topic_of(const struct entry *entry, const json_t *cause)
{
    const char *mount = field_raw(cause, "mount");
    const char *node = field_raw(cause, "node");

    if (mount)
        return arena_printf(entry->arena, "mount %s%s%s", mount,
                            node ? " on " : "", node ? node : "");
    if (node)
        return arena_printf(entry->arena, "node %s", node);
    return arena_printf(entry->arena, "incident %lld",
                        sql_number(entry->incident, "id"));
}

static bool is_shared(const json_t *alert)
{
    return !field_raw(json_object_get(alert, "subject"), "job_id");
}

/* An alert is updated when this changes. */
static const char *state_of(const struct entry *entry, const json_t *alert)
{
    const json_t *incident = entry->incident;

    if (is_shared(alert))
        return field_is(alert, "state", "confirmed")
                   ? "confirmed"
                   : field_raw(incident, "certainty");
    return arena_printf(
        entry->arena, "%s %s %s", field_raw(incident, "certainty"),
        field_raw(incident, "kind"), field_raw(incident, "culprit_ranks"));
}

static void post(const struct entry *entry, json_t *alert, const char *type,
                 const char *reason)
{
    json_t *event = event_create(type, alert, reason, entry->job,
                                 entry->incident, entry->site, entry->wall_ms);

    sql_rows(
        entry->sql, "UPDATE alerts SET state = ?2, body = ?3 WHERE serial = ?1",
        "[Is?O]", sql_number(alert, "serial"), state_of(entry, alert), event);
    outbox_add(entry->sql, alert, text_equal(type, EVENT_OPENED), event,
               entry->wall_ms);
    json_decref(event);
}

static json_t *find_alert(const struct entry *entry, const json_t *cause)
{
    return sql_row(entry->sql,
                   "SELECT " ALERT_COLUMNS
                   " FROM alerts WHERE endpoint = ?1 AND topic = ?2",
                   "[ss]", entry->endpoint, topic_of(entry, cause));
}

static json_t *create_alert(const struct entry *entry)
{
    const json_t *cause = json_array_get(entry->causes, 0);
    json_t *subject = event_subject(entry->job, cause);
    char now[CLOCK_TEXT_SIZE];

    sql_rows(
        entry->sql,
        "INSERT INTO alerts (endpoint, topic, id, opened, subject, one_off)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        "[ssssoi]", entry->endpoint, topic_of(entry, cause),
        arena_take(entry->arena, event_new_id("alert")),
        clock_format(entry->wall_ms, now), subject,
        routing_is_one_off(entry->incident));
    return find_alert(entry, cause);
}

static bool is_milestone(json_int_t jobs)
{
    while (jobs > 10 && jobs % 10 == 0)
        jobs /= 10;
    return jobs == 10;
}

/* Returns whether the incident's job is new to the alert. */
static bool add_member(const struct entry *entry, json_t *alert)
{
    json_int_t serial = sql_number(alert, "serial");
    json_int_t id = sql_number(entry->incident, "id");
    bool known = sql_row(entry->sql,
                         "SELECT 1 FROM alert_members WHERE endpoint = ?1 AND "
                         "alert = ?2 AND incident IN"
                         " (SELECT id FROM incidents WHERE job = (SELECT job "
                         "FROM incidents WHERE id = ?3))",
                         "[sII]", entry->endpoint, serial, id);

    sql_rows(entry->sql,
             "INSERT INTO alert_members (incident, endpoint, alert) VALUES "
             "(?1, ?2, ?3)",
             "[IsI]", id, entry->endpoint, serial);
    if (known)
        return false;
    json_object_set_new(alert, "jobs",
                        json_integer(sql_number(alert, "jobs") + 1));
    sql_rows(entry->sql, "UPDATE alerts SET jobs = jobs + 1 WHERE serial = ?1",
             "[I]", serial);
    return true;
}

/* Returns the alert, or NULL if the store has failed. */
static json_t *join(const struct entry *entry)
{
    json_t *alert = NULL;
    bool grown;

    for (size_t i = 0; !alert && i < json_array_size(entry->causes); i++)
        alert = find_alert(entry, json_array_get(entry->causes, i));
    if (!alert && !(alert = create_alert(entry)))
        return NULL;
    grown = add_member(entry, alert);
    if (!field_raw(alert, "state"))
        post(entry, alert, EVENT_OPENED, NULL);
    else if ((grown && is_milestone(sql_number(alert, "jobs"))) ||
             !field_is(alert, "state", state_of(entry, alert)))
        post(entry, alert, EVENT_UPDATED, NULL);
    return alert;
}

/* The last to leave ends the alert. */
static void leave(const struct entry *entry, json_t *alert, const char *reason)
{
    json_int_t serial = sql_number(alert, "serial");

    sql_rows(entry->sql,
             "DELETE FROM alert_members WHERE incident = ?1 AND endpoint = ?2",
             "[Is]", sql_number(entry->incident, "id"), entry->endpoint);
    if (sql_row(entry->sql,
                "SELECT 1 FROM alert_members WHERE alert = ?1 LIMIT 1", "[I]",
                serial))
        return;
    if (!sql_number(alert, "one_off"))
        post(entry, alert, EVENT_RESOLVED, reason);
    sql_rows(entry->sql, "DELETE FROM alerts WHERE serial = ?1", "[I]", serial);
}

static bool belongs_to(const struct entry *entry, const json_t *alert)
{
    for (size_t i = 0; i < json_array_size(entry->causes); i++) {
        if (field_is(alert, "topic",
                     topic_of(entry, json_array_get(entry->causes, i))))
            return true;
    }
    return !is_shared(alert);
}

static void consider_opening(const struct entry *entry)
{
    bool one_off = routing_is_one_off(entry->incident);
    json_t *alert;

    if ((one_off ? !entry->changed || field_raw(entry->incident, "resolved")
                 : ending(entry) != NULL) ||
        !routing_wants(entry->route, entry->job, entry->incident) ||
        routing_is_silenced(entry->silences, entry->job, entry->incident))
        return;
    alert = join(entry);
    if (alert && ending(entry))
        leave(entry, alert, ending(entry));
}

static void follow(const struct entry *entry, json_t *alert)
{
    const char *reason = ending(entry);

    if (!belongs_to(entry, alert)) {
        leave(entry, alert, reason ? reason : "superseded");
        consider_opening(entry);
        return;
    }
    /* A hang that ends as a crash is news; how else it ends is not. */
    if ((!reason || routing_is_one_off(entry->incident)) &&
        !field_is(alert, "state", state_of(entry, alert)) &&
        !routing_is_silenced(entry->silences, entry->job, entry->incident))
        post(entry, alert, EVENT_UPDATED, NULL);
    if (reason)
        leave(entry, alert, reason);
}

static void reconcile(const struct entry *entry)
{
    json_t *alert =
        sql_row(entry->sql,
                "SELECT " ALERT_COLUMNS " FROM alerts WHERE serial ="
                " (SELECT alert FROM alert_members WHERE incident = ?1 AND "
                "endpoint = ?2)",
                "[Is]", sql_number(entry->incident, "id"), entry->endpoint);

    if (alert)
        follow(entry, alert);
    else
        consider_opening(entry);
}

static void take(struct sql *sql, const json_t *report, const json_t *argument,
                 const json_t *silences)
{
    const json_t *incidents = json_object_get(report, "incidents");
    const json_t *routes = json_object_get(argument, "routes");
    struct entry entry = {
        .sql = sql,
        .arena = arena_create(),
        .wall_ms = sql_number(argument, "now"),
        .site = field_raw(argument, "site"),
        .changed = field_flag(argument, "changed"),
        .silences = silences,
        .report = report,
        .job = json_object_get(report, "job"),
    };

    for (size_t i = 0; i < json_array_size(incidents); i++) {
        entry.incident = json_array_get(incidents, i);
        entry.causes = routing_causes(entry.incident);
        for (size_t r = 0; r < json_array_size(routes); r++) {
            entry.route = json_array_get(routes, r);
            entry.endpoint = field_raw(entry.route, "name");
            reconcile(&entry);
        }
        json_decref(entry.causes);
    }
    arena_destroy(entry.arena);
}

int ledger_take(struct store *store, const json_t *report,
                const json_t *argument, struct error *err)
{
    struct sql *sql = sql_begin(store);

    take(sql, report, argument,
         silences_list(sql, sql_number(argument, "now")));
    return sql_end(sql, NULL, err) ? 0 : -1;
}

json_t *ledger_review(struct store *store, const json_t *argument,
                      struct error *err)
{
    struct sql *sql = sql_begin(store);
    const json_t *silences = silences_list(sql, sql_number(argument, "now"));
    const json_t *jobs = sql_rows(
        sql,
        "SELECT serial AS job FROM jobs WHERE ended_ms IS NULL AND EXISTS"
        " (SELECT 1 FROM incidents WHERE job = serial AND resolved_ms IS NULL)"
        " UNION SELECT job FROM incidents WHERE id IN"
        " (SELECT incident FROM alert_members)",
        "[]");

    outbox_expire(sql, sql_number(argument, "now"));
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *report = store_get_report(
            store, sql_number(json_array_get(jobs, i), "job"), NULL);

        take(sql, report, argument, silences);
        json_decref(report);
    }
    /* Left by jobs that were purged while their endpoint was not configured. */
    sql_rows(sql,
             "DELETE FROM alerts WHERE NOT EXISTS"
             " (SELECT 1 FROM alert_members WHERE alert = alerts.serial)",
             "[]");
    return sql_end(sql, NULL, err);
}

json_t *ledger_repeat(struct store *store, const json_t *argument,
                      struct error *err)
{
    const char *endpoint = field_raw(argument, "endpoint");
    struct sql *sql = sql_begin(store);
    json_t *alerts =
        outbox_next(sql, endpoint)
            ? NULL
            : sql_rows(sql,
                       "SELECT serial, endpoint, topic, body FROM alerts WHERE "
                       "endpoint = ?1 AND NOT one_off LIMIT ?2",
                       "[si]", endpoint, OUTBOX_MAX_MESSAGES / 2);

    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);

        outbox_add(sql, alert, false, json_object_get(alert, "body"),
                   sql_number(argument, "now"));
    }
    return sql_end(sql, NULL, err);
}
