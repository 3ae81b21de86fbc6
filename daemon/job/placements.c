#include "daemon/job/placements.h"

#include <string.h>

#include "common/hostlist.h"
#include "common/report/field.h"

enum {
    MAX_NAME_BYTES = 255,
    MAX_LIST_BYTES = 120,
};

static bool is_host_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz"
                                 "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:");

    return length > 0 && length <= MAX_NAME_BYTES && name[length] == '\0';
}

static json_t *entry_of(const char *node, const char *ranks)
{
    return xcheck(json_pack("{ss ss}", "node", node, "ranks", ranks));
}

static bool is_sound(const Pb__Report *report)
{
    struct rankpile pile = {0};
    struct rankset repeats = {0};
    bool sound = report->n_placements <= PLACEMENTS_MAX_NODES;

    for (size_t i = 0; sound && i < report->n_placements; i++) {
        const Pb__Placement *placement = report->placements[i];
        struct rankset ranks = {0};

        sound = is_host_name(placement->node) &&
                rankset_add_text(&ranks, placement->ranks) == 0 &&
                ranks.range_count > 0 &&
                ranks.ranges[ranks.range_count - 1].last < report->size;
        rankpile_add(&pile, &ranks);
        rankset_clear(&ranks);
    }
    rankset_add_repeats(&repeats, &pile);
    sound = sound && repeats.range_count == 0;
    rankset_clear(&repeats);
    rankpile_clear(&pile);
    return sound;
}

json_t *placements_read(const Pb__Report *report)
{
    json_t *table;

    if (report->n_placements == 0 || !is_sound(report))
        return NULL;
    table = xcheck(json_array());
    for (size_t i = 0; i < report->n_placements; i++)
        json_array_append_new(table, entry_of(report->placements[i]->node,
                                              report->placements[i]->ranks));
    return table;
}

json_t *placements_unseen(const json_t *table, const struct rankset *seen)
{
    struct arena *arena = arena_create();
    json_t *unseen = xcheck(json_array());
    const json_t *entry;
    size_t i;

    json_array_foreach (table, i, entry) {
        struct rankset ranks = {0};

        if (field_raw(entry, "node") && field_raw(entry, "ranks"))
            rankset_add_text(&ranks, field_raw(entry, "ranks"));
        rankset_remove_set(&ranks, seen);
        if (ranks.range_count > 0)
            json_array_append_new(unseen,
                                  entry_of(field_raw(entry, "node"),
                                           rankset_text(&ranks, arena)));
        rankset_clear(&ranks);
    }
    arena_destroy(arena);
    return unseen;
}

char *placements_notice(const json_t *table, const struct rankset *seen)
{
    json_t *unseen = placements_unseen(table, seen);
    size_t count = json_array_size(unseen);
    struct arena *arena = arena_create();
    const char **nodes = arena_alloc(arena, count + 1, sizeof(*nodes));
    char *text = NULL;

    for (size_t i = 0; i < count; i++)
        nodes[i] = field_raw(json_array_get(unseen, i), "node");
    if (count > 0)
        text = xasprintf("The launcher says that the ranks that cannot be seen "
                         "run on %s.",
                         hostlist_text(nodes, count, MAX_LIST_BYTES, arena));
    arena_destroy(arena);
    json_decref(unseen);
    return text;
}
