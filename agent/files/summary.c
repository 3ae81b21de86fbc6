/* A set of files, as the daemon is told of it. */
#include <string.h>

#include "agent/files/records.h"
#include "common/wire/codec.h"

enum {
    MAX_PARTIAL_FILES = 1024,
    MAX_REPORT_BYTES = 1 << 20,
};

static uint64_t age_of(const struct records *records, int64_t wall_ms)
{
    int64_t age_ms = records->now_ms - wall_ms;

    return age_ms > 0 ? (uint64_t)age_ms : 0;
}

/* Whether the numbers in the files' names can be taken for their writers. */
static bool numbers_are_ranks(const struct records *records,
                              const struct file_set *set)
{
    if (!set->number_start || rankset_has(&set->numbers, records->size))
        return false;
    for (const struct record *each = set->files; each; each = each->set_next) {
        if (each->numbered && each->owners.range_count &&
            !rankset_has(&each->owners, each->number))
            return false;
    }
    /* A few low numbers are as likely to count steps. */
    return 2 * rankset_count(&set->numbers) >= records->local_size;
}

static void add_partial(Pb__FileSet *summary, const struct records *records,
                        const struct record *record, bool infer,
                        struct arena *arena)
{
    Pb__PartialFile *file = codec_new(arena, &pb__partial_file__descriptor);

    file->path = arena_strdup(arena, record->path);
    file->bytes = record->bytes;
    file->inferred =
        infer && record->numbered && record->owners.range_count == 0;
    file->ranks = file->inferred ? arena_printf(arena, "%u", record->number)
                                 : rankset_text(&record->owners, arena);
    file->still_ms = age_of(records, record->modified_ms ? record->modified_ms
                                                         : record->began_ms);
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
            add_partial(summary, records, each, infer, arena);
    }
    if (!set->files || summary->files == 0)
        return NULL;
    summary->id = set->id;
    summary->family = set->family;
    summary->began_ms = age_of(records, set_began_ms(set));
    summary->ended_ms = age_of(records, set_ended_ms(set));
    summary->earlier = set->earlier;
    summary->went_on = records->advanced_ms > set_ended_ms(set);
    summary->outlasted = records->advanced_ms > set_began_ms(set);
    add_names(summary, records, set, arena);
    return summary;
}

/* Those in no set that ranks have written and hold open. */
static Pb__FileSet *open_files(const struct records *records,
                               struct arena *arena)
{
    Pb__FileSet *summary = codec_new(arena, &pb__file_set__descriptor);

    for (const struct record *each = records->table; each;
         each = each->hh.next) {
        if (each->set || !each->held || !each->written_at)
            continue;
        summary->files++;
        summary->bytes += each->bytes;
        add_partial(summary, records, each, false, arena);
    }
    return summary;
}

char **records_partial(const struct records *records, size_t max, size_t *count,
                       struct arena *arena)
{
    char **paths = NULL;

    *count = 0;
    for (const struct file_set *set = records->sets; set; set = set->next) {
        for (const struct record *each = set->files; each && *count < max;
             each = each->set_next) {
            if (record_is_partial(each))
                ARENA_APPEND(arena, paths, *count,
                             arena_strdup(arena, each->path));
        }
    }
    return paths;
}

void records_report(struct records *records, bool all, Pb__Files *files,
                    struct arena *arena)
{
    size_t bytes = 0;

    for (size_t i = 0; i < records->dissolved_count && bytes < MAX_REPORT_BYTES;
         i++) {
        ARENA_APPEND(arena, files->sets, files->n_sets,
                     codec_copy(arena, &records->dissolved[i]->base));
        bytes += pb__file_set__get_packed_size(records->dissolved[i]);
    }
    arena_destroy(records->arena);
    records->arena = NULL;
    records->dissolved = NULL;
    records->dissolved_count = 0;
    for (struct file_set *set = records->sets; set && bytes < MAX_REPORT_BYTES;
         set = set->next) {
        Pb__FileSet *summary =
            set->changed || all ? set_summary(records, set, arena) : NULL;

        if (summary && (set->changed || summary->n_partial > 0)) {
            ARENA_APPEND(arena, files->sets, files->n_sets, summary);
            bytes += pb__file_set__get_packed_size(summary);
        }
        set->changed = false;
    }
    if (all)
        files->open = open_files(records, arena);
}
