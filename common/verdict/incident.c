/* A finding as JSON. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"
#include "common/verdict/parting.h"
#include "common/verdict/paste.h"

enum {
    MAX_GROUPS = 256,
    MAX_THREAD_GROUPS = 32,
    MAX_TRANSPORTS = 32,
    /* Each list of groups stops growing once its text passes this. */
    LIST_BYTES = 4 << 20,
    FRAME_BYTES = 100, /* besides its names */
};

static void put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) < 0)
        xcheck(NULL);
}

/* NULL gives null. */
json_t *finding_text_json(const char *text)
{
    char *clean = text_scrub(xstrdup(text));
    json_t *value = clean ? json_string(clean) : json_null();

    free(clean);
    return value;
}

static json_t *list_json(const char *const *texts, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, finding_text_json(texts[i]));
    return list;
}

/* An enum's name in the wire's schema, in lower case. */
static json_t *enum_json(const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(type, number);
    char *name = xstrdup(value ? value->name : NULL);
    json_t *json;

    for (char *letter = name; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    json = finding_text_json(name);
    free(name);
    return json;
}

static json_t *ranks_json(const struct picture *picture,
                          const struct rankset *ranks)
{
    struct rankset known = paste_known(picture, ranks);

    return json_string(rankset_text(&known, picture->arena));
}

static json_t *locked_json(const struct picture *picture,
                           const Pb__Group *group)
{
    struct rankset ranks = {0};
    json_t *json;

    if (group->locked)
        rankset_add_text(&ranks, group->locked_ranks ? group->locked_ranks
                                                     : group->ranks);
    json = ranks_json(picture, &ranks);
    rankset_clear(&ranks);
    return json;
}

json_t *finding_nodes_json(const struct picture *picture,
                           const struct rankset *ranks)
{
    size_t count;
    const char **names = picture_nodes(picture, ranks, &count);

    return list_json(names, count);
}

static json_t *function_json(const Pb__Frame *frame)
{
    json_t *json = json_object();

    put(json, "function", finding_text_json(frame->function));
    put(json, "module", finding_text_json(frame->module));
    if (frame->file)
        put(json, "file", finding_text_json(frame->file));
    return json;
}

static json_t *frame_json(const Pb__Frame *frame)
{
    json_t *json = function_json(frame);

    if (frame->line)
        put(json, "line", json_integer(frame->line));
    put(json, "layer", enum_json(&pb__layer__descriptor, frame->layer));
    if (frame->python)
        put(json, "python", json_true());
    else if (!(frame->offset & PASTE_NO_OFFSET))
        put(json, "offset", json_sprintf("0x%" PRIx64, frame->offset));
    if (frame->guessed)
        put(json, "guessed", json_true());
    if (frame->signal)
        put(json, "signal", json_true());
    return json;
}

json_t *diagnose_frames(Pb__Frame *const *frames, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, frame_json(frames[i]));
    return list;
}

static json_t *group_json(const struct picture *picture,
                          const struct party *party)
{
    const Pb__Group *group = party->group;
    json_t *json = json_object();

    put(json, "ranks", ranks_json(picture, &party->ranks));
    put(json, "count", json_integer(party->count));
    put(json, "state", enum_json(&pb__state__descriptor, group->state));
    put(json, "call", finding_text_json(group->call));
    put(json, "nodes", finding_nodes_json(picture, &party->ranks));
    put(json, "transport", finding_text_json(group->transport));
    if (group->ending)
        put(json, "ending", finding_text_json(group->ending));
    put(json, "working", json_boolean(group->working));
    put(json, "locked_ranks", locked_json(picture, group));
    if (picture->paste) {
        put(json, "processes", paste_names_json(picture, &party->ranks));
        put(json, "locked", json_boolean(group->locked));
    }
    put(json, "frames", diagnose_frames(group->frames, group->n_frames));
    return json;
}

/* Some of an array of parties, in the order in which they deserve a place. */
struct choice {
    const struct party *parties;
    bool *chosen;
    size_t count;
    size_t limit;
    size_t bytes;
};

static void choose(struct choice *choice, const struct party *party)
{
    bool *chosen = &choice->chosen[party - choice->parties];

    /* The first two are what the summary speaks of. */
    if (*chosen || choice->count == choice->limit ||
        (choice->count >= 2 && choice->bytes > LIST_BYTES))
        return;
    *chosen = true;
    choice->count++;
    choice->bytes += pb__group__get_packed_size(party->group) +
                     party->group->n_frames * FRAME_BYTES;
}

static void choose_side(struct choice *choice, const struct side *side,
                        size_t most)
{
    for (size_t i = 0; i < side->party_count && i < most; i++)
        choose(choice, side->parties[i]);
}

static json_t *chosen_json(const struct picture *picture,
                           const struct finding *finding,
                           const struct choice *choice, size_t total)
{
    json_t *list = json_array();

    for (size_t i = 0; i < total; i++) {
        const struct party *party = &choice->parties[i];
        json_t *group;

        if (!choice->chosen[i])
            continue;
        group = group_json(picture, party);
        if (picture->paste)
            put(group, "culprit",
                json_boolean(
                    rankset_overlaps(&party->ranks, &finding->culprits.ranks)));
        json_array_append_new(list, group);
    }
    return list;
}

static void put_groups(json_t *json, const struct picture *picture,
                       const struct finding *finding)
{
    size_t total = picture->party_count;
    struct side rest = picture_rest(picture, ~0U, &finding->culprits.ranks);
    struct choice choice = {
        .parties = picture->parties,
        .chosen = arena_alloc(picture->arena, total, sizeof(bool)),
        .limit = MAX_GROUPS,
    };
    uint32_t omitted = 0;

    choose_side(&choice, &rest, 1);
    choose_side(&choice, &finding->culprits, SIZE_MAX);
    choose_side(&choice, &rest, SIZE_MAX);
    for (size_t i = 0; i < total; i++)
        omitted += choice.chosen[i] ? 0 : picture->parties[i].count;
    put(json, "groups", chosen_json(picture, finding, &choice, total));
    put(json, "omitted",
        json_pack("{sIsI}", "groups", (json_int_t)(total - choice.count),
                  "ranks", (json_int_t)omitted));
}

static json_t *threads_json(const struct picture *picture,
                            const struct finding *finding)
{
    size_t total = picture->thread_count;
    struct choice choice = {
        .parties = picture->threads,
        .chosen = arena_alloc(picture->arena, total, sizeof(bool)),
        .limit = MAX_THREAD_GROUPS,
    };

    /* The culprits' threads come first, and among equals those not parked. */
    for (int wanted = 3; wanted >= 0; wanted--) {
        for (size_t i = 0; i < total; i++) {
            const struct party *thread = &picture->threads[i];
            bool telling = thread->group->locked ||
                           thread->group->state != PB__STATE__SLEEPING;
            bool blamed =
                rankset_overlaps(&thread->ranks, &finding->culprits.ranks);

            if (2 * blamed + telling == wanted)
                choose(&choice, thread);
        }
    }
    return chosen_json(picture, finding, &choice, total);
}

/* Those of all nodes, since a node loads only what it has a use for. */
static json_t *transports_json(const struct picture *picture)
{
    const char *names[MAX_TRANSPORTS];
    size_t count = 0;

    for (size_t i = 0; i < picture->node_count; i++) {
        const Pb__Context *context = picture->nodes[i].report->context;

        for (size_t j = 0; context && j < context->n_transports; j++) {
            size_t k = 0;

            while (k < count && strcmp(names[k], context->transports[j]) != 0)
                k++;
            if (k == count && count < MAX_TRANSPORTS)
                names[count++] = context->transports[j];
        }
    }
    return list_json(names, count);
}

static json_t *context_json(const struct picture *picture)
{
    json_t *json = json_object();

    put(json, "executable", finding_text_json(picture->context->executable));
    put(json, "mpi_library", finding_text_json(picture->context->mpi_library));
    put(json, "transports", transports_json(picture));
    put(json, "directory", finding_text_json(picture->context->directory));
    put(json, "file_system", finding_text_json(picture->context->file_system));
    return json;
}

static void put_verdict(json_t *json, const struct picture *picture,
                        const struct finding *finding)
{
    const char *summary = arena_printf(
        picture->arena, "%s%s.", picture->starting ? "during start-up, " : "",
        finding->summary);
    const char *basis = finding->culprits_guessed ? "guess" : "observed";

    put(json, "kind", finding_text_json(finding->kind));
    put(json, "certainty",
        finding_text_json(finding->confirmed ? "confirmed" : "suspected"));
    put(json, "signature",
        json_sprintf("%016" PRIx64, finding_signature(picture, finding)));
    put(json, "summary", finding_text_json(describe_capital(picture, summary)));
    put(json, "culprit_ranks", ranks_json(picture, &finding->culprits.ranks));
    put(json, "culprit_nodes",
        finding_nodes_json(picture, &finding->culprits.ranks));
    put(json, "culprit_basis",
        finding_text_json(finding->culprits.count > 0 ? basis : NULL));
    put(json, "culprit_proved", json_boolean(finding->culprits_proved));
    put(json, "notes", list_json(finding->notes, finding->note_count));
    put(json, "next_step", finding_text_json(finding->next_step));
}

json_t *diagnose_stacks(const struct evidence *evidence)
{
    struct arena *arena = arena_create();
    const struct picture *picture = picture_create(evidence, arena);
    const struct finding none = {0};
    json_t *json = json_object();

    put(json, "size", json_integer(picture->size));
    put(json, "unseen_ranks", ranks_json(picture, &picture->unseen));
    put(json, "context", context_json(picture));
    put_groups(json, picture, &none);
    put(json, "threads", threads_json(picture, &none));
    arena_destroy(arena);
    return json;
}

void finding_set(struct finding *finding, const char *key, json_t *value)
{
    if (!finding->members)
        finding->members = xcheck(json_object());
    put(finding->members, key, value);
}

json_t *finding_json(const struct picture *picture,
                     const struct finding *finding)
{
    const Pb__Frame *parting = parting_frame(picture);
    json_t *json = json_object();

    put_verdict(json, picture, finding);
    put(json, "size", json_integer(picture->size));
    put(json, "unseen_ranks", ranks_json(picture, &picture->unseen));
    put(json, "rung",
        picture->rung == PB__RUNG__COUNTERS
            ? finding_text_json("probe")
            : enum_json(&pb__rung__descriptor, picture->rung));
    put(json, "starting", json_boolean(picture->starting));
    put(json, "transport", finding_text_json(finding->transport));
    put(json, "parting_frame", parting ? function_json(parting) : json_null());
    put(json, "split_follows_nodes",
        json_boolean(finding->split_follows_nodes));
    put(json, "signal", json_null());
    put(json, "checkpoint", json_null());
    put(json, "context", context_json(picture));
    put_groups(json, picture, finding);
    put(json, "threads", threads_json(picture, finding));
    if (picture->paste) {
        json_object_del(json, "rung");
        put(json, "pasted", json_true());
        put(json, "culprit_count", json_integer(finding->culprits.count));
        put(json, "culprit_processes",
            paste_names_json(picture, &finding->culprits.ranks));
    }
    if (finding->members)
        json_object_update(json, finding->members);
    return json;
}
