#include "common/store/history/reading.h"

#include "common/store/history/groups.h"

int reading_begin(struct reading *reading, struct store *store,
                  const json_t *arguments, struct error *err)
{
    *reading = (struct reading){
        .store = store, .rows = xcheck(json_array()), .next = json_null()};
    if (filter_read(&reading->filter, arguments, err) < 0)
        return -1;
    reading->sql = sql_begin_reading(store);
    return 0;
}

int reading_begin_with_catalog(struct reading *reading, struct store *store,
                               const json_t *arguments, struct error *err)
{
    struct error cause;

    if (reading_begin(reading, store, arguments, err) < 0)
        return -1;
    reading->catalog = catalog_of(store, &cause);
    if (!reading->catalog)
        return error_set(err, "reading the history: %s", cause.text);
    return 0;
}

json_t *reading_end(struct reading *reading, json_t *result, struct error *err)
{
    struct error cause;

    if (reading->sql && !sql_end(reading->sql, NULL, &cause)) {
        error_set(err, "reading the history: %s", cause.text);
        json_decref(result);
        result = NULL;
    }
    json_decref(reading->rows);
    json_decref(reading->next);
    filter_clear(&reading->filter);
    return result;
}

json_t *reading_describe(struct reading *reading, int64_t id)
{
    static const char *const times[] = {"began", "detected", "resolved"};
    json_t *row = sql_row(
        reading->sql,
        "SELECT i.id, jobs.id AS job, attempt, uid, user, kind, certainty,"
        " signature, began_ms AS began, detected_ms AS detected,"
        " resolved_ms AS resolved, executable, mpi_library, b.body"
        " FROM incidents AS i JOIN jobs ON serial = i.job"
        " JOIN job_digests AS d ON d.job = serial"
        " JOIN incident_digests AS b ON incident = i.id WHERE i.id = ?1",
        "[I]", (json_int_t)id);

    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (json_is_integer(json_object_get(row, times[i])))
            json_object_set_new(row, times[i],
                                groups_time(sql_number(row, times[i])));
    }
    json_object_update(row, json_object_get(row, "body"));
    json_object_del(row, "body");
    return row;
}

json_t *reading_page(const struct reading *reading, const char *name)
{
    return xcheck(json_pack("{si sO sO}", "format", STORE_REPORT_FORMAT, name,
                            reading->rows, "next",
                            reading->more ? reading->next : json_null()));
}
