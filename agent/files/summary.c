/* A set of files, as the daemon is told of it. */
#include <string.h>

#include "agent/files/records.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"

enum {
    MAX_PARTIAL_FILES = 1024
};

static uint64_t age_of(int64_t wall_ms)
{
    int64_t age_ms = clock_wall_ms() - wall_ms;

    return age_ms > 0 ? (uint64_t)age_ms : 0;
}

/* Whether the numbers in the files' names can be taken for their writers. */
static bool numbers_are_ranks(const struct records *records,
                              const struct file_set *set)
{
    if (!set->number_start || rankset_has(&set->numbers, records->size))
        return false;
    for (const struct record *each = set->files; each; each = each->set_next) {
        if (each->owners.range_count &&
            !rankset_has(&each->owners, each->number))
            return false;
    }
    /* A few low numbers are as likely to count steps. */
    return 2 * rankset_count(&set->numbers) >= records->local_size;
}

static void add_partial(Pb__FileSet *summary, const struct record *record,
                        bool infer, struct arena *arena)
{
    Pb__PartialFile *file = codec_new(arena, &pb__partial_file__descriptor);

    file->path = arena_strdup(arena, record->path);
    file->bytes = record->bytes;
    file->inferred = infer && record->owners.range_count == 0;
    file->ranks = file->inferred ? arena_printf(arena, "%u", record->number)
                                 : rankset_text(&record->owners, arena);
    file->still_ms =
        age_of(record->modified_ms ? record->modified_ms : record->began_ms);
    file->temporary = record->hint.temporary;
    file->open = record->held || record->abandoned;
    file->capped = record->capped;
    if (record->shortage != PB__SHORTAGE__NO_SHORTAGE)
        summary->shortage = record->shortage;
    if (summary->n_partial < MAX_PARTIAL_FILES)
        ARENA_APPEND(arena, summary->partial, summary->n_partial, file);
}

static char *directory_of(const struct file_set *set, struct arena *arena)
{
    char *path = arena_strdup(arena, set->files->path);

    for (size_t i = 0; i < set->depth && strrchr(path, '/') != path; i++)
        *strrchr(path, '/') = '\0';
    return path;
}

static void add_names(Pb__FileSet *summary, const struct records *records,
                      const struct file_set *set, struct arena *arena)
{
    const struct record *chosen = set->files;
    bool by_rank = numbers_are_ranks(records, set);
    struct difference difference;

    if (set->depth) {
        summary->path = directory_of(set, arena);
        summary->pattern = arena_printf(arena, "%s/*", summary->path);
        return;
    }
    for (const struct record *each = set->files; each; each = each->set_next) {
        if (by_rank ? each->number < chosen->number
                    : each->modified_ms >= chosen->modified_ms)
            chosen = each;
    }
    summary->pattern = summary->path = arena_strdup(arena, chosen->path);
    for (const struct record *each = set->files; each; each = each->set_next) {
        if (hints_differ_in_number(chosen->path, each->path, &difference)) {
            summary->pattern = arena_printf(
                arena, "%.*s*%s", (int)difference.start, chosen->path,
                chosen->path + difference.start + difference.length);
            return;
        }
    }
}

Pb__FileSet *set_summary(const struct records *records,
                         const struct file_set *set, struct arena *arena)
{
    Pb__FileSet *summary = codec_new(arena, &pb__file_set__descriptor);
    bool infer = numbers_are_ranks(records, set);

    for (const struct record *each = set->files; each; each = each->set_next) {
        if (!each->ours && !set->earlier)
            continue;
        summary->files++;
        summary->bytes += each->bytes;
        summary->named |= each->hint.checkpoint;
        if (record_is_partial(each))
            add_partial(summary, each, infer, arena);
    }
    if (summary->files == 0)
        return NULL;
    summary->id = set->id;
    summary->family = set->family;
    summary->began_ms = age_of(set_began_ms(set));
    summary->ended_ms = age_of(set_ended_ms(set));
    summary->earlier = set->earlier;
    summary->went_on = records->advanced_ms > set_ended_ms(set);
    summary->outlasted = records->advanced_ms > set_began_ms(set);
    add_names(summary, records, set, arena);
    return summary;
}

Pb__FileSet *records_open_files(const struct records *records,
                                struct arena *arena)
{
    Pb__FileSet *summary = codec_new(arena, &pb__file_set__descriptor);

    for (const struct record *each = records->table; each;
         each = each->hh.next) {
        if (each->set || !each->held || !each->written_at)
            continue;
        summary->files++;
        summary->bytes += each->bytes;
        add_partial(summary, each, false, arena);
    }
    return summary;
}
