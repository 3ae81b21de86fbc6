/* A world as an element of a report's "worlds", and back. */
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "daemon/job/document.h"
#include "daemon/job/findings.h"
#include "daemon/job/placements.h"

/* A node's first reports may come before its ranks have their boards. */
static const char *rung_name(const struct world *world,
                             const struct roster *roster)
{
    unsigned rungs = 0;

    ROSTER_FOREACH (roster, node)
        rungs |= node->rung ? 1U << node->rung : 0;
    if (rungs == 1U << PB__RUNG__COUNTERS)
        return "probe";
    return rungs & 1U << PB__RUNG__PROC || (!rungs && world->on_proc)
               ? "proc"
               : "tripwires";
}

/* In quarters of a second, which JSON prints without a tail of digits. */
static json_t *pause_seconds(int64_t ms)
{
    int64_t quarters = (ms + 125) / 250;

    return json_real((double)quarters / 4);
}

static void add_pauses(const struct world *world, json_t *summary)
{
    const struct pause_lengths *longest =
        detector_longest_pauses(world->detector);

    json_object_set_new(summary, "longest_blocked_seconds",
                        pause_seconds(longest->blocked_ms));
    json_object_set_new(summary, "longest_quiet_seconds",
                        pause_seconds(longest->quiet_ms));
}

/* Nodes are only ever added. Earlier summaries keep their own list. */
static json_t *sorted_nodes(struct world *world, const struct roster *roster)
{
    size_t known = json_array_size(world->nodes);
    size_t index = 0;
    json_t *nodes;

    if (world->nodes && known == HASH_COUNT(roster->nodes))
        return world->nodes;
    nodes = xcheck(json_array());
    json_array_extend(nodes, world->nodes);
    ROSTER_FOREACH (roster, node) {
        if (index++ >= known)
            document_insert_node(nodes, node->name);
    }
    json_decref(world->nodes);
    return world->nodes = nodes;
}

json_t *world_summary(struct world *world)
{
    struct roster *roster = detector_roster(world->detector);
    struct arena *arena = arena_create();
    json_t *nodes = json_incref(sorted_nodes(world, roster));
    struct rankset unseen = {0};
    json_t *summary;

    if (roster->size > 0)
        rankset_add_range(&unseen, 0, roster->size - 1);
    rankset_add_set(&world->seen, roster_seen(roster));
    rankset_remove_set(&unseen, &world->seen);
    summary = json_pack("{ss sI ss ss ss so sb sb}", "world", world->name,
                        "size", (json_int_t)roster->size, "seen_ranks",
                        rankset_text(&world->seen, arena), "unseen_ranks",
                        rankset_text(&unseen, arena), "rung",
                        rung_name(world, roster), "nodes", nodes, "uses_mpi",
                        roster->uses_mpi, "ended", world->finished);
    json_object_set_new(summary, "unseen_nodes",
                        placements_unseen(world->placements, &world->seen));
    json_object_set_new(summary, "executable", json_string(world->executable));
    json_object_set_new(summary, "mpi_library",
                        json_string(world->mpi_library));
    add_pauses(world, summary);
    rankset_clear(&unseen);
    arena_destroy(arena);
    return xcheck(summary);
}

static int64_t monotonic_ms(const json_t *incident, const char *name,
                            int64_t now_ms)
{
    int64_t ago_ms = clock_wall_ms() - clock_parse(field_raw(incident, name));

    return now_ms - (ago_ms > 0 ? ago_ms : 0);
}

static int64_t pause_ms(const json_t *summary, const char *name)
{
    double ms = 1000 * json_number_value(json_object_get(summary, name));

    return (int64_t)MIN(MAX(ms, 0), (double)FOREVER);
}

static void restore_pauses(struct world *world, const json_t *summary)
{
    struct pause_lengths *longest = detector_longest_pauses(world->detector);

    longest->blocked_ms = pause_ms(summary, "longest_blocked_seconds");
    longest->quiet_ms = pause_ms(summary, "longest_quiet_seconds");
}

void world_restore(struct world *world, const json_t *summary,
                   json_t *incidents, int64_t now_ms)
{
    struct roster *roster = detector_roster(world->detector);
    json_t *each;
    size_t i;

    json_array_foreach (json_object_get(summary, "nodes"), i, each) {
        if (json_is_string(each))
            roster_expect(roster, json_string_value(each), now_ms);
    }
    roster->size = json_integer_value(json_object_get(summary, "size"));
    roster->uses_mpi = json_is_true(json_object_get(summary, "uses_mpi"));
    world_set_text(&world->executable, field_raw(summary, "executable"));
    world_set_text(&world->mpi_library, field_raw(summary, "mpi_library"));
    restore_pauses(world, summary);
    if (field_raw(summary, "seen_ranks"))
        rankset_add_text(&world->seen, field_raw(summary, "seen_ranks"));
    if (json_array_size(json_object_get(summary, "unseen_nodes")) > 0)
        world->placements =
            json_deep_copy(json_object_get(summary, "unseen_nodes"));
    /* Agents come back one by one, and its owner has been told if need be. */
    world->coverage.told = true;
    json_array_foreach (incidents, i, each) {
        if (world->incident || field_raw(each, "resolved") ||
            !text_equal(field_raw(each, "world"), world->name) ||
            text_equal(field_raw(each, "kind"), "checkpoint_incomplete"))
            continue;
        world->incident = json_incref(each);
        world->detected_ms = monotonic_ms(each, "detected", now_ms);
        detector_restore(world->detector, each,
                         monotonic_ms(each, "began", now_ms),
                         world->detected_ms);
    }
}
