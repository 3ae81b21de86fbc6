#include "common/report/checkpoints.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"

enum {
    GROWING_SECONDS = 1
};

const char *checkpoints_obstacle_text(const char *obstacle)
{
    static const char *const texts[][2] = {
        {"disk_full", "the disk is full"},
        {"no_inodes", "the disk is out of inodes"},
        {"quota", "the disk quota is used up"},
        {"size_limit", "the file size limit (ulimit -f) is reached"},
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (text_equal(obstacle, texts[i][0]))
            return texts[i][1];
    }
    return NULL;
}

static const char *size_of(struct arena *arena, const json_t *object,
                           const char *key)
{
    static const char *const units[] = {"bytes", "KiB", "MiB",
                                        "GiB",   "TiB", "PiB"};
    double size = field_real(object, key);
    size_t unit = 0;

    for (; size >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return arena_printf(arena, "%.*g %s", size < 9.95 ? 2 : 4,
                        size < 9.95 ? size : (double)(int64_t)(size + 0.5),
                        units[unit]);
}

/* "state.*, 09:41 UTC". A directory goes by its own name. */
static const char *name_and_time(struct arena *arena, const json_t *set)
{
    const char *name = text_basename(field_text_or(arena, set, "pattern", "?"));
    const char *ended = field_text(arena, set, "ended");

    if (text_equal(name, "*"))
        name = text_basename(field_text_or(arena, set, "path", "?"));
    if (clock_parse(ended) < 0)
        return name;
    return arena_printf(arena, "%s, %.5s UTC", name, strchr(ended, 'T') + 1);
}

static const char *partial_text(struct arena *arena, const json_t *facts)
{
    const json_t *files = json_object_get(facts, "partial");
    const json_t *answers = json_object_get(facts, "storage_answers");
    const char *obstacle =
        checkpoints_obstacle_text(field_text(arena, facts, "obstacle"));
    bool growing = false;

    if (json_array_size(files) == 0)
        return "no partial file.";
    for (size_t i = 0; i < json_array_size(files); i++)
        growing |= field_real(json_array_get(files, i), "still_seconds") <
                   GROWING_SECONDS;
    return arena_printf(arena, "%s (%s)%s%s%s.%s",
                        phrase_count(arena, field_count(facts, "partial_files"),
                                     "partial file"),
                        size_of(arena, facts, "partial_bytes"),
                        growing ? "" : ", not growing", obstacle ? ": " : "",
                        obstacle ? obstacle : "",
                        json_is_true(answers)    ? " Storage answers."
                        : json_is_false(answers) ? " Storage does not answer."
                                                 : "");
}

static void draw_file(struct page *page, const json_t *file)
{
    struct arena *arena = page->arena;
    struct rankset ranks = field_ranks(arena, file, "ranks");

    page_line(
        page,
        arena_printf(
            arena, "  %s  %s  %s%s  last grew %s before",
            field_text_or(arena, file, "path", "?"),
            size_of(arena, file, "bytes"),
            ranks.range_count ? phrase_ranks(arena, &ranks) : "writer unknown",
            field_flag(file, "ranks_inferred") ? " (inferred)" : "",
            phrase_duration(arena, field_real(file, "still_seconds"))));
}

void checkpoints_draw_facts(struct page *page, const json_t *incident)
{
    struct arena *arena = page->arena;
    const json_t *facts = json_object_get(incident, "checkpoint");
    const json_t *set = json_object_get(facts, "last_complete_set");
    const json_t *files = json_object_get(facts, "partial");

    if (!json_is_object(facts))
        return;
    page_wrap(page, TONE_PLAIN,
              arena_printf(arena, "Checkpoint: %s Last complete: %s.",
                           partial_text(arena, facts),
                           json_is_object(set) ? name_and_time(arena, set)
                                               : "none known"),
              3);
    for (size_t i = 0; page->style.full && i < json_array_size(files); i++)
        draw_file(page, json_array_get(files, i));
}

static const char *set_text(struct arena *arena, const json_t *set)
{
    /* Files' times are no finer than this. */
    double seconds = fmax(field_real(set, "seconds"), 0.01);

    return arena_printf(arena, "%s, %s, %s in %s", name_and_time(arena, set),
                        phrase_count(arena, field_count(set, "files"), "file"),
                        size_of(arena, set, "bytes"),
                        seconds < 10 ? arena_printf(arena, "%.2f s", seconds)
                                     : phrase_duration(arena, seconds));
}

void checkpoints_draw_history(struct page *page, const json_t *history)
{
    struct arena *arena = page->arena;
    size_t count = json_array_size(history);

    if (count == 0)
        return;
    page_wrap(page, TONE_PLAIN,
              arena_printf(arena, "%s, last %s.",
                           phrase_count(arena, count, "checkpoint"),
                           set_text(arena, json_array_get(history, count - 1))),
              2);
    for (size_t i = 0; page->style.full && i < count; i++)
        page_line(page,
                  arena_printf(arena, "  %s",
                               set_text(arena, json_array_get(history, i))));
}
