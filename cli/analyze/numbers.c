/* Each rank belongs to one process, and a process without any gets stand-ins.
 */
#include <stdlib.h>

#include "cli/analyze/dossier.h"
#include "cli/analyze/gather/owner.h"
#include "common/base/hash.h"
#include "common/base/text.h"

struct claim {
    struct process *process;
    uint32_t count;
    size_t order;
};

/* A stack says more than a launcher, and one of few ranks more than one of
 * many. Among equals the later is further down a tree. */
static int by_right(const void *a, const void *b)
{
    const struct claim *left = a;
    const struct claim *right = b;

    if (!left->process->first != !right->process->first)
        return left->process->first ? -1 : 1;
    if (left->count != right->count)
        return left->count < right->count ? -1 : 1;
    return left->order > right->order ? -1 : 1;
}

/* Returns all ranks. */
static struct rankset settle_claims(struct dossier *dossier)
{
    struct roll *roll = dossier->roll;
    struct claim *claims = xcalloc(roll->count, sizeof(*claims));
    struct rankpile singles = {0};
    struct rankset taken = {0};
    size_t count = 0;

    for (size_t i = 0; i < roll->count; i++) {
        struct process *process = roll->processes[i];
        uint32_t size = rankset_count(&process->owner.ranks);

        process->numbers = process->owner.ranks;
        if (size == 1)
            rankpile_add(&singles, &process->numbers);
        else if (size > 1)
            claims[count++] = (struct claim){process, size, i};
    }
    rankset_add_pile(&taken, &singles);
    qsort(claims, count, sizeof(*claims), by_right);
    for (size_t i = 0; i < count; i++) {
        struct rankset left = {0};

        rankset_add_set(&left, &claims[i].process->numbers);
        rankset_remove_set(&left, &taken);
        rankset_add_set(&taken, &left);
        claims[i].process->numbers = rankset_move(&left, dossier->arena);
    }
    rankpile_clear(&singles);
    free(claims);
    return rankset_move(&taken, dossier->arena);
}

/* A counter for each kind and name. */
static size_t *tally(struct index *index, char kind, const char *name)
{
    void **slot =
        index_slot(index, hash_text(hash_number(HASH_START, kind), name));

    if (!*slot)
        *slot = arena_alloc(index->arena, 1, sizeof(size_t));
    return *slot;
}

static const char *name_of(const struct process *process, struct index *tallies,
                           size_t total)
{
    const char *file = text_basename(process->first->source);
    size_t sharing = *tally(tallies, 's', file);
    size_t place = ++*tally(tallies, 'n', file);

    if (process->owner.pid && !process->owner.count)
        return arena_printf(tallies->arena, "pid %u", process->owner.pid);
    if (process->owner.host && *tally(tallies, 'h', process->owner.host) == 1)
        return process->owner.host;
    if (sharing == total)
        return arena_printf(tallies->arena, "trace %zu", place);
    return sharing == 1 ? arena_strdup(tallies->arena, file)
                        : arena_printf(tallies->arena, "%s #%zu", file, place);
}

static uint32_t stand_ins_of(const struct process *process)
{
    if (process->owner.ranks.range_count > 0)
        return 0;
    return process->owner.count ? process->owner.count : 1;
}

static void add_stand_ins(struct dossier *dossier, uint32_t count)
{
    struct roll *roll = dossier->roll;
    struct index tallies = {dossier->arena, NULL};
    const char **names = arena_alloc(dossier->arena, count, sizeof(*names));
    uint32_t first = dossier->paste.first_stand_in;
    uint32_t used = 0;
    size_t total = 0;

    for (size_t i = 0; i < roll->count; i++) {
        const struct process *process = roll->processes[i];

        if (!process->first)
            continue;
        ++*tally(&tallies, 's', text_basename(process->first->source));
        ++*tally(&tallies, 'h', process->owner.host);
        total++;
    }
    for (size_t i = 0; i < roll->count; i++) {
        struct process *process = roll->processes[i];
        uint32_t end = used + stand_ins_of(process);
        struct rank_range range = {first + used, first + end - 1};
        const char *name;

        if (!process->first || end == used)
            continue;
        name = name_of(process, &tallies, total);
        process->numbers = (struct rankset){
            arena_copy(dossier->arena, &range, sizeof(range)), 1, 1};
        while (used < end)
            names[used++] = name;
    }
    dossier->paste.names = names;
}

int dossier_number(struct dossier *dossier, struct error *err)
{
    struct rankset ranks = settle_claims(dossier);
    struct paste *paste = &dossier->paste;
    struct rankset gaps = {0};
    uint64_t unranked = 0;
    uint64_t total;

    for (size_t i = 0; i < dossier->roll->count; i++)
        unranked += stand_ins_of(dossier->roll->processes[i]);
    total = unranked + rankset_count(&ranks);
    if (total > TRACES_MAX)
        return error_set(err, "the text speaks of more than %d processes",
                         TRACES_MAX);
    if (ranks.range_count > 0)
        paste->first_stand_in = ranks.ranges[ranks.range_count - 1].last + 1;
    add_stand_ins(dossier, (uint32_t)unranked);
    dossier->evidence.size =
        paste->first_stand_in > total ? paste->first_stand_in : (uint32_t)total;
    /* A process without a rank may be any of those in between. */
    if (unranked == 0 && paste->first_stand_in > 0) {
        rankset_add_range(&gaps, 0, paste->first_stand_in - 1);
        rankset_remove_set(&gaps, &ranks);
    }
    paste->unseen = rankset_move(&gaps, dossier->arena);
    return 0;
}
