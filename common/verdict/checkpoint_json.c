/* Checkpoints as JSON. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/verdict/checkpoint.h"

enum {
    MAX_LISTED_FILES = 1024
};

static json_int_t integer_of(uint64_t number)
{
    return number < INT64_MAX ? (json_int_t)number : INT64_MAX;
}

static json_t *set_json(const struct checkpoint *checkpoint)
{
    char began[CLOCK_TEXT_SIZE], ended[CLOCK_TEXT_SIZE];

    return xcheck(json_pack(
        "{ss ss? ss? sI sI ss ss sf}", "world", checkpoint->parts[0]->world,
        "path", checkpoint->first->path, "pattern", checkpoint->first->pattern,
        "files", integer_of(checkpoint->files), "bytes",
        integer_of(checkpoint->bytes), "began",
        clock_format(checkpoint->began_ms, began), "ended",
        clock_format(checkpoint->ended_ms, ended), "seconds",
        (double)(checkpoint->ended_ms - checkpoint->began_ms) / 1000));
}

json_t *checkpoint_history(const struct checkpoint_list *list)
{
    json_t *history = xcheck(json_array());

    for (size_t i = list->count;
         i-- > 0 && json_array_size(history) < CHECKPOINT_MAX_HISTORY;) {
        const struct checkpoint *checkpoint = &list->items[i];

        if (!checkpoint->partial && !checkpoint->plain &&
            !checkpoint->first->earlier && checkpoint->bytes > 0)
            json_array_insert_new(history, 0, set_json(checkpoint));
    }
    return history;
}

/* The partial files of all nodes, each path once. */
struct tally {
    struct arena *arena;
    json_t *by_path;
    int64_t now_ms;
};

static void add_file(struct tally *tally, const struct set_evidence *part,
                     const Pb__PartialFile *file)
{
    const json_t *known = json_object_get(tally->by_path, file->path);
    json_int_t known_bytes =
        json_integer_value(json_object_get(known, "bytes"));
    json_int_t bytes = integer_of(file->bytes);
    int64_t waited_ms = tally->now_ms - part->received_ms;
    uint64_t still_ms = file->still_ms + (waited_ms > 0 ? waited_ms : 0);
    struct rankset ranks = {0};

    if (known)
        rankset_add_text(&ranks,
                         json_string_value(json_object_get(known, "ranks")));
    rankset_add_text(&ranks, file->ranks);
    json_object_set_new(
        tally->by_path, file->path,
        json_pack("{ss sI ss sb sI sb}", "path", file->path, "bytes",
                  bytes > known_bytes ? bytes : known_bytes, "ranks",
                  rankset_text(&ranks, tally->arena), "ranks_inferred",
                  file->inferred, "still_seconds", integer_of(still_ms / 1000),
                  "open", file->open));
    rankset_clear(&ranks);
}

static void add_files(struct tally *tally, const struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < checkpoint->part_count; i++) {
        const struct set_evidence *part = checkpoint->parts[i];

        for (size_t j = 0; j < part->set->n_partial; j++)
            add_file(tally, part, part->set->partial[j]);
    }
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_files(json_t *facts, const struct tally *tally)
{
    size_t count = 0;
    const char **paths = arena_alloc(
        tally->arena, json_object_size(tally->by_path), sizeof(*paths));
    json_t *listed = json_array();
    uint64_t bytes = 0;
    const char *path;
    json_t *file;

    json_object_foreach (tally->by_path, path, file) {
        paths[count++] = path;
        bytes += (uint64_t)json_integer_value(json_object_get(file, "bytes"));
    }
    qsort((void *)paths, count, sizeof(*paths), compare_paths);
    for (size_t i = 0; i < count && i < MAX_LISTED_FILES; i++)
        json_array_append(listed, json_object_get(tally->by_path, paths[i]));
    json_object_set_new(facts, "partial", listed);
    json_object_set_new(facts, "partial_files",
                        json_integer(integer_of(count)));
    json_object_set_new(facts, "partial_bytes",
                        json_integer(integer_of(bytes)));
}

/* The latest that is whole, and by preference named like a checkpoint: status
 * files are replaced through temporary names too. */
static const struct checkpoint *latest(const struct checkpoint_list *list)
{
    const struct checkpoint *unnamed = NULL;

    for (size_t i = list->count; i-- > 0;) {
        const struct checkpoint *each = &list->items[i];

        if (each->partial || each->lost || each->plain || each->bytes == 0)
            continue;
        if (each->first->named)
            return each;
        if (!unnamed)
            unnamed = each;
    }
    return unnamed;
}

json_t *checkpoint_facts(const struct checkpoint_list *list, const char *world,
                         const struct checkpoint *only,
                         struct storage_evidence storage, int64_t now_ms)
{
    struct tally tally = {list->arena, xcheck(json_object()), now_ms};
    const struct checkpoint *complete = NULL;
    const char *obstacle = NULL;
    json_t *facts = json_null();

    for (size_t i = list->count; i-- > 0;) {
        const struct checkpoint *each = &list->items[i];

        if (only ? each != only
                 : !text_equal(each->parts[0]->world, world) ||
                       !checkpoint_is_pending(list, each))
            continue;
        add_files(&tally, each);
        if (!complete)
            complete = checkpoint_before(list, each, true);
        if (!obstacle)
            obstacle = checkpoint_obstacle(each);
    }
    if (!complete)
        complete = latest(list);
    if (!obstacle && json_object_size(tally.by_path) > 0)
        obstacle = checkpoint_shortage_name(storage.shortage);
    if (complete || json_object_size(tally.by_path) > 0) {
        facts = xcheck(json_pack(
            "{ss? so so ss?}", "last_complete",
            complete ? complete->first->path : NULL, "last_complete_set",
            complete ? set_json(complete) : json_null(), "storage_answers",
            storage.probed ? json_boolean(storage.answers) : json_null(),
            "obstacle", obstacle));
        put_files(facts, &tally);
    }
    json_decref(tally.by_path);
    return facts;
}
