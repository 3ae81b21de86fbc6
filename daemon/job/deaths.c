#include "daemon/job/deaths.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

#include "common/rankset.h"
#include "common/wire/codec.h"
#include "daemon/detect/roster.h"
#include "daemon/job/graves.h"

#define MAX_AGE_US (UINT64_C(1) << 50)
#define MAX_AGE_MS (UINT64_C(1) << 40)

struct source {
    char *name;
    uint64_t incarnation;
    uint64_t progress;
    struct rankset ranks;
    struct arena *arena;
    Pb__Report *last; /* the latest with deaths; NULL without one */
    UT_hash_handle hh;
};

struct deaths {
    struct graves graves;
    struct source *sources; /* a hash table by name */
    int64_t heard_ms; /* of progress, since the last tick; else LONG_AGO */
    int64_t moved_ms;
};

struct deaths *deaths_create(void)
{
    struct deaths *deaths = xcalloc(1, sizeof(*deaths));

    deaths->heard_ms = deaths->moved_ms = LONG_AGO;
    return deaths;
}

void deaths_destroy(struct deaths *deaths)
{
    struct source *source = deaths ? deaths->sources : NULL;

    if (!deaths)
        return;
    HASH_CLEAR(hh, deaths->sources);
    for (struct source *next; source; source = next) {
        next = source->hh.next;
        arena_destroy(source->arena);
        rankset_clear(&source->ranks);
        free(source->name);
        free(source);
    }
    graves_clear(&deaths->graves);
    free(deaths);
}

/* All at once, so that a node's deaths keep their exact order whatever delays
 * its reports have met. */
static void set_times(struct deaths *deaths, const Pb__Report *report,
                      int64_t now_ms)
{
    for (size_t i = 0; i < report->n_deaths; i++) {
        const Pb__Death *record = report->deaths[i];
        long index = graves_find(&deaths->graves, record->rank);

        if (index >= 0)
            deaths->graves.list.items[index].at_us =
                now_ms * 1000 - (int64_t)MIN(record->age_us, MAX_AGE_US);
    }
}

static struct source *source_of(struct deaths *deaths, const char *name)
{
    struct source *source;

    HASH_FIND_STR(deaths->sources, name, source);
    if (source || HASH_COUNT(deaths->sources) >= ROSTER_MAX_NODES)
        return source;
    source = xcalloc(1, sizeof(*source));
    source->name = xstrdup(name);
    HASH_ADD_KEYPTR(hh, deaths->sources, source->name, strlen(name), source);
    return source;
}

static void note_progress(struct deaths *deaths, struct source *source,
                          const Pb__Report *report, int64_t now_ms)
{
    if (source->incarnation != report->incarnation)
        source->progress = 0;
    source->incarnation = report->incarnation;
    if (report->progress <= source->progress)
        return;
    source->progress = report->progress;
    /* A last report may tell of a tripwire that fired long before. */
    if (report->ended)
        return;
    deaths->heard_ms = now_ms;
    deaths->moved_ms = MAX(deaths->moved_ms,
                           now_ms - (int64_t)MIN(report->still_ms, MAX_AGE_MS));
}

static void keep_last(struct source *source, const Pb__Report *report)
{
    struct arena *arena = arena_create();
    Pb__Report last = *report;

    last.n_groups = last.n_threads = last.n_deaths = last.n_last_stacks = 0;
    if (!last.context && source->last)
        last.context = source->last->context;
    source->last = codec_copy(arena, &last.base);
    arena_destroy(source->arena);
    source->arena = arena;
    rankset_add_text(&source->ranks, report->ranks);
}

bool deaths_report(struct deaths *deaths, const char *node,
                   const Pb__Report *report, int64_t now_ms)
{
    struct source *source = source_of(deaths, node);
    bool news;

    if (!source ||
        (source->last && source->last->incarnation == report->incarnation &&
         source->last->sequence >= report->sequence))
        return false;
    note_progress(deaths, source, report, now_ms);
    deaths->graves.list.uses_mpi |= report->uses_mpi != 0;
    news = graves_take(&deaths->graves, source->name, report, now_ms,
                       &source->ranks);
    deaths->graves.list.revision += news;
    if (news)
        set_times(deaths, report, now_ms);
    if (report->n_deaths > 0)
        keep_last(source, report);
    return news;
}

bool deaths_tick(struct deaths *deaths)
{
    bool news = false;

    if (deaths->heard_ms == LONG_AGO)
        return false;
    for (size_t i = 0; i < deaths->graves.list.count; i++) {
        struct death *death = &deaths->graves.list.items[i];
        struct grave *grave = &deaths->graves.items[i];

        if (death->survived || deaths->heard_ms <= grave->heard_ms ||
            deaths->moved_ms * 1000 <= death->at_us)
            continue;
        deaths->graves.list.revision++;
        death->outlived = true;
        death->survived =
            ++grave->advances >= 2 &&
            (deaths->moved_ms - DEATHS_GRACE_MS) * 1000 >= death->at_us;
        news |= death->survived;
    }
    deaths->heard_ms = LONG_AGO;
    return news;
}

struct death_list *deaths_list(struct deaths *deaths)
{
    return &deaths->graves.list;
}

struct evidence deaths_evidence(const struct deaths *deaths, uint32_t size,
                                struct arena *arena)
{
    struct evidence evidence = {.size = size, .deaths = &deaths->graves.list};
    struct node_evidence *nodes = NULL;

    for (const struct source *at = deaths->sources; at; at = at->hh.next) {
        Pb__Report *report;

        if (!at->last)
            continue;
        report = arena_copy(arena, at->last, sizeof(*report));
        report->ranks = rankset_text(&at->ranks, arena);
        ARENA_APPEND(arena, nodes, evidence.node_count,
                     ((struct node_evidence){at->name, report, 0}));
    }
    evidence.nodes = nodes;
    return evidence;
}

bool deaths_mark_told(struct deaths *deaths, uint32_t rank)
{
    long index = graves_find(&deaths->graves, rank);

    if (index < 0 || deaths->graves.items[index].told)
        return false;
    deaths->graves.items[index].told = true;
    return true;
}
