#include "daemon/service/verbs/overview.h"

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/sql.h"
#include "daemon/job/document.h"
#include "daemon/job/headcount.h"

#define RECENT_MS (INT64_C(24) * 3600 * 1000)

struct view {
    const struct query *query;
    json_t *nodes; /* a set */
};

static bool add_if_visible(void *owner, struct job *job)
{
    struct view *view = owner;

    if (!query_may_see(view->query, job_key(job)->uid))
        return false;
    json_object_update(view->nodes, job_document(job)->nodes);
    return true;
}

static json_t *count_running(const struct query *query)
{
    struct view view = {query, xcheck(json_object())};
    struct headcount headcount = headcount_take(
        query->service->jobs, clock_now_ms(), add_if_visible, &view);
    json_t *states = xcheck(json_object());
    char now[CLOCK_TEXT_SIZE];
    json_int_t jobs = 0;
    json_int_t ranks = 0;
    json_t *overview;

    for (int i = 0; i < CONDITION_COUNT; i++) {
        json_object_set_new(states, standing_name(i),
                            json_integer((json_int_t)headcount.jobs[i]));
        jobs += (json_int_t)headcount.jobs[i];
        ranks += (json_int_t)headcount.ranks[i];
    }
    overview = json_pack(
        "{si ss ss ss s{sI sb} sI so sI sI}", "format", STORE_REPORT_FORMAT,
        "cluster", query->service->config->cluster, "version", JOBPULSE_VERSION,
        "time", clock_format(clock_wall_ms(), now), "viewer", "uid",
        (json_int_t)query->uid, "admin", query->admin, "jobs", jobs, "states",
        states, "ranks", ranks, "nodes",
        (json_int_t)json_object_size(view.nodes));
    json_decref(view.nodes);
    return xcheck(overview);
}

static json_t *count_incidents(struct sql *sql, const json_t *overview)
{
    const json_t *viewer = json_object_get(overview, "viewer");
    int64_t since_ms = clock_parse(field_raw(overview, "time")) - RECENT_MS;
    const json_t *rows = sql_rows(
        sql,
        "SELECT kind, count(*) AS count"
        " FROM incidents INDEXED BY incidents_by_detection"
        " CROSS JOIN jobs ON jobs.serial = incidents.job"
        " WHERE detected_ms >= ?1 AND cluster = ?2 AND (?3 OR uid = ?4)"
        " GROUP BY kind ORDER BY count DESC, kind",
        "[I s i I]", (json_int_t)since_ms, field_raw(overview, "cluster"),
        (int)field_flag(viewer, "admin"), sql_number(viewer, "uid"));
    json_t *kinds = xcheck(json_object());
    char since[CLOCK_TEXT_SIZE];
    json_int_t total = 0;
    json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        json_object_set(kinds, field_raw(row, "kind"),
                        json_object_get(row, "count"));
        total += sql_number(row, "count");
    }
    return xcheck(json_pack("{ss sI so}", "since",
                            clock_format(since_ms, since), "total", total,
                            "kinds", kinds));
}

/* The viewer's name comes from a job, since the name service may be slow. */
static json_t *add_stored(struct store *store, const json_t *arguments,
                          struct error *err)
{
    json_t *overview =
        xcheck(json_deep_copy(json_object_get(arguments, "overview")));
    json_t *viewer = json_object_get(overview, "viewer");
    struct sql *sql = sql_begin_reading(store);
    const json_t *latest = sql_row(
        sql,
        "SELECT body FROM jobs WHERE uid = ?1 ORDER BY started_ms DESC LIMIT 1",
        "[I]", sql_number(viewer, "uid"));
    json_t *result;

    json_object_set_new(
        viewer, "user",
        json_pack("s?", field_raw(json_object_get(latest, "body"), "user")));
    json_object_set_new(overview, "incidents", count_incidents(sql, overview));
    result = sql_end(sql, overview, err);
    json_decref(overview);
    return result;
}

void overview_query(struct query *query)
{
    json_object_set_new(query->arguments, "overview", count_running(query));
    query_read_store(query, add_stored);
}
