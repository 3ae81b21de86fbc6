#include "cli/archives.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/paths.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/store.h"

#define SUFFIX ".db"

const char *archives_job_text(const json_t *report, const char *member)
{
    const char *text = json_string_value(
        json_object_get(json_object_get(report, "job"), member));

    return text ? text : "";
}

/* Times in reports are all in UTC and of one width, so they sort as text. */
bool archives_is_newer(const json_t *a, const json_t *b)
{
    int order = strcmp(archives_job_text(a, "started"),
                       archives_job_text(b, "started"));

    if (order == 0)
        order = strcmp(archives_job_text(a, "id"), archives_job_text(b, "id"));
    return order > 0;
}

void archives_keep_newest(json_t *reports, json_t *report, size_t limit)
{
    size_t low = 0, high = json_array_size(reports);

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (archives_is_newer(report, json_array_get(reports, middle)))
            high = middle;
        else
            low = middle + 1;
    }
    json_array_insert_new(reports, low, report);
    if (json_array_size(reports) > limit)
        json_array_remove(reports, limit);
}

static json_t *load_file(const char *path, struct error *err)
{
    struct store *store = store_open_archive(path, err);
    json_t *serials, *report = NULL;
    struct error why = {"it holds no job"};

    if (!store)
        return NULL;
    serials = store_list_jobs(store, &why);
    if (json_array_size(serials) > 0)
        report = store_get_report(
            store, json_integer_value(json_array_get(serials, 0)), &why);
    if (!report)
        error_set(err, "%s: %s", path, why.text);
    json_decref(serials);
    store_close(store);
    return report;
}

/* A run's file is ID.db. One that is still being written begins with a dot. */
static bool is_wanted(const char *name, const char *prefix)
{
    return *name != '.' && text_equal(strrchr(name, '.'), SUFFIX) &&
           strlen(prefix) <= strlen(name) - strlen(SUFFIX) &&
           strncasecmp(name, prefix, strlen(prefix)) == 0;
}

json_t *archives_load(const char *prefix, size_t limit, size_t *skipped,
                      struct error *err)
{
    char *directory = paths_runs(err);
    DIR *listing = directory ? opendir(directory) : NULL;
    const struct dirent *entry;
    json_t *reports = NULL;

    *skipped = 0;
    if (listing || (directory && errno == ENOENT))
        reports = xcheck(json_array());
    else if (directory)
        error_set(err, "reading %s: %s", directory, strerror(errno));
    while (listing && (entry = readdir(listing))) {
        struct error why;
        json_t *report;
        char *path;

        if (!is_wanted(entry->d_name, prefix))
            continue;
        path = xasprintf("%s/%s", directory, entry->d_name);
        report = load_file(path, &why);
        if (report) {
            archives_keep_newest(reports, report, limit);
        } else {
            log_warning("skipping a run: %s", why.text);
            ++*skipped;
        }
        free(path);
    }
    if (listing)
        closedir(listing);
    free(directory);
    return reports;
}
