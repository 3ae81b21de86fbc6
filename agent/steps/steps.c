#include "agent/steps/steps.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <uthash.h>

#include "agent/proc/memfd.h"
#include "agent/steps/tale.h"
#include "common/base/clock.h"

/* Searches that may find nothing, for each report. Most ranks have no page, and
 * a search reads the names of all their descriptors. */
enum {
    MISSES = 2,
    MISSES_WHILE_STILL = 16,
    /* If this many reports have found no page, one in SELDOM searches. */
    EAGER_REPORTS = 10,
    SELDOM = 4,
};

/* A rank whose page has been found. It can still be read when that is gone. */
struct source {
    uint32_t rank;
    pid_t pid;
    uint64_t image;
    int fd;
    struct diary diary;
    UT_hash_handle hh;
};

struct steps {
    struct source *sources; /* a hash table by rank */
    size_t turn;            /* the next rank to search */
    uint64_t reports;
    int64_t read_ms;
    uint64_t advances;
    uint64_t still_ms; /* since the last of those, or the first step seen */
    uint64_t moves;    /* advances, and changes of phase */
    uint64_t moved_ms; /* since the last of those */
};

static void *create(const struct scene *scene)
{
    (void)scene;
    return xcalloc(1, sizeof(struct steps));
}

static void destroy(void *state)
{
    struct steps *steps = state;
    struct source *source = steps->sources;

    HASH_CLEAR(hh, steps->sources);
    while (source) {
        struct source *next = source->hh.next;

        close(source->fd);
        free(source);
        source = next;
    }
    free(steps);
}

static struct source *source_of(struct steps *steps, const struct rank *rank)
{
    struct source *source;

    HASH_FIND(hh, steps->sources, &rank->number, sizeof(rank->number), source);
    return source;
}

/* Whether the program that made the page is still the rank's. */
static bool is_current(const struct source *source, const struct rank *rank)
{
    return source && source->pid == rank->process.pid &&
           source->image == rank->process.stat.image;
}

static bool search(struct steps *steps, const struct rank *rank)
{
    struct source *source = source_of(steps, rank);
    int fd = memfd_open(rank->process.dir, JOBPULSE_PAGE_NAME_, O_RDONLY);

    if (fd < 0)
        return false;
    if (source) {
        close(source->fd);
    } else {
        source = xcalloc(1, sizeof(*source));
        source->rank = rank->number;
        HASH_ADD(hh, steps->sources, rank, sizeof(source->rank), source);
    }
    if (!is_current(source, rank))
        source->diary = (struct diary){0};
    source->pid = rank->process.pid;
    source->image = rank->process.stat.image;
    source->fd = fd;
    return true;
}

static bool lacks_page(struct steps *steps, const struct rank *rank)
{
    return !rank_is_gone(rank) && !is_current(source_of(steps, rank), rank);
}

/* Rank 0 is the likeliest to be the only one that reports. */
static void search_some(struct steps *steps, const struct scene *scene)
{
    const struct roster *roster = scene->roster;
    bool still = scene->watches_all && !scene->rests;
    int misses = still ? MISSES_WHILE_STILL : MISSES;

    if (++steps->reports > EAGER_REPORTS && steps->reports % SELDOM != 0 &&
        !steps->sources && !still)
        return;
    if (roster->count > 0 && roster->ranks[0]->number == 0 &&
        lacks_page(steps, roster->ranks[0]))
        search(steps, roster->ranks[0]);
    for (size_t i = 0; i < roster->count && misses > 0; i++) {
        const struct rank *rank = roster->ranks[steps->turn++ % roster->count];

        if (rank->number != 0 && lacks_page(steps, rank))
            misses -= !search(steps, rank);
    }
}

/* Every verdict rests on answers, so none overlooks a phase. */
static void search_all(struct steps *steps, const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (!rank_is_gone(roster->ranks[i]))
            search(steps, roster->ranks[i]);
    }
}

/* A long gap means that the agent was suspended, and the job with it. */
static int64_t observe(struct steps *steps, const struct scene *scene)
{
    int64_t now_ms = clock_now_ms();
    int64_t passed_ms = now_ms - steps->read_ms;

    steps->read_ms = now_ms;
    return passed_ms > scene->setup->config->detect.stale_after_ms ? 0
                                                                   : passed_ms;
}

static struct diary_news read_page(struct source *source, int64_t passed_ms)
{
    struct jobpulse_page_ page;
    ssize_t size = pread(source->fd, &page, sizeof(page), 0);

    return diary_take(&source->diary, &page, MAX(size, 0), passed_ms);
}

static void keep_time(struct steps *steps, struct diary_news news,
                      bool has_step, int64_t passed_ms)
{
    bool moved = news.stepped || news.changed_phase;

    steps->advances += news.stepped;
    steps->still_ms =
        news.stepped || !has_step ? 0 : steps->still_ms + passed_ms;
    steps->moves += moved;
    steps->moved_ms = moved ? 0 : steps->moved_ms + passed_ms;
}

static void count_as_progress(const struct steps *steps, Pb__Report *report)
{
    if (steps->moves == 0)
        return;
    report->progress += steps->moves;
    report->watch += steps->moves;
    report->still_ms = MIN(report->still_ms, steps->moved_ms);
    report->blocked_ms = MIN(report->blocked_ms, steps->moved_ms);
}

static void report_steps(void *state, const struct scene *scene,
                         Pb__Report *report, struct arena *arena)
{
    struct steps *steps = state;
    int64_t passed_ms = observe(steps, scene);
    struct teller *tellers = NULL;
    struct diary_news all = {0};
    bool had_step = false;
    size_t count = 0;

    if (report->has_round)
        search_all(steps, scene->roster);
    else
        search_some(steps, scene);
    for (size_t i = 0; steps->sources && i < scene->roster->count; i++) {
        const struct rank *rank = scene->roster->ranks[i];
        struct source *source = source_of(steps, rank);
        bool gone = !is_current(source, rank);
        bool held =
            gone || report->pause != PB__PAUSE__NONE || rank_is_stopped(rank);
        struct diary_news news;

        if (!source)
            continue;
        had_step |= source->diary.changes != 0;
        news = read_page(source, held ? 0 : passed_ms);
        /* What a rank did before its end is no sign that the rest go on. */
        all.stepped |= news.stepped && !gone;
        all.changed_phase |= news.changed_phase && !gone;
        ARENA_APPEND(arena, tellers, count,
                     ((struct teller){rank->number, gone, &source->diary}));
    }
    if (count == 0)
        return;
    keep_time(steps, all, had_step, passed_ms);
    count_as_progress(steps, report);
    report->steps = tale_tell(tellers, count, arena);
    report->steps->advances = steps->advances;
    report->steps->still_ms = steps->still_ms;
}

const struct sense steps_sense = {create, destroy, report_steps};
