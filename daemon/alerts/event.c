#include "daemon/alerts/event.h"

#include <event2/util.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/render.h"
#include "common/store/sql.h"

#define REPORT_COLUMNS 100

char *event_new_id(const char *prefix)
{
    uint64_t bits[2];

    evutil_secure_rng_get_bytes(bits, sizeof(bits));
    return xasprintf("%s_%016" PRIx64 "%016" PRIx64, prefix, bits[0], bits[1]);
}

json_t *event_subject(const json_t *job, const json_t *cause)
{
    if (cause)
        return xcheck(json_pack(
            "{ss* ss* ss*}", "cluster", field_raw(job, "cluster"), "mount",
            field_raw(cause, "mount"), "node", field_raw(cause, "node")));
    return xcheck(json_pack(
        "{ss* ss* ss* ss*}", "cluster", field_raw(job, "cluster"), "job_id",
        field_raw(job, "id"), "user", field_raw(job, "user"), "partition",
        field_raw(job, "partition")));
}

static json_t *rendered(const json_t *job, const json_t *incident)
{
    const struct render_style style = {.unicode = true,
                                       .columns = REPORT_COLUMNS};
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    json_t *value;

    render_incident(out, job, incident, &style);
    fclose(out);
    value = json_string(text);
    free(text);
    return value ? value : json_null();
}

static char *shared_headline(struct arena *arena, const json_t *alert,
                             const json_t *incident, const char *reason)
{
    json_int_t jobs = sql_number(alert, "jobs");
    const char *topic = field_raw(alert, "topic");

    if (reason)
        return arena_printf(arena, "%s holds up no job any more (%lld in all)",
                            topic, jobs);
    return arena_printf(arena, "%s holds up %lld job%s: %s (%s)", topic, jobs,
                        jobs == 1 ? "" : "s", field_raw(incident, "kind"),
                        field_raw(incident, "certainty"));
}

static char *headline(struct arena *arena, const json_t *alert,
                      const json_t *job, const json_t *incident,
                      const char *reason)
{
    const char *user = field_raw(job, "user");
    const char *name = field_raw(job, "name");
    const char *kind = field_raw(incident, "kind");
    const char *who = arena_printf(arena, "job %s", field_raw(job, "id"));

    if (!field_raw(json_object_get(alert, "subject"), "job_id"))
        return shared_headline(arena, alert, incident, reason);
    if (name)
        who = arena_printf(arena, "%s (%s)", who, name);
    if (user)
        who = arena_printf(arena, "%s of %s", who, user);
    if (!reason)
        return arena_printf(arena, "%s: %s (%s)", who, kind,
                            field_raw(incident, "certainty"));
    if (field_raw(incident, "resolved") &&
        field_is(incident, "kind", "straggler"))
        return arena_printf(arena, "%s no longer waits for a straggler", who);
    return arena_printf(
        arena, "%s %s after %s", who,
        field_raw(incident, "resolved") ? "moves again" : "has ended", kind);
}

static size_t size_of(const json_t *value)
{
    return json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* Makes the largest member of the job or the incident null. */
static void shed_largest(json_t *data)
{
    json_t *parts[] = {json_object_get(data, "job"),
                       json_object_get(data, "incident")};
    const char *largest = "report";
    json_t *holder = data;
    const char *name;
    json_t *member;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        json_object_foreach (parts[i], name, member) {
            if (size_of(member) > size_of(json_object_get(holder, largest))) {
                holder = parts[i];
                largest = name;
            }
        }
    }
    json_object_set_new(holder, largest, json_null());
    json_object_set_new(data, "truncated", json_true());
}

/* Takes over data. */
static json_t *envelope(const char *type, json_t *data, int64_t wall_ms)
{
    char *id = event_new_id("msg");
    char now[CLOCK_TEXT_SIZE];
    json_t *event =
        json_pack("{ss ss ss so}", "id", id, "type", type, "timestamp",
                  clock_format(wall_ms, now), "data", data);

    free(id);
    return xcheck(event);
}

/* It holds no token: many may read an alert. */
static char *link_to(struct arena *arena, const char *site,
                     const json_t *incident)
{
    return site ? arena_printf(arena, "%s#/incidents/%lld", site,
                               sql_number(incident, "id"))
                : NULL;
}

json_t *event_create(const char *type, const json_t *alert, const char *reason,
                     const json_t *job, const json_t *incident,
                     const char *site, int64_t wall_ms)
{
    struct arena *arena = arena_create();
    json_t *data = json_pack(
        "{s{ss? ss? sO? sI sb ss?} ss ss? so so? so? sb}", "alert", "id",
        field_raw(alert, "id"), "opened", field_raw(alert, "opened"), "subject",
        json_object_get(alert, "subject"), "jobs", sql_number(alert, "jobs"),
        "one_off", sql_number(alert, "one_off") != 0, "reason", reason,
        "headline", text_scrub(headline(arena, alert, job, incident, reason)),
        "url", link_to(arena, site, incident), "report",
        reason ? json_null() : rendered(job, incident), "job",
        json_deep_copy(job), "incident", json_deep_copy(incident), "truncated",
        false);
    json_t *event = envelope(type, data, wall_ms);
    size_t members = json_object_size(job) + json_object_size(incident);

    for (size_t i = 0; i <= members && size_of(event) > EVENT_MAX_BYTES; i++)
        shed_largest(data);
    arena_destroy(arena);
    return event;
}

json_t *event_create_test(const char *cluster, int64_t wall_ms)
{
    char *id = event_new_id("alert");
    char now[CLOCK_TEXT_SIZE];
    json_t *data =
        json_pack("{s{ss ss s{ss} si sb sn} ss}", "alert", "id", id, "opened",
                  clock_format(wall_ms, now), "subject", "cluster", cluster,
                  "jobs", 0, "one_off", true, "reason", "headline",
                  "this is a test; no job is in trouble");

    free(id);
    return envelope(EVENT_TEST, data, wall_ms);
}
