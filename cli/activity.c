#include "cli/activity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/paths.h"
#include "common/report/field.h"
#include "common/store/activity.h"

/* JSON null if no archive holds the job. */
static json_t *read_archive(const json_t *job, struct error *err)
{
    const char *id = field_raw(job, "id");
    char *directory = id && !strchr(id, '/') ? paths_runs(err) : NULL;
    char *path = directory ? xasprintf("%s/%s.db", directory, id) : NULL;
    json_t *activity = json_null();

    if (path && access(path, F_OK) == 0) {
        struct store *store = store_open_archive(path, err);

        activity = store ? store_get_activity(store, job, err) : NULL;
        store_close(store);
    }
    free(path);
    free(directory);
    return activity;
}

json_t *activity_of(const struct inquiry *inquiry, const json_t *report,
                    struct error *err)
{
    const json_t *job = json_object_get(report, "job");
    json_t *activity = read_archive(job, err);
    struct inquiry exact = *inquiry;

    if (!json_is_null(activity))
        return activity;
    exact.owner = field_count(job, "uid");
    exact.attempt = field_count(job, "attempt");
    activity = inquiry_ask(&exact, "activity",
                           json_pack("{ss}", "id", field_raw(job, "id")),
                           INQUIRY_WAIT_MS, err);
    if (!json_is_null(activity))
        return activity;
    error_set(err, "the job is no longer stored");
    return NULL;
}
