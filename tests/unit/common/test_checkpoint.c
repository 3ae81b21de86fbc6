#include "tests/unit/unit.h"

#include <string.h>

#include "common/verdict/checkpoint.h"
#include "common/wire/codec.h"

enum {
    NOW_MS = 1000000,
    /* What is so of a partial checkpoint. */
    TEMPORARY = 1 << 0,
    OPEN = 1 << 1,
    NAMED = 1 << 2,
    SHORT = 1 << 3,    /* there was a larger one before */
    AS_LARGE = 1 << 4, /* there was one as large */
    WENT_ON = 1 << 5,
    OUTLASTED = 1 << 6,
    FULL = 1 << 7,
    FOLLOWED = 1 << 8,
};

struct bench {
    struct arena *arena;
    struct set_evidence *sets;
    size_t count;
};

static Pb__FileSet *add_set(struct bench *bench, const char *node, char *path,
                            uint64_t age_ms, uint64_t bytes)
{
    Pb__FileSet *set = codec_new(bench->arena, &pb__file_set__descriptor);

    set->id = bench->count + 1;
    set->path = set->pattern = path;
    set->files = 1;
    set->bytes = bytes;
    set->began_ms = set->ended_ms = age_ms;
    ARENA_APPEND(bench->arena, bench->sets, bench->count,
                 ((struct set_evidence){"w", node, 2, set, NOW_MS}));
    return set;
}

static void make_partial(struct bench *bench, Pb__FileSet *set, char *ranks,
                         unsigned flags)
{
    Pb__PartialFile *file =
        codec_new(bench->arena, &pb__partial_file__descriptor);

    file->path = set->path;
    file->bytes = set->bytes;
    file->ranks = ranks;
    file->temporary = (flags & TEMPORARY) != 0;
    file->open = (flags & OPEN) != 0;
    set->named = (flags & NAMED) != 0;
    set->went_on = (flags & WENT_ON) != 0;
    set->outlasted = (flags & (WENT_ON | OUTLASTED)) != 0;
    if (flags & FULL)
        set->shortage = PB__SHORTAGE__NO_SPACE;
    ARENA_APPEND(bench->arena, set->partial, set->n_partial, file);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void scratch_is_told_from_a_broken_checkpoint(UNUSED void **state)
{
    static const struct {
        unsigned flags;
        enum ending ending;
        const char *certainty;
    } cases[] = {
        {TEMPORARY, ENDING_CLEAN, "none"},
        {TEMPORARY | NAMED, ENDING_CLEAN, "none"},
        {TEMPORARY | AS_LARGE, ENDING_CLEAN, "none"},
        {TEMPORARY | SHORT, ENDING_CLEAN, "confirmed"},
        {TEMPORARY | SHORT | WENT_ON, ENDING_CLEAN, "none"},
        {TEMPORARY | FULL, ENDING_CLEAN, "confirmed"},
        {TEMPORARY | FULL | WENT_ON, ENDING_CLEAN, "none"},
        {TEMPORARY | FULL | NAMED | WENT_ON, ENDING_CLEAN, "confirmed"},
        {TEMPORARY | NAMED, ENDING_FAILED, "confirmed"},
        {TEMPORARY | NAMED | WENT_ON, ENDING_FAILED, "none"},
        {TEMPORARY | SHORT | FOLLOWED, ENDING_KILLED, "none"},
        {TEMPORARY, ENDING_KILLED, "suspected"},
        {TEMPORARY | OUTLASTED, ENDING_KILLED, "none"},
        {OPEN | NAMED | SHORT, ENDING_CLEAN, "none"},
        {OPEN | NAMED, ENDING_FAILED, "none"},
        {OPEN | NAMED | SHORT, ENDING_FAILED, "confirmed"},
        {OPEN | NAMED, ENDING_KILLED, "confirmed"},
        {OPEN | NAMED | WENT_ON, ENDING_KILLED, "none"},
        {NAMED | FULL, ENDING_CLEAN, "confirmed"},
        {NAMED | FULL | AS_LARGE, ENDING_CLEAN, "none"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench bench = {.arena = arena_create()};
        unsigned flags = cases[i].flags;
        struct checkpoint_list list;
        json_t *incident;

        if (flags & (SHORT | AS_LARGE))
            add_set(&bench, "n1", "/a", 60000, flags & SHORT ? 200 : 100);
        make_partial(&bench, add_set(&bench, "n1", "/b", 30000, 100), "0",
                     flags);
        if (flags & FOLLOWED)
            add_set(&bench, "n1", "/c", 100, 200);
        list = checkpoint_merge(bench.sets, bench.count, bench.arena);
        incident = checkpoint_incomplete(&list, cases[i].ending, NOW_MS);
        if (strcmp(incident ? text_at(incident, "certainty") : "none",
                   cases[i].certainty) != 0)
            fail_msg("case %zu is not %s", i, cases[i].certainty);
        json_decref(incident);
        arena_destroy(bench.arena);
    }
}

static void nodes_are_merged(UNUSED void **state)
{
    struct bench bench = {.arena = arena_create()};
    struct checkpoint_list list;
    json_t *facts, *history, *partial;

    add_set(&bench, "n1", "/a.0", 90000, 100);
    add_set(&bench, "n2", "/a.1", 89000, 100);
    add_set(&bench, "n1", "/b.0", 60000, 100);
    add_set(&bench, "n2", "/b.1", 60000, 100)->lost = true;
    make_partial(&bench, add_set(&bench, "n1", "/c", 900, 10), "0", OPEN);
    make_partial(&bench, add_set(&bench, "n2", "/c", 800, 30), "1", OPEN);
    list = checkpoint_merge(bench.sets, bench.count, bench.arena);
    facts = checkpoint_facts(&list, "w", NULL, (struct storage_evidence){0},
                             NOW_MS);
    history = checkpoint_history(&list);
    partial = json_object_get(facts, "partial");
    assert_int_equal(json_array_size(partial), 1);
    assert_string_equal(text_at(json_array_get(partial, 0), "ranks"), "0-1");
    assert_int_equal(
        json_integer_value(json_object_get(facts, "partial_bytes")), 30);
    assert_string_equal(text_at(facts, "last_complete"), "/a.0");
    assert_int_equal(json_array_size(history), 2);
    assert_int_equal(list.items[0].bytes, 200);
    json_decref(facts);
    json_decref(history);
    arena_destroy(bench.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scratch_is_told_from_a_broken_checkpoint),
        cmocka_unit_test(nodes_are_merged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
