/* Rank sets and host lists. The input is two lines of text. */
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/hostlist.h"
#include "common/rankset.h"
#include "tests/fuzz/lib/check.h"

/* Past this, a list that expands is not written again, which is slow. */
#define MAX_NAMES_WRITTEN 2000

static void check_form(const struct rankset *set, struct arena *arena)
{
    const char *text = rankset_text(set, arena);
    struct rankset again = {0};

    for (size_t i = 0; i < set->range_count; i++) {
        CHECK(set->ranges[i].first <= set->ranges[i].last);
        CHECK(set->ranges[i].last <= RANKSET_MAX_RANK);
        CHECK(i == 0 || set->ranges[i].first > set->ranges[i - 1].last + 1);
    }
    CHECK(rankset_add_text(&again, text) == 0 && rankset_equal(set, &again));
    rankset_clear(&again);
}

struct algebra {
    struct rankset a, b, either, both, only_a;
};

static void check_rank(const struct algebra *sets, uint32_t rank)
{
    bool in_a = rankset_has(&sets->a, rank);
    bool in_b = rankset_has(&sets->b, rank);

    CHECK(rankset_has(&sets->either, rank) == (in_a || in_b));
    CHECK(rankset_has(&sets->both, rank) == (in_a && in_b));
    CHECK(rankset_has(&sets->only_a, rank) == (in_a && !in_b));
}

static void check_edges(const struct algebra *sets, const struct rankset *set)
{
    for (size_t i = 0; i < set->range_count; i++) {
        check_rank(sets, set->ranges[i].first - 1);
        check_rank(sets, set->ranges[i].first);
        check_rank(sets, set->ranges[i].last);
        check_rank(sets, set->ranges[i].last + 1);
    }
}

static void check_pile(const struct algebra *sets)
{
    struct rankpile pile = {0};
    struct rankset all = {0};
    struct rankset repeats = {0};

    rankpile_add(&pile, &sets->a);
    rankpile_add(&pile, &sets->b);
    rankset_add_pile(&all, &pile);
    rankset_add_repeats(&repeats, &pile);
    CHECK(rankset_equal(&all, &sets->either));
    CHECK(rankset_equal(&repeats, &sets->both));
    rankset_clear(&all);
    rankset_clear(&repeats);
    rankpile_clear(&pile);
}

static void try_ranks(const char *a, const char *b, struct arena *arena)
{
    struct algebra sets = {0};
    struct rankset *all[] = {&sets.a, &sets.b, &sets.either, &sets.both,
                             &sets.only_a};

    CHECK(rankset_add_text(&sets.a, a) == 0 || sets.a.range_count == 0);
    rankset_add_text(&sets.b, b);
    rankset_add_set(&sets.either, &sets.a);
    rankset_add_text(&sets.either, b);
    rankset_add_set(&sets.both, &sets.a);
    rankset_keep_set(&sets.both, &sets.b);
    rankset_add_set(&sets.only_a, &sets.a);
    rankset_remove_set(&sets.only_a, &sets.b);
    CHECK(rankset_count(&sets.either) + rankset_count(&sets.both) ==
          rankset_count(&sets.a) + rankset_count(&sets.b));
    CHECK(rankset_overlaps(&sets.a, &sets.b) == (sets.both.range_count > 0));
    check_edges(&sets, &sets.a);
    check_edges(&sets, &sets.b);
    check_pile(&sets);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        check_form(all[i], arena);
        rankset_clear(all[i]);
    }
}

static int by_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool has_all(char **names, size_t count, char **wanted, size_t wants)
{
    qsort(names, count, sizeof(*names), by_bytes);
    for (size_t i = 0; i < wants; i++) {
        if (!bsearch(&wanted[i], names, count, sizeof(*names), by_bytes))
            return false;
    }
    return true;
}

static void try_hosts(const char *list, struct arena *arena)
{
    struct error err;
    size_t count, count_after;
    char **names = hostlist_expand(list, &count, arena, &err);
    const char *const *view = (const char *const *)names;
    char **after;

    CHECK(!names || (count > 0 && count <= HOSTLIST_MAX_NAMES));
    if (!names || count > MAX_NAMES_WRITTEN)
        return;
    CHECK(*hostlist_text(view, count, 20, arena));
    after = hostlist_expand(hostlist_text(view, count, SIZE_MAX, arena),
                            &count_after, arena, &err);
    /* Brackets may put a name's tail over a limit that the name was within. */
    CHECK(after || text_equal(err.text, "a name is too long"));
    CHECK(!after || (has_all(after, count_after, names, count) &&
                     has_all(names, count, after, count_after)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    char *rest = arena_take(arena, strndup((const char *)data, size));
    const char *a = strsep(&rest, "\n");
    const char *b = rest ? strsep(&rest, "\n") : "";

    try_ranks(a, b, arena);
    try_hosts(a, arena);
    CHECK((hostlist_compare(a, b) == 0) == text_equal(a, b));
    CHECK((hostlist_compare(a, b) < 0) == (hostlist_compare(b, a) > 0));
    arena_destroy(arena);
    return 0;
}
