#include "common/report/dump.h"

#include "common/report/field.h"
#include "common/report/listing.h"
#include "common/report/phrase.h"
#include "common/report/stacks.h"

enum {
    TREE_LINES = 18,
    NODES_BYTES = 40,
};

static void add_absent(struct page *page, const json_t *world, const char *key,
                       const char *what, const char *why)
{
    const char *nodes = field_nodes(page->arena, world, key,
                                    page->style.full ? SIZE_MAX : NODES_BYTES);

    if (*nodes)
        page_wrap(page, TONE_WARNING,
                  arena_printf(page->arena, "%s %s: %s.", what, nodes, why), 3);
}

static void add_world(struct page *page, const json_t *world, const char *id)
{
    struct arena *arena = page->arena;

    page_line(page, "");
    page_wrap(
        page, TONE_PLAIN,
        arena_printf(arena, "%s of %s:",
                     phrase_count(arena, field_count(world, "size"), "rank"),
                     field_text_or(arena, world, "world", "a world")),
        1);
    stacks_draw(page, world, page->style.full ? SIZE_MAX : TREE_LINES,
                arena_printf(arena, "jobpulse stacks %s --full", id));
    add_absent(page, world, "silent_nodes", "No stacks from",
               "jobpulse-agent did not answer");
    add_absent(page, world, "spared_nodes", "No stacks from",
               "without perf events they would interrupt the ranks, which is "
               "done only for a suspected hang");
    if (page->style.full)
        listing_draw(page, world);
    listing_draw_threads(page, json_object_get(world, "each_thread"));
    add_absent(page, world, "unlisted_nodes", "Not every thread is listed for",
               "there are too many, or no list came from there");
}

void dump_render(FILE *out, const json_t *dump,
                 const struct render_style *style)
{
    struct arena *arena = arena_create();
    struct page page = page_start(arena, style);
    const json_t *stacks = json_object_get(dump, "stacks");
    const char *id =
        field_text_or(arena, json_object_get(dump, "job"), "id", "JOB");
    uint32_t omitted = field_count(dump, "omitted_worlds");

    page_wrap(
        &page, TONE_STRONG,
        arena_printf(arena, "job %s: stacks at %s", id,
                     field_text_or(arena, dump, "taken", "an unknown time")),
        2);
    if (json_array_size(stacks) == 0)
        page_line(&page, "It has no ranks at the moment.");
    for (size_t i = 0; i < json_array_size(stacks); i++)
        add_world(&page, json_array_get(stacks, i), id);
    if (omitted > 0)
        page_line(&page,
                  arena_printf(arena, "... and %s, not dumped",
                               phrase_count(arena, omitted, "more world")));
    page_write(&page, out);
    arena_destroy(arena);
}
