#include "daemon/job/dump.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/store/store.h"
#include "common/wire/codec.h"
#include "daemon/detect/detector.h"
#include "daemon/job/document.h"
#include "daemon/job/threads.h"
#include "daemon/job/world.h"

/* Detectors number their rounds from below this. */
#define OWN_NUMBERS (UINT64_C(3) << 62)

enum fate {
    AWAITED,
    ANSWERED,
    SILENT,
    /* Stacks would take ptrace, which can make a healthy rank's calls fail. */
    SPARED,
};

struct source {
    struct node_evidence *evidence; /* has a stand-in until the answer comes */
    enum fate fate;
    int64_t ask_ms;
    bool each_thread; /* is asked of it */
    UT_hash_handle hh;
};

struct part {
    char *world;
    struct source *sources; /* a hash table by node */
    struct evidence evidence;
};

struct dump {
    struct arena *arena; /* holds the dump itself */
    json_t *job;
    Pb__JobKey *key;
    int64_t began_ms;
    int64_t began_wall_ms;
    struct part parts[DUMP_MAX_WORLDS];
    size_t part_count;
    size_t omitted;
    size_t awaited;
    bool each_thread;
    struct threads_budget budget;
};

static enum fate first_fate(struct detector *detector, const struct node *node,
                            int64_t now_ms)
{
    if (node->ended)
        return ANSWERED;
    if (roster_is_stale(detector_roster(detector), node, now_ms))
        return SILENT;
    return node->unsampled && !detector_suspects_hang(detector) ? SPARED
                                                                : AWAITED;
}

static void add_part(struct dump *dump, struct world *world)
{
    struct detector *detector = world_detector(world);
    struct roster *roster = detector_roster(detector);
    struct survey survey = survey_take(roster, dump->began_ms);
    struct node_evidence *nodes;
    struct part *part;

    if (survey.live_nodes + survey.stale_nodes == 0)
        return;
    if (dump->part_count == DUMP_MAX_WORLDS) {
        dump->omitted++;
        return;
    }
    nodes = arena_alloc(dump->arena, HASH_COUNT(roster->nodes), sizeof(*nodes));
    part = &dump->parts[dump->part_count++];
    part->world = arena_strdup(dump->arena, world_name(world));
    part->evidence = (struct evidence){.size = roster->size, .nodes = nodes};
    ROSTER_FOREACH (roster, node) {
        struct source *source = arena_alloc(dump->arena, 1, sizeof(*source));
        const char *name = arena_strdup(dump->arena, node->name);

        source->evidence = &nodes[part->evidence.node_count++];
        source->evidence->node = name;
        source->evidence->report = rounds_stand_in(roster, node, dump->arena);
        source->fate = first_fate(detector, node, dump->began_ms);
        dump->awaited += source->fate == AWAITED;
        source->ask_ms = dump->began_ms;
        source->each_thread = dump->each_thread && source->fate == AWAITED &&
                              threads_may_ask(&dump->budget);
        HASH_ADD_KEYPTR(hh, part->sources, name, strlen(name), source);
    }
}

static void add_if_troubled(void *dump, struct world *world)
{
    if (detector_hang(world_detector(world)))
        add_part(dump, world);
}

static void add_if_well(void *dump, struct world *world)
{
    if (!detector_hang(world_detector(world)))
        add_part(dump, world);
}

struct dump *dump_begin(const struct job *job, bool each_thread, int64_t now_ms)
{
    struct arena *arena = arena_create();
    struct dump *dump = arena_alloc(arena, 1, sizeof(*dump));

    dump->arena = arena;
    dump->job = xcheck(json_deep_copy(job_document(job)->job));
    dump->key = codec_copy(arena, &job_key(job)->base);
    dump->each_thread = each_thread;
    dump->began_ms = now_ms;
    dump->began_wall_ms = clock_wall_ms();
    job_each_world(job, add_if_troubled, dump);
    job_each_world(job, add_if_well, dump);
    return dump;
}

void dump_destroy(struct dump *dump)
{
    if (!dump)
        return;
    for (size_t i = 0; i < dump->part_count; i++)
        HASH_CLEAR(hh, dump->parts[i].sources);
    json_decref(dump->job);
    arena_destroy(dump->arena);
}

static struct part *find_part(struct dump *dump, const char *world)
{
    for (size_t i = 0; i < dump->part_count; i++) {
        if (text_equal(dump->parts[i].world, world))
            return &dump->parts[i];
    }
    return NULL;
}

static uint64_t own_number(const struct dump *dump)
{
    return OWN_NUMBERS + (uint64_t)dump->began_ms;
}

bool dump_take(struct dump *dump, const char *node, const Pb__Report *report)
{
    struct part *part = find_part(dump, report->world);
    struct source *source = NULL;
    Pb__Report kept = *report;

    if (part && report->has_round)
        HASH_FIND_STR(part->sources, node, source);
    if (!source || source->fate == ANSWERED ||
        (source->each_thread && report->round != own_number(dump)))
        return false;
    if (!source->each_thread ||
        (kept.each_thread &&
         !threads_may_keep(&dump->budget, kept.each_thread)))
        kept.each_thread = NULL;
    dump->awaited -= source->fate == AWAITED;
    source->fate = ANSWERED;
    source->evidence->report = codec_copy(dump->arena, &kept.base);
    return dump->awaited == 0;
}

struct pursuit {
    struct dump *dump;
    int64_t now_ms;
    dump_ask_fn *ask;
    void *owner;
    bool complete;
};

static void pursue_world(void *owner, struct world *world)
{
    struct pursuit *pursuit = owner;
    struct dump *dump = pursuit->dump;
    struct detector *detector = world_detector(world);
    struct roster *roster = detector_roster(detector);
    struct part *part = find_part(dump, world_name(world));
    Pb__Round round = PB__ROUND__INIT;

    if (!part)
        return;
    round.job = dump->key;
    round.world = part->world;
    round.number = own_number(dump);
    round.has_stacks_only = round.stacks_only = true;
    round.has_gentle = round.gentle = !detector_suspects_hang(detector);
    ROSTER_FOREACH (roster, node) {
        struct source *source;

        HASH_FIND_STR(part->sources, node->name, source);
        if (!source || source->fate != AWAITED)
            continue;
        if (node->ended) {
            dump->awaited--;
            source->fate = ANSWERED;
            source->evidence->report =
                rounds_stand_in(roster, node, dump->arena);
            continue;
        }
        pursuit->complete = false;
        /* An agent keeps only its latest request, so ours could displace the
         * detector's. The answer to that one serves us too, but for the
         * list of threads. */
        if (pursuit->now_ms < source->ask_ms || detector_awaits(detector, node))
            continue;
        source->ask_ms = pursuit->now_ms + DUMP_RESEND_MS;
        round.has_each_thread = round.each_thread = source->each_thread;
        pursuit->ask(pursuit->owner, node->name, &round);
    }
}

bool dump_pursue(struct dump *dump, const struct job *job, int64_t now_ms,
                 dump_ask_fn *ask, void *owner)
{
    struct pursuit pursuit = {dump, now_ms, ask, owner, true};

    if (now_ms - dump->began_ms < DUMP_WAIT_MS)
        job_each_world(job, pursue_world, &pursuit);
    return pursuit.complete;
}

static void add_threads(json_t *json, const struct part *part)
{
    json_t *threads = xcheck(json_array());
    json_t *unlisted = xcheck(json_array());

    for (size_t i = 0; i < part->evidence.node_count; i++) {
        const struct node_evidence *each = &part->evidence.nodes[i];
        const Pb__ThreadList *list = each->report->each_thread;

        if (list)
            threads_append(threads, each->node, list);
        if (!list || !list->whole)
            json_array_append_new(unlisted, json_string(each->node));
    }
    json_object_set_new(json, "each_thread", threads);
    json_object_set_new(json, "unlisted_nodes", unlisted);
}

static json_t *part_json(const struct part *part, bool each_thread)
{
    json_t *json = xcheck(json_pack("{ss s[] s[]}", "world", part->world,
                                    "silent_nodes", "spared_nodes"));
    json_t *stacks = diagnose_stacks(&part->evidence);

    for (const struct source *each = part->sources; each;
         each = each->hh.next) {
        if (each->fate != ANSWERED)
            json_array_append_new(json_object_get(json, each->fate == SPARED
                                                            ? "spared_nodes"
                                                            : "silent_nodes"),
                                  json_string(each->evidence->node));
    }
    json_object_update(json, stacks);
    json_decref(stacks);
    if (each_thread)
        add_threads(json, part);
    return json;
}

json_t *dump_result(const struct dump *dump)
{
    json_t *stacks = xcheck(json_array());
    char taken[CLOCK_TEXT_SIZE];

    for (size_t i = 0; i < dump->part_count; i++)
        json_array_append_new(stacks,
                              part_json(&dump->parts[i], dump->each_thread));
    return xcheck(json_pack(
        "{si sO ss so sI}", "format", STORE_REPORT_FORMAT, "job", dump->job,
        "taken", clock_format(dump->began_wall_ms, taken), "stacks", stacks,
        "omitted_worlds", (json_int_t)dump->omitted));
}
