/* The questions that count runs and incidents. */
#include "common/store/history/groups.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/history/history.h"
#include "common/store/history/reading.h"

json_t *groups_real(double value)
{
    return json_real(round(value * 1e4) / 1e4);
}

json_t *groups_time(int64_t wall_ms)
{
    return json_string(clock_format(wall_ms, (char[CLOCK_TEXT_SIZE]){0}));
}

/* Daily totals know neither users nor nodes nor programs. Of them, the days
 * that touch the period count. */
static json_t *expired_of(struct reading *reading)
{
    const struct filter *filter = &reading->filter;
    json_t *row;

    if (!filter->with_totals || filter->owner != STORE_ANY || filter->user ||
        filter->nodes || filter->executable)
        return json_null();
    row = sql_row(
        reading->sql,
        "WITH all_days AS (SELECT day, jobs, 0 AS incidents, 0 AS seconds"
        "  FROM daily_jobs UNION ALL SELECT day, 0, incidents, rank_seconds"
        "  FROM daily_incidents"
        "  WHERE (?3 IS NULL OR instr(?3, ',' || kind || ','))"
        "  AND (?4 IS NULL OR instr(signature, ?4) = 1))"
        " SELECT sum(jobs) AS runs, sum(incidents) AS incidents,"
        "  CAST(total(seconds) AS INTEGER) AS seconds, max(day) AS last_day"
        " FROM all_days WHERE strftime('%s', day, '+1 day') * 1000 > ?1"
        "  AND strftime('%s', day) * 1000 < ?2",
        "[IIs?s?]", (json_int_t)filter->since_ms, (json_int_t)filter->until_ms,
        filter->kinds, filter->signature);
    if (!field_raw(row, "last_day"))
        return json_null();
    json_object_set_new(row, "core_hours",
                        groups_real((double)sql_number(row, "seconds") / 3600));
    json_object_del(row, "seconds");
    return json_incref(row);
}

static json_t *totals_of(struct reading *reading, const struct census *census)
{
    double core_hours = 0;

    for (size_t i = 0; i < census->incident_count; i++)
        core_hours += census->incidents[i].core_hours;
    return json_pack("{sI sI sI so so}", "runs", (json_int_t)census->run_count,
                     "runs_with_incidents", (json_int_t)census->troubled_count,
                     "incidents", (json_int_t)census->incident_count,
                     "core_hours", groups_real(core_hours), "expired",
                     expired_of(reading));
}

/* The census is of the runs that pass scope. */
static json_t *group(struct reading *reading, const struct filter *scope,
                     const char *name, groups_fn *make_rows)
{
    struct census census = census_take(reading->catalog, scope, scope->arena);
    size_t skip = (size_t)reading->filter.after[0];
    size_t total = 0;
    json_t *page;

    json_decref(reading->rows);
    reading->rows = make_rows(&census, &reading->filter, skip, &total);
    skip += json_array_size(reading->rows);
    reading->more = skip < total;
    reading->next = json_sprintf("%zu.0", skip);
    page = reading_page(reading, name);
    json_object_set_new(page, "totals", totals_of(reading, &census));
    return page;
}

json_t *history_signatures(struct store *store, const json_t *arguments,
                           struct error *err)
{
    struct reading reading;
    json_t *page = NULL;
    json_t *row;
    size_t i;

    if (reading_begin_with_catalog(&reading, store, arguments, err) == 0)
        page = group(&reading, &reading.filter, "signatures",
                     groups_of_signatures);
    json_array_foreach (reading.rows, i, row) {
        json_t *latest = json_object_get(row, "latest");
        const json_t *it =
            reading_describe(&reading, sql_number(latest, "incident"));

        json_object_set(row, "summary", json_object_get(it, "summary"));
        json_object_set(latest, "job", json_object_get(it, "job"));
    }
    return reading_end(&reading, page, err);
}

json_t *history_nodes(struct store *store, const json_t *arguments,
                      struct error *err)
{
    struct reading reading;
    struct filter all_nodes;

    if (reading_begin_with_catalog(&reading, store, arguments, err) < 0)
        return reading_end(&reading, NULL, err);
    /* A node can only be judged against the others. */
    all_nodes = reading.filter;
    all_nodes.nodes = NULL;
    return reading_end(
        &reading, group(&reading, &all_nodes, "nodes", groups_of_nodes), err);
}
