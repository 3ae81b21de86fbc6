#include "daemon/job/checkpoints.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uthash.h>

#include "common/base/text.h"
#include "common/wire/codec.h"
#include "daemon/job/annals.h"

/* A node's latest word on one set. Set 0 holds its other open files, and what
 * its probe found. */
struct entry {
    struct arena *arena; /* holds the entry itself */
    struct set_evidence evidence;
    struct storage_evidence storage;
    size_t bytes;
    bool last_word; /* it came in the node's last report */
    UT_hash_handle hh;
    UT_hash_handle by_source; /* if the set is partial */
};

struct checkpoints {
    struct entry *entries; /* a hash table, the least recent first */
    struct entry *partial; /* a hash table by world and node, which repeat */
    size_t bytes;
    json_t *history; /* NULL if the entries have changed since it was made */
    json_t *stored;  /* the history that an earlier daemon knew, or NULL */
};

struct checkpoints *checkpoints_create(void)
{
    return xcalloc(1, sizeof(struct checkpoints));
}

static void outdate(struct checkpoints *checkpoints)
{
    json_decref(checkpoints->history);
    checkpoints->history = NULL;
}

static char *source_key(const char *world, const char *node,
                        struct arena *arena)
{
    return arena_printf(arena, "%s\n%s", world, node);
}

static void forget(struct checkpoints *checkpoints, struct entry *entry)
{
    /* NOLINTNEXTLINE(clang-analyzer-*): it misreads uthash */
    if (entry->evidence.set->n_partial > 0)
        HASH_DELETE(by_source, checkpoints->partial, entry);
    /* NOLINTNEXTLINE(clang-analyzer-*): it misreads uthash */
    HASH_DEL(checkpoints->entries, entry);
    checkpoints->bytes -= entry->bytes;
    arena_destroy(entry->arena);
}

void checkpoints_destroy(struct checkpoints *checkpoints)
{
    while (checkpoints->entries)
        forget(checkpoints, checkpoints->entries);
    outdate(checkpoints);
    json_decref(checkpoints->stored);
    free(checkpoints);
}

static struct entry *put(struct checkpoints *checkpoints, const char *node,
                         const Pb__Report *report, const Pb__FileSet *set,
                         int64_t now_ms)
{
    struct arena *arena = arena_create();
    char *key = arena_printf(arena, "%s\n%s\n%" PRIx64 "\n%" PRIu64,
                             report->world, node, report->incarnation, set->id);
    struct entry *entry;

    HASH_FIND_STR(checkpoints->entries, key, entry);
    if (entry)
        forget(checkpoints, entry);
    while (HASH_COUNT(checkpoints->entries) >= CHECKPOINTS_MAX_SETS ||
           checkpoints->bytes > CHECKPOINTS_MAX_BYTES)
        forget(checkpoints, checkpoints->entries);
    entry = arena_alloc(arena, 1, sizeof(*entry));
    entry->arena = arena;
    entry->evidence = (struct set_evidence){
        arena_strdup(arena, report->world), arena_strdup(arena, node),
        report->size, codec_copy(arena, &set->base), now_ms};
    entry->last_word = report->files->open && !report->has_round;
    entry->bytes = pb__file_set__get_packed_size(set);
    checkpoints->bytes += entry->bytes;
    HASH_ADD_KEYPTR(hh, checkpoints->entries, key, strlen(key), entry);
    if (set->n_partial > 0) {
        key = source_key(report->world, node, arena);
        HASH_ADD_KEYPTR(by_source, checkpoints->partial, key, strlen(key),
                        entry);
    }
    if (set->files == 0 && set->id != 0)
        forget(checkpoints, entry);
    return set->id == 0 ? entry : NULL;
}

/* A full report lists every partial set. The report in which another was
 * completed may have been lost, with a connection or an agent. */
static void forget_partial(struct checkpoints *checkpoints, const char *world,
                           const char *node)
{
    struct arena *arena = arena_create();
    const char *key = source_key(world, node, arena);
    struct entry *entry;

    do {
        HASH_FIND(by_source, checkpoints->partial, key, strlen(key), entry);
        if (entry)
            forget(checkpoints, entry);
    } while (entry);
    arena_destroy(arena);
}

void checkpoints_report(struct checkpoints *checkpoints, const char *node,
                        const Pb__Report *report, int64_t now_ms)
{
    const Pb__Files *files = report->files;
    struct entry *entry;

    if (!files)
        return;
    outdate(checkpoints);
    if (files->open)
        forget_partial(checkpoints, report->world, node);
    for (size_t i = 0; i < files->n_sets; i++)
        put(checkpoints, node, report, files->sets[i], now_ms);
    entry = files->open ? put(checkpoints, node, report, files->open, now_ms)
                        : NULL;
    if (entry)
        entry->storage = (struct storage_evidence){
            files->has_answers, files->answers, files->shortage};
}

static struct checkpoint_list merge(const struct checkpoints *checkpoints,
                                    bool at_end)
{
    struct arena *arena = arena_create();
    struct set_evidence *sets = NULL;
    size_t count = 0;

    for (struct entry *each = checkpoints->entries; each;
         each = each->hh.next) {
        /* What became of a partial set is known only from a last report. */
        if (each->evidence.set->files > 0 &&
            (!at_end || each->last_word || each->evidence.set->n_partial == 0))
            ARENA_APPEND(arena, sets, count, each->evidence);
    }
    return checkpoint_merge(sets, count, arena);
}

/* The worst that any node has found. */
static struct storage_evidence storage_of(const struct checkpoints *checkpoints,
                                          const char *world)
{
    struct storage_evidence all = {.answers = true};

    for (struct entry *each = checkpoints->entries; each;
         each = each->hh.next) {
        if (!each->storage.probed || !text_equal(each->evidence.world, world))
            continue;
        all.probed = true;
        all.answers &= each->storage.answers;
        if (each->storage.shortage != PB__SHORTAGE__NO_SHORTAGE)
            all.shortage = each->storage.shortage;
    }
    return all;
}

void checkpoints_annotate(const struct checkpoints *checkpoints,
                          json_t *incident, int64_t now_ms)
{
    const char *world = json_string_value(json_object_get(incident, "world"));
    struct checkpoint_list list = merge(checkpoints, false);

    json_object_set_new(incident, "checkpoint",
                        checkpoint_facts(&list, world, NULL,
                                         storage_of(checkpoints, world),
                                         now_ms));
    arena_destroy(list.arena);
}

void checkpoints_restore(struct checkpoints *checkpoints, json_t *history)
{
    outdate(checkpoints);
    json_decref(checkpoints->stored);
    checkpoints->stored = json_incref(history);
}

json_t *checkpoints_history(struct checkpoints *checkpoints)
{
    if (!checkpoints->history) {
        struct checkpoint_list list = merge(checkpoints, false);

        checkpoints->history =
            annals_join(checkpoints->stored, checkpoint_history(&list));
        arena_destroy(list.arena);
    }
    return json_incref(checkpoints->history);
}

json_t *checkpoints_judge(const struct checkpoints *checkpoints,
                          enum ending ending, int64_t now_ms)
{
    struct checkpoint_list list = merge(checkpoints, true);
    json_t *incident = checkpoint_incomplete(&list, ending, now_ms);

    arena_destroy(list.arena);
    return incident;
}
