#include "common/report/stacks.h"

#include <stdlib.h>

#include "common/report/field.h"
#include "common/report/phrase.h"
#include "common/report/tree.h"

enum {
    MOST_GROUPS = 256,
    MOST_THREADS = 3,
    THREAD_LINES = 7,
    LEAST_TREE_LINES = 6,
    NODES_BYTES = 30,
};

/* Trails, the most telling first. */
struct trails {
    const struct trail **items;
    size_t count;
};

static int by_address(const void *a, const void *b)
{
    const struct trail *left = *(const struct trail *const *)a;
    const struct trail *right = *(const struct trail *const *)b;

    return (left > right) - (left < right);
}

static int by_worth(const void *a, const void *b)
{
    const struct trail *left = *(const struct trail *const *)a;
    const struct trail *right = *(const struct trail *const *)b;

    if (left->culprit != right->culprit)
        return left->culprit ? -1 : 1;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return by_address(a, b);
}

static struct trails read_trails(struct arena *arena, const json_t *groups,
                                 const struct rankset *culprits)
{
    size_t count = json_array_size(groups);
    struct trail *all = arena_alloc(arena, count, sizeof(*all));
    struct trails trails = {arena_alloc(arena, count, sizeof(struct trail *)),
                            count};

    for (size_t i = 0; i < count; i++) {
        all[i] = trail_read(arena, json_array_get(groups, i), culprits);
        trails.items[i] = &all[i];
    }
    qsort(trails.items, count, sizeof(struct trail *), by_worth);
    return trails;
}

/* However many groups the culprits form, show what they differ from. */
static void promote_majority(struct trails *trails)
{
    size_t i = 0;

    while (i < trails->count && trails->items[i]->culprit)
        i++;
    for (; i > 1 && i < trails->count; i--) {
        const struct trail *majority = trails->items[i];

        trails->items[i] = trails->items[i - 1];
        trails->items[i - 1] = majority;
    }
}

/* Draws the first count trails, in the order of the report. */
static bool draw_some(struct page *page, const struct trails *trails,
                      size_t count, struct tree_options options)
{
    const struct trail **some =
        arena_copy(page->arena, trails->items, count * sizeof(struct trail *));

    qsort(some, count, sizeof(struct trail *), by_address);
    return tree_draw(page, some, count, options);
}

static bool spans_nodes(const struct trails *trails)
{
    const json_t *first = NULL;

    for (size_t i = 0; i < trails->count; i++) {
        const json_t *nodes = json_object_get(trails->items[i]->group, "nodes");
        const json_t *node = json_array_get(nodes, 0);

        if (json_array_size(nodes) > 1 ||
            (first && node && !json_equal(first, node)))
            return true;
        first = first ? first : node;
    }
    return false;
}

static void add_fold(struct page *page, const json_t *incident,
                     const struct trails *trails, size_t shown,
                     const char *more)
{
    const json_t *omitted = json_object_get(incident, "omitted");
    uint64_t groups = field_count(omitted, "groups") + trails->count - shown;
    uint64_t ranks = field_count(omitted, "ranks");
    bool pointer = !page->style.full;

    for (size_t i = shown; i < trails->count; i++)
        ranks += trails->items[i]->count;
    if (groups > 0)
        page_wrap(
            page, TONE_FAINT,
            arena_printf(
                page->arena, "... and %s in %s%s%s",
                phrase_count(page->arena, ranks,
                             field_flag(incident, "pasted") ? "stack" : "rank"),
                phrase_count(page->arena, groups, "more group"),
                pointer ? ": " : "", pointer ? more : ""),
            2);
}

static void add_culprit_nodes(struct page *page, const json_t *incident,
                              const struct rankset *culprits)
{
    const char *nodes =
        field_nodes(page->arena, incident, "culprit_nodes", NODES_BYTES);

    if (*nodes && culprits->range_count > 0)
        page_wrap(page, TONE_PLAIN,
                  arena_printf(page->arena, "%s on %s.",
                               rankset_count(culprits) == 1
                                   ? "The culprit runs"
                                   : "The culprits run",
                               nodes),
                  1);
}

static struct page draw_threads(const struct page *parent,
                                const json_t *incident,
                                const struct rankset *culprits,
                                size_t max_lines)
{
    struct trails threads = read_trails(
        parent->arena, json_object_get(incident, "threads"), culprits);
    size_t count = 0;

    for (size_t i = 0; i < threads.count && count < MOST_THREADS; i++) {
        if (threads.items[i]->culprit && trail_tells(threads.items[i]))
            threads.items[count++] = threads.items[i];
    }
    for (; count > 0; count--) {
        struct page page = page_start(parent->arena, &parent->style);

        page_line(&page, "");
        page_line(&page, arena_printf(page.arena, "Other threads of %s:",
                                      field_culprits(page.arena, incident)));
        draw_some(&page, &threads, count,
                  (struct tree_options){.threads = true});
        if (page.count <= max_lines)
            return page;
    }
    return page_start(parent->arena, &parent->style);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

void stacks_draw(struct page *page, const json_t *incident, size_t max_lines,
                 const char *more)
{
    struct rankset culprits =
        field_ranks(page->arena, incident, "culprit_ranks");
    struct trails trails = read_trails(
        page->arena, json_object_get(incident, "groups"), &culprits);
    struct tree_options options = {.nodes = spans_nodes(&trails)};
    size_t spare = max_lines - smaller(max_lines, LEAST_TREE_LINES);
    struct page threads =
        draw_threads(page, incident, &culprits, smaller(spare, THREAD_LINES));

    promote_majority(&trails);
    for (size_t shown = smaller(trails.count, smaller(max_lines, MOST_GROUPS));
         shown > 0; shown--) {
        struct page tree = page_start(page->arena, &page->style);
        bool has_nodes = draw_some(&tree, &trails, shown, options);

        add_fold(&tree, incident, &trails, shown, more);
        if (options.nodes && !has_nodes)
            add_culprit_nodes(&tree, incident, &culprits);
        page_append(&tree, &threads);
        if (tree.count <= max_lines || shown == 1) {
            page_append(page, &tree);
            return;
        }
    }
}
