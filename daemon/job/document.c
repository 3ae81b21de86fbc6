#include "daemon/job/document.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/signame.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/store.h"

#define NODE_LIST_BYTES 200

void document_init(struct document *document, const char *cluster,
                   const Pb__JobKey *key)
{
    char *name = text_scrub(xstrdup(cluster));

    *document = (struct document){0};
    document->job = xcheck(
        json_pack("{ss ss sI sI sn s[] sn sn sn sn sn sn}", "cluster", name,
                  "id", key->id, "attempt", (json_int_t)key->attempt, "uid",
                  (json_int_t)key->uid, "user", "nodes", "command", "directory",
                  "started", "ended", "exit_code", "signal"));
    document->nodes = xcheck(json_object());
    document->worlds = xcheck(json_object());
    document->incidents = xcheck(json_array());
    document->notices = xcheck(json_array());
    document->timeline = xcheck(json_array());
    document->actions = xcheck(json_array());
    free(name);
}

static void forget_caption(struct document *document)
{
    arena_destroy(document->caption.arena);
    document->caption.arena = NULL;
}

void document_clear(struct document *document)
{
    forget_caption(document);
    json_decref(document->job);
    json_decref(document->nodes);
    json_decref(document->worlds);
    json_decref(document->incidents);
    json_decref(document->notices);
    json_decref(document->timeline);
    json_decref(document->actions);
}

static void set_text(json_t *job, const char *name, const char *text)
{
    json_object_set_new(job, name, text ? json_string(text) : json_null());
}

static char *time_ago(uint64_t age_ms, char text[CLOCK_TEXT_SIZE])
{
    return clock_format(clock_wall_ms() - (int64_t)(age_ms & INT64_MAX), text);
}

void document_set_start(struct document *document, const Pb__JobStart *start)
{
    char now[CLOCK_TEXT_SIZE];

    set_text(document->job, "user", start->user);
    set_text(document->job, "command", start->command);
    set_text(document->job, "directory", start->directory);
    set_text(document->job, "started", time_ago(start->age_ms, now));
    forget_caption(document);
}

void document_set_end(struct document *document, const Pb__JobEnd *end)
{
    char now[CLOCK_TEXT_SIZE];

    set_text(document->job, "ended", time_ago(end->age_ms, now));
    document->ended = true;
    if (end->has_exit_code)
        json_object_set_new(document->job, "exit_code",
                            json_integer(end->exit_code));
    if (end->has_signal)
        set_text(document->job, "signal",
                 signame_format(end->signal, (char[SIGNAME_SIZE]){0}));
}

void document_clear_end(struct document *document)
{
    set_text(document->job, "ended", NULL);
    document->ended = false;
    set_text(document->job, "exit_code", NULL);
    set_text(document->job, "signal", NULL);
}

void document_insert_node(json_t *nodes, const char *node)
{
    size_t low = 0;
    size_t high = json_array_size(nodes);

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const char *there = json_string_value(json_array_get(nodes, middle));

        if (strverscmp(there, node) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    json_array_insert_new(nodes, low, json_string(node));
}

static bool add_node(struct document *document, const char *node)
{
    if (!node || json_object_get(document->nodes, node))
        return false;
    json_object_set(document->nodes, node, json_true());
    document_insert_node(json_object_get(document->job, "nodes"), node);
    forget_caption(document);
    return true;
}

const struct caption *document_caption(struct document *document)
{
    struct caption *caption = &document->caption;
    struct arena *scratch;

    if (caption->arena)
        return caption;
    scratch = arena_create();
    caption->arena = arena_create();
    caption->lineup = lineup_read(caption->arena, document->job);
    caption->node_list =
        arena_strdup(caption->arena, field_nodes(scratch, document->job,
                                                 "nodes", NODE_LIST_BYTES));
    arena_destroy(scratch);
    return caption;
}

static bool raise_flag(json_t *job, const char *name, bool value)
{
    return value && !json_is_true(json_object_get(job, name)) &&
           json_object_set(job, name, json_true()) == 0;
}

bool document_describe(struct document *document, const char *node,
                       const Pb__JobStart *start)
{
    const char *const texts[][2] = {
        {"user", start->user},           {"command", start->command},
        {"directory", start->directory}, {"scheduler", start->scheduler},
        {"name", start->name},           {"partition", start->partition},
    };
    json_t *job = document->job;
    bool promoted = raise_flag(job, "vouched", start->vouched);
    bool trusted =
        start->vouched || !json_is_true(json_object_get(job, "vouched"));
    int64_t started_ms =
        clock_parse(json_string_value(json_object_get(job, "started")));
    bool changed = add_node(document, node) || promoted;
    char earlier[CLOCK_TEXT_SIZE];

    for (size_t i = 0; i < COUNT_OF(texts) && trusted; i++) {
        if (texts[i][1] &&
            (promoted || !json_is_string(json_object_get(job, texts[i][0])))) {
            set_text(job, texts[i][0], texts[i][1]);
            changed = true;
        }
    }
    /* Only by much, so that delays on the way do not keep changing it. */
    if (clock_parse(time_ago(start->age_ms, earlier)) < started_ms - 2000) {
        set_text(job, "started", earlier);
        changed = true;
    }
    if (changed)
        forget_caption(document);
    return raise_flag(job, "opted_out", start->opted_out) || changed;
}

void document_restore(struct document *document, json_t *report)
{
    json_t *job = json_object_get(report, "job");
    json_t *nodes = json_incref(json_object_get(job, "nodes"));
    json_t *each;
    size_t i;

    json_object_update(document->job, job);
    document->ended = field_raw(document->job, "ended") != NULL;
    forget_caption(document);
    json_object_set_new(document->job, "nodes", json_array());
    json_array_foreach (nodes, i, each)
        add_node(document, json_string_value(each));
    json_decref(nodes);
    json_array_foreach (json_object_get(report, "worlds"), i, each)
        document_put_world(document, json_incref(each));
    json_array_foreach (json_object_get(report, "incidents"), i, each)
        document_add_incident(document, each);
    json_array_extend(document->notices, json_object_get(report, "notices"));
    json_array_extend(document->timeline, json_object_get(report, "timeline"));
    json_array_extend(document->actions, json_object_get(report, "actions"));
}

static void drop_oldest_ended_world(struct document *document)
{
    const char *name;
    json_t *world;

    json_object_foreach (document->worlds, name, world) {
        if (json_is_true(json_object_get(world, "ended"))) {
            json_object_del(document->worlds, name);
            return;
        }
    }
}

void document_put_world(struct document *document, json_t *world)
{
    const char *name = json_string_value(json_object_get(world, "world"));
    const json_t *nodes = json_object_get(world, "nodes");
    bool are_known =
        nodes ==
        json_object_get(json_object_get(document->worlds, name), "nodes");

    for (size_t i = 0; !are_known && i < json_array_size(nodes); i++)
        add_node(document, json_string_value(json_array_get(nodes, i)));
    json_object_set(document->worlds, name, world);
    if (json_object_size(document->worlds) > DOCUMENT_MAX_WORLDS)
        drop_oldest_ended_world(document);
    json_decref(world);
}

bool document_add_incident(struct document *document, json_t *incident)
{
    json_array_append(document->incidents, incident);
    if (json_array_size(document->incidents) <= DOCUMENT_MAX_INCIDENTS)
        return true;
    json_array_remove(document->incidents, 0);
    return false;
}

/* Agents tell a restarted daemon of each death again. */
static bool has_event(const struct document *document, const json_t *event)
{
    static const char *const members[] = {"event", "world", "node", "ranks"};

    for (size_t i = 0; i < json_array_size(document->timeline); i++) {
        const json_t *known = json_array_get(document->timeline, i);
        size_t same = 0;

        while (same < COUNT_OF(members) &&
               json_equal(json_object_get(known, members[same]),
                          json_object_get(event, members[same])))
            same++;
        if (same == COUNT_OF(members))
            return true;
    }
    return false;
}

void document_add_events(struct document *document, json_t *events)
{
    json_t *event;
    size_t i;

    json_array_foreach (events, i, event) {
        if (!has_event(document, event))
            json_array_append(document->timeline, event);
    }
    while (json_array_size(document->timeline) > DOCUMENT_MAX_EVENTS)
        json_array_remove(document->timeline, 0);
}

bool document_add_notice(struct document *document, const char *text)
{
    json_t *notice;
    size_t i;

    json_array_foreach (document->notices, i, notice) {
        if (text_equal(json_string_value(notice), text))
            return false;
    }
    return json_array_size(document->notices) < DOCUMENT_MAX_NOTICES &&
           json_array_append_new(document->notices, json_string(text)) == 0;
}

void document_put_action(struct document *document, json_t *entry)
{
    json_t *each;
    size_t i;

    json_array_foreach (document->actions, i, each) {
        if (json_equal(json_object_get(each, "incident"),
                       json_object_get(entry, "incident"))) {
            json_array_set_new(document->actions, i, entry);
            return;
        }
    }
    json_array_append_new(document->actions, entry);
    if (json_array_size(document->actions) > DOCUMENT_MAX_INCIDENTS)
        json_array_remove(document->actions, 0);
}

json_t *document_report(const struct document *document, json_t *incident)
{
    json_t *incidents = incident ? json_pack("[O]", incident)
                                 : json_incref(document->incidents);
    json_t *worlds = json_array();
    const char *name;
    json_t *world;

    json_object_foreach (document->worlds, name, world)
        json_array_append(worlds, world);
    return xcheck(json_pack(
        "{si sO so so sO sO sO*}", "format", STORE_REPORT_FORMAT, "job",
        document->job, "incidents", incidents, "worlds", worlds, "notices",
        document->notices, "timeline", document->timeline, "actions",
        json_array_size(document->actions) ? document->actions : NULL));
}

char *document_text(const json_t *report)
{
    return xcheck(json_dumps(report, JSON_COMPACT));
}

size_t document_least_bytes(const json_t *value)
{
    size_t bytes = json_is_string(value) ? json_string_length(value) + 2 : 1;
    const char *name;
    json_t *each;
    size_t i;

    json_array_foreach (value, i, each)
        bytes += document_least_bytes(each) + 1;
    json_object_foreach ((json_t *)value, name, each)
        bytes += strlen(name) + 4 + document_least_bytes(each);
    return bytes;
}
