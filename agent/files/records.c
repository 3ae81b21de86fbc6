#include "agent/files/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/base/text.h"
#include "common/wire/codec.h"

enum {
    RECENT_SETS = 8 /* in which a file may find its place */
};

bool record_is_partial(const struct record *record)
{
    /* A writer that renames a file takes it to be whole. */
    bool starved =
        !record->renamed && (record->shortage == PB__SHORTAGE__NO_SPACE ||
                             record->shortage == PB__SHORTAGE__OVER_QUOTA);

    return record->hint.temporary || record->abandoned || record->capped ||
           starved || ((record->held || record->unclosed) && !record->renamed);
}

int64_t set_began_ms(const struct file_set *set)
{
    int64_t began_ms = INT64_MAX;

    for (const struct record *each = set->files; each; each = each->set_next)
        began_ms = each->began_ms < began_ms ? each->began_ms : began_ms;
    return began_ms;
}

int64_t set_ended_ms(const struct file_set *set)
{
    int64_t ended_ms = set_began_ms(set);

    for (const struct record *each = set->files; each; each = each->set_next)
        ended_ms = each->modified_ms > ended_ms ? each->modified_ms : ended_ms;
    return ended_ms;
}

static bool has_partial(const struct file_set *set)
{
    for (const struct record *each = set->files; each; each = each->set_next) {
        if (record_is_partial(each))
            return true;
    }
    return false;
}

static void free_set(struct records *records, struct file_set *set)
{
    for (struct record *each = set->files; each; each = each->set_next)
        each->set = NULL;
    DL_DELETE(records->sets, set);
    records->set_count--;
    rankset_clear(&set->numbers);
    free(set->first_name);
    free(set);
}

/* A complete set stays in the history. A partial one was nothing. */
static void dissolve(struct records *records, struct file_set *set, bool lost)
{
    Pb__FileSet *summary = NULL;

    if (!records->arena)
        records->arena = arena_create();
    /* It cannot wait for the ranks' counters to show whose it is. */
    for (struct record *each = set->files; each; each = each->set_next)
        each->ours |= each->written_at + 1 >= records->look;
    if (!has_partial(set))
        summary = set_summary(records, set, records->arena);
    if (!summary) {
        summary = codec_new(records->arena, &pb__file_set__descriptor);
        summary->id = set->id;
    }
    summary->lost = lost;
    if (records->dissolved_count < RECORDS_MAX_FILES)
        ARENA_APPEND(records->arena, records->dissolved,
                     records->dissolved_count, summary);
    free_set(records, set);
}

void records_leave(struct records *records, struct record *record)
{
    struct file_set *set = record->set;

    if (!set)
        return;
    if (!record_is_partial(record) ||
        (set->files == record && !record->set_next)) {
        dissolve(records, set, true);
        return;
    }
    DL_DELETE2(set->files, record, set_prev, set_next);
    record->set = NULL;
    set->changed = true;
    /* The rest is no checkpoint without it. */
    if (!has_partial(set))
        dissolve(records, set, true);
}

static void free_record(struct record *record)
{
    rankset_clear(&record->owners);
    free(record->path);
    free(record);
}

void records_remove(struct records *records, struct record *record)
{
    records_leave(records, record);
    HASH_DEL(records->table, record);
    free_record(record);
}

void records_clear(struct records *records)
{
    struct record *record = records->table;

    while (records->sets)
        free_set(records, records->sets);
    HASH_CLEAR(hh, records->table);
    while (record) {
        struct record *next = record->hh.next;

        free_record(record);
        record = next;
    }
    arena_destroy(records->arena);
}

struct record *records_find(const struct records *records, const char *path)
{
    struct record *record;

    HASH_FIND_STR(records->table, path, record);
    return record;
}

static void file_under(struct records *records, struct record *record,
                       const char *path)
{
    record->path = xstrdup(path);
    record->hint = hints_judge(records->hints, path);
    HASH_ADD_KEYPTR(hh, records->table, record->path, strlen(path), record);
}

static bool make_room(struct records *records)
{
    struct record *oldest = records->table;

    if (HASH_COUNT(records->table) < RECORDS_MAX_FILES)
        return true;
    if (records->set_count > 1 && oldest->set && oldest->set == records->sets)
        dissolve(records, records->sets, false);
    while (oldest && (oldest->set || oldest->held))
        oldest = oldest->hh.next;
    if (oldest)
        records_remove(records, oldest);
    else if (records->sets && records->sets->next)
        dissolve(records, records->sets, false);
    return oldest != NULL;
}

struct record *records_get(struct records *records, const char *path)
{
    struct record *record = records_find(records, path);

    if (record || !make_room(records))
        return record;
    record = xcalloc(1, sizeof(*record));
    file_under(records, record, path);
    return record;
}

void records_rename(struct records *records, struct record *record,
                    const char *path)
{
    struct record *replaced = records_find(records, path);

    if (replaced == record)
        return;
    if (replaced)
        records_remove(records, replaced);
    /* NOLINTNEXTLINE(clang-analyzer-*): it misreads uthash */
    HASH_DEL(records->table, record);
    free(record->path);
    file_under(records, record, path);
}

/* As restart.0187.1 does beside restart.0187.0, and ckpt_2 does not beside
 * ckpt_1: the number that differs follows another, which counts the steps. */
static bool names_a_part(const struct file_set *set, const char *path)
{
    struct difference difference;

    if (set->number_start)
        return true;
    if (!hints_differ_in_number(set->first_name, path, &difference))
        return false;
    for (const char *at = text_basename(path); at + 1 < path + difference.start;
         at++) {
        if (isdigit((unsigned char)at[0]) && !isalnum((unsigned char)at[1]))
            return true;
    }
    return false;
}

static bool is_of_time(const struct file_set *set, const struct record *record)
{
    if (has_partial(set))
        return true;
    if (record->began_ms >= set_ended_ms(set) + RECORDS_GAP_MS)
        return false;
    /* Just created, after the others were finished: by a rank that is late, or
     * for the next checkpoint. */
    if (!record->modified_ms)
        return names_a_part(set, record->path);
    return record->modified_ms > set_began_ms(set) - RECORDS_GAP_MS;
}

/* Returns whether record's name differs from the set's others in just one
 * number, which could be a rank's. It goes by the names that files began under:
 * a rank may rename its file before the next has begun its own. */
static bool take_number(const struct records *records, struct file_set *set,
                        struct record *record)
{
    struct difference difference;

    /* Some codes count ranks from 1. */
    if (records->size == 1 ||
        !hints_differ_in_number(set->first_name, record->path, &difference) ||
        difference.first > records->size || difference.second > records->size ||
        (set->number_start && set->number_start != difference.start) ||
        rankset_has(&set->numbers, (uint32_t)difference.second))
        return false;
    if (!set->number_start) {
        set->files->number = (uint32_t)difference.first;
        set->files->numbered = true;
    }
    set->number_start = difference.start;
    record->number = (uint32_t)difference.second;
    record->numbered = true;
    rankset_add(&set->numbers, (uint32_t)difference.first);
    rankset_add(&set->numbers, record->number);
    return true;
}

static bool takes(const struct records *records, struct file_set *set,
                  struct record *record)
{
    size_t unit_length = record->hint.unit_length;

    if (set->earlier != !record->written_at)
        return false;
    if (!unit_length)
        return is_of_time(set, record) && take_number(records, set, record);
    if (strncmp(set->first_name, record->path, unit_length + 1) != 0 ||
        (set->files->renamed && record->hint.temporary))
        return false;
    take_number(records, set, record);
    return true;
}

static struct file_set *add_set(struct records *records,
                                const struct record *record)
{
    struct file_set *set = xcalloc(1, sizeof(*set));
    size_t unit_length = record->hint.unit_length;
    char *name =
        xcheck(strndup(record->path, unit_length ? unit_length : SIZE_MAX));

    if (records->sets && records->set_count == RECORDS_MAX_SETS)
        dissolve(records, records->sets, false);
    set->id = ++records->last_id;
    set->first_name = xstrdup(record->path);
    set->family = hints_family(name);
    set->earlier = !record->written_at;
    for (const char *at = record->path + unit_length; unit_length && *at; at++)
        set->depth += *at == '/';
    /* NOLINTNEXTLINE(clang-analyzer-*): it misreads utlist */
    DL_APPEND(records->sets, set);
    records->set_count++;
    free(name);
    return set;
}

void records_join(struct records *records, struct record *record)
{
    struct file_set *set = records->sets ? records->sets->prev : NULL;

    record->numbered = false;
    for (size_t i = 1; set && !takes(records, set, record); i++)
        set = i < RECENT_SETS && set != records->sets ? set->prev : NULL;
    if (!set)
        set = add_set(records, record);
    DL_APPEND2(set->files, record, set_prev, set_next);
    record->set = set;
    record->retired = true;
    set->changed = true;
}
