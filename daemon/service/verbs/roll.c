#include "daemon/service/verbs/roll.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "daemon/job/document.h"
#include "daemon/job/standing.h"
#include "daemon/service/verbs/lookup.h"

enum {
    USUAL_LIMIT = 100,
    MAX_LIMIT = 1000,
    MAX_NODES = 8,
};

/* A job's place in the order. A cursor is these numbers and the id, with a dot
 * after each number. */
enum {
    BY_CONDITION,
    BY_INCIDENT,
    BY_UID,
    BY_ATTEMPT,
    BY_COUNT,
};

struct place {
    uint64_t by[BY_COUNT];
    const char *id;
};

struct row {
    struct place place;
    struct job *job;
    struct standing standing;
};

struct roll {
    struct arena *arena;
    const struct query *query;
    int64_t now_ms;
    int condition;      /* or -1 for any */
    struct place after; /* without an id on the first page */
    size_t total;
    struct row *rows; /* those past the cursor */
    size_t count;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;

    for (int i = 0; i < BY_COUNT; i++) {
        if (i == BY_UID && !text_equal(a->id, b->id))
            return strverscmp(a->id, b->id);
        if (a->by[i] != b->by[i])
            return a->by[i] < b->by[i] ? -1 : 1;
    }
    return 0;
}

static json_t *cursor_of(const struct place *place)
{
    return json_sprintf("%" PRIu64 ".%" PRIu64 ".%" PRIu64 ".%" PRIu64 ".%s",
                        place->by[BY_CONDITION], place->by[BY_INCIDENT],
                        place->by[BY_UID], place->by[BY_ATTEMPT], place->id);
}

static int read_cursor(struct roll *roll, const char *text, struct error *err)
{
    char *rest = arena_strdup(roll->arena, text);
    bool good = true;

    for (int i = 0; i < BY_COUNT && good; i++)
        good =
            text_to_number(strsep(&rest, "."), UINT64_MAX, &roll->after.by[i]);
    roll->after.id = rest;
    if (!good || !rest)
        return error_set(err, "cursor: expected the 'next' of an earlier page");
    return 0;
}

static int read_state(struct roll *roll, const char *text, struct error *err)
{
    error_set(err, "state: expected one of");
    for (int i = 0; i < CONDITION_COUNT; i++) {
        if (strcasecmp(text, standing_name(i)) == 0) {
            roll->condition = i;
            return 0;
        }
        error_set(err, "%s %s,", err->text, standing_name(i));
    }
    return error_set(err, "%s not '%.40s'", err->text, text);
}

static void add_row(void *owner, struct job *job)
{
    struct roll *roll = owner;
    const Pb__JobKey *key = job_key(job);
    struct row row = {.job = job};

    if (job_has_ended(job) ||
        !lookup_fits_user(roll->query, job_document(job)->job))
        return;
    row.standing = standing_of(job, roll->now_ms);
    if (roll->condition >= 0 && roll->condition != (int)row.standing.condition)
        return;
    row.place = (struct place){{row.standing.condition,
                                field_count(row.standing.incident, "id"),
                                key->uid, key->attempt},
                               key->id};
    roll->total++;
    if (!roll->after.id || compare_places(&row.place, &roll->after) > 0)
        ARENA_APPEND(roll->arena, roll->rows, roll->count, row);
}

static json_t *entry_of(const struct row *row)
{
    json_t *facts = job_document(row->job)->job;
    const json_t *nodes = json_object_get(facts, "nodes");
    json_t *job = xcheck(json_copy(facts));
    json_t *first = xcheck(json_array());

    for (size_t i = 0; i < MIN(json_array_size(nodes), MAX_NODES); i++)
        json_array_append(first, json_array_get(nodes, i));
    json_object_set_new(job, "nodes", first);
    return xcheck(json_pack("{so so sI ss ss?}", "job", job, "status",
                            standing_json(&row->standing), "node_count",
                            (json_int_t)json_array_size(nodes), "node_list",
                            job_caption(row->job)->node_list, "summary",
                            field_raw(row->standing.incident, "summary")));
}

static json_t *page_of(struct roll *roll, size_t limit)
{
    size_t count;
    json_t *jobs = xcheck(json_array());

    jobs_each(roll->query->service->jobs, add_row, roll);
    count = MIN(roll->count, limit);
    if (count > 0)
        qsort(roll->rows, roll->count, sizeof(*roll->rows), compare_places);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(jobs, entry_of(&roll->rows[i]));
    return xcheck(json_pack(
        "{si so sI sI so?}", "format", STORE_REPORT_FORMAT, "jobs", jobs,
        "omitted", (json_int_t)(roll->count - count), "total",
        (json_int_t)roll->total, "next",
        count < roll->count ? cursor_of(&roll->rows[count - 1].place) : NULL));
}

void roll_page(struct query *query)
{
    struct roll roll = {arena_create(), query, clock_now_ms(), .condition = -1};
    const char *cursor = field_raw(query->arguments, "cursor");
    const char *state = field_raw(query->arguments, "state");
    size_t limit = MIN(field_count(query->arguments, "limit"), MAX_LIMIT);
    struct error err;
    json_t *page;

    if ((cursor && read_cursor(&roll, cursor, &err) < 0) ||
        (state && read_state(&roll, state, &err) < 0)) {
        query_refuse(query, QUERY_MISTAKEN, "%s", err.text);
    } else {
        page = page_of(&roll, limit ? limit : USUAL_LIMIT);
        query_answer(query, page);
        json_decref(page);
    }
    arena_destroy(roll.arena);
}
