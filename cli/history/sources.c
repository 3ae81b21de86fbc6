#include "cli/history/sources.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/archives.h"
#include "common/base/log.h"
#include "common/report/field.h"

#define CLUSTER_JOBS 100 /* without --limit */

/* Each run numbers its incidents from 1. In one store, the bits above these
 * tell them apart. */
#define ID_BITS 32
#define ID_MASK ((INT64_C(1) << ID_BITS) - 1)

/* The user's runs, in a store in memory. */
struct shelf {
    struct store *store;
    json_t *reports; /* each at its serial number less 1 */
};

static bool wants_own(const struct inquiry *inquiry)
{
    return inquiry->owner == INQUIRY_UNSET || inquiry->owner == geteuid();
}

static void set_run_of_id(json_t *object, const char *member, size_t run)
{
    json_t *id = json_object_get(object, member);

    json_integer_set(id, (json_int_t)run << ID_BITS |
                             (json_integer_value(id) & ID_MASK));
}

static void number_incidents(const json_t *report, size_t run)
{
    json_t *each;
    size_t i;

    json_array_foreach (json_object_get(report, "incidents"), i, each)
        set_run_of_id(each, "id", run);
}

static int shelve(struct shelf *shelf, json_t *report, struct error *err)
{
    const json_t *job = json_object_get(report, "job");
    int rc;

    /* A copy of another file. */
    if (store_find_job(shelf->store, field_raw(job, "cluster"),
                       field_raw(job, "id"), field_count(job, "uid"),
                       field_count(job, "attempt"), err) > 0)
        return 0;
    number_incidents(report, json_array_size(shelf->reports));
    rc = store_put(shelf->store, report, err);
    number_incidents(report, 0);
    if (rc == 0)
        json_array_append(shelf->reports, report);
    return rc;
}

/* Either way, clear the shelf. */
static int fill_shelf(struct shelf *shelf, bool *partial, struct error *err)
{
    size_t skipped = 0;
    json_t *reports = archives_load("", SIZE_MAX, &skipped, err);

    shelf->reports = xcheck(json_array());
    shelf->store = reports ? store_open_memory(err) : NULL;
    for (size_t i = json_array_size(reports); shelf->store && i-- > 0;) {
        json_t *report = json_array_get(reports, i);
        struct error why;

        if (shelve(shelf, report, &why) == 0)
            continue;
        log_warning("skipping run %.40s: %s", archives_job_text(report, "id"),
                    why.text);
        skipped++;
    }
    *partial = skipped > 0;
    json_decref(reports);
    return shelf->store ? 0 : -1;
}

static void clear_shelf(struct shelf *shelf)
{
    store_close(shelf->store);
    json_decref(shelf->reports);
}

static json_t *own_jobs(const json_t *filters, size_t limit, bool *partial,
                        struct error *err)
{
    json_t *serials = NULL;
    json_t *reports = NULL;
    struct shelf shelf;
    size_t skipped = 0;
    json_t *serial;
    size_t i;

    /* Then only the newest need be held. */
    if (json_object_size(filters) == 0) {
        reports = archives_load("", limit, &skipped, err);
        *partial = skipped > 0;
        return reports;
    }
    if (fill_shelf(&shelf, partial, err) == 0 &&
        (serials = history_jobs(shelf.store, filters, limit, err)))
        reports = xcheck(json_array());
    json_array_foreach (serials, i, serial)
        json_array_append(
            reports,
            json_array_get(shelf.reports, json_integer_value(serial) - 1));
    json_decref(serials);
    clear_shelf(&shelf);
    return reports;
}

/* Returns -1 if there is a cluster that cannot be asked, with errno ENOENT if
 * there is none. */
static int add_cluster_jobs(json_t *reports, const struct inquiry *inquiry,
                            const json_t *filters, size_t limit,
                            struct error *err)
{
    json_int_t wanted = inquiry->limit == INQUIRY_UNSET
                            ? CLUSTER_JOBS
                            : MIN(inquiry->limit, INT32_MAX);
    json_t *arguments = xcheck(
        json_pack("{sI sb}", "limit", wanted, "brief", !inquiry->json_path));
    bool filtered = json_object_size(filters) > 0;
    const json_t *found;
    json_t *answer;
    json_t *report;
    size_t i;

    json_object_update(arguments, (json_t *)filters);
    answer =
        inquiry_ask(inquiry, "history", arguments,
                    filtered ? INQUIRY_WAIT_MS : INQUIRY_BRIEF_WAIT_MS, err);
    if (!answer)
        return -1;
    if (filtered && !field_flag(answer, "filtered")) {
        json_decref(answer);
        errno = ENOTSUP;
        return error_set(err, "its jobpulsed is too old to filter them");
    }
    found = json_object_get(answer, "reports");
    json_array_foreach (found, i, report)
        archives_keep_newest(reports, json_incref(report), limit);
    if (field_flag(answer, "more") && json_array_size(found) < limit)
        log_warning("listing only the cluster's latest %zu jobs%s",
                    json_array_size(found),
                    (json_int_t)json_array_size(found) == wanted
                        ? "; --limit lists more"
                        : "");
    json_decref(answer);
    return 0;
}

/* After the cluster has failed to answer, with errno ENOENT if there is none.
 */
static int do_without_cluster(const struct inquiry *inquiry,
                              struct gathered *gathered,
                              const struct error *err)
{
    if (!wants_own(inquiry)) {
        json_decref(gathered->items);
        return -1;
    }
    if (errno != ENOENT) {
        log_warning("leaving out the cluster's jobs: %s", err->text);
        gathered->partial = true;
    }
    return 0;
}

int sources_jobs(const struct inquiry *inquiry, const json_t *filters,
                 struct gathered *gathered, struct error *err)
{
    size_t limit =
        inquiry->limit == INQUIRY_UNSET ? SIZE_MAX : (size_t)inquiry->limit;

    gathered->partial = false;
    gathered->items = wants_own(inquiry)
                          ? own_jobs(filters, limit, &gathered->partial, err)
                          : xcheck(json_array());
    if (!gathered->items)
        return -1;
    if (add_cluster_jobs(gathered->items, inquiry, filters, limit, err) < 0)
        return do_without_cluster(inquiry, gathered, err);
    return 0;
}

/* Asks store, or the cluster if that is NULL, for page after page. */
static json_t *ask(struct store *store, const struct inquiry *inquiry,
                   const json_t *filters, const struct question *question,
                   struct error *err)
{
    size_t limit = inquiry->limit == INQUIRY_UNSET ? question->usual_limit
                                                   : (size_t)inquiry->limit;
    json_t *rows = xcheck(json_array());
    json_t *page = NULL;

    do {
        json_t *arguments = xcheck(json_deep_copy(filters));

        json_object_set_new(
            arguments, "limit",
            json_integer((json_int_t)(limit - json_array_size(rows))));
        json_object_set(arguments, "cursor", json_object_get(page, "next"));
        json_decref(page);
        page = store ? question->answer(store, arguments, err)
                     : inquiry_ask(inquiry, question->verb, arguments,
                                   INQUIRY_WAIT_MS, err);
        if (store)
            json_decref(arguments);
        json_array_extend(rows, json_object_get(page, question->verb));
    } while (field_raw(page, "next") && json_array_size(rows) < limit);
    json_object_set_new(page, question->verb, rows);
    json_object_set(page, "more", json_boolean(field_raw(page, "next")));
    json_object_set_new(page, "source", json_string(store ? "run" : "cluster"));
    return page;
}

static json_t *ask_own(const struct inquiry *inquiry, const json_t *filters,
                       const struct question *question, bool *partial,
                       struct error *err)
{
    json_t *answer = NULL;
    struct shelf shelf;
    json_t *row;
    size_t i;

    if (fill_shelf(&shelf, partial, err) == 0)
        answer = ask(shelf.store, inquiry, filters, question, err);
    json_array_foreach (json_object_get(answer, question->verb), i, row) {
        set_run_of_id(row, "id", 0);
        set_run_of_id(json_object_get(row, "latest"), "incident", 0);
    }
    clear_shelf(&shelf);
    return answer;
}

int sources_ask(const struct inquiry *inquiry, const json_t *filters,
                const struct question *question, struct gathered *gathered,
                struct error *err)
{
    json_t *answer = NULL;

    gathered->partial = false;
    if (wants_own(inquiry) && !(answer = ask_own(inquiry, filters, question,
                                                 &gathered->partial, err)))
        return -1;
    gathered->items = xcheck(json_pack("[o*]", answer));
    answer = ask(NULL, inquiry, filters, question, err);
    if (!answer)
        return do_without_cluster(inquiry, gathered, err);
    json_array_append_new(gathered->items, answer);
    return 0;
}
