#include "agent/watch/novelty.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

enum {
    PAGE_SHIFT = 12,
    SLOTS = 1024,
    /* By then a spinning thread has shown nearly all of its pages. */
    WARM_UP_SAMPLES = 128,
    /* The rest belong to its rare paths, such as Open MPI's event loop, and
     * turn up over seconds. They run out, and a working call's do not. */
    RARE_PAGES = 12,
    /* Where ranks share a core, a working call spins for most of its time
     * slice, so a few novel samples in several bursts have to do. */
    RECENT_BURSTS = 4,
    WORK_SCORE = 5,
    MAX_BURST_SCORE = 3,
    KNOWN_BURSTS = 3,
    /* A thread that is short of CPU yields fewer, and its burst goes on. */
    MIN_BURST_SAMPLES = 8,
    SITES = 64,
    TRIAL_SAMPLES = 16, /* of a site, in which its numbers show as such */
    LOWEST_ADDRESS = 1 << 16,
};

/* A page of code, and the registers that it has been seen to count in. */
struct site {
    uint64_t page;
    uint64_t numbers;
    unsigned samples;
};

struct novelty {
    uint64_t pages[SLOTS]; /* open addressing; 0 is free */
    unsigned page_count;
    struct site sites[SITES];
    unsigned site_count;
    unsigned samples;
    unsigned novel_samples; /* in the open burst */
    unsigned burst_samples;
    bool copied;
    unsigned bursts;            /* since the warm-up */
    unsigned all_novel_samples; /* counted until they pass RARE_PAGES */
    unsigned scores[RECENT_BURSTS];
};

struct novelty *novelty_create(void)
{
    return xcalloc(1, sizeof(struct novelty));
}

void novelty_destroy(struct novelty *novelty)
{
    free(novelty);
}

/* How many bounds are at or below address: odd inside a region. */
static size_t locate(const struct regions *regions, uint64_t address)
{
    size_t low = 0;
    size_t high = regions->bound_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (regions->bounds[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_new(struct novelty *novelty, uint64_t page)
{
    size_t slot = (page * UINT64_C(0x9e3779b97f4a7c15) >> 32) % SLOTS;

    /* Only a working call gets this far, and forgetting errs towards work. */
    if (novelty->page_count >= SLOTS * 3 / 4) {
        memset(novelty->pages, 0, sizeof(novelty->pages));
        novelty->page_count = 0;
    }
    for (; novelty->pages[slot]; slot = (slot + 1) % SLOTS) {
        if (novelty->pages[slot] == page)
            return false;
    }
    novelty->pages[slot] = page;
    novelty->page_count++;
    return true;
}

/* NULL if there is no room for it. */
static struct site *site_at(struct novelty *novelty, uint64_t pc)
{
    for (unsigned i = 0; i < novelty->site_count; i++) {
        if (novelty->sites[i].page == pc >> PAGE_SHIFT)
            return &novelty->sites[i];
    }
    if (novelty->site_count == SITES)
        return NULL;
    novelty->sites[novelty->site_count].page = pc >> PAGE_SHIFT;
    return &novelty->sites[novelty->site_count++];
}

/* A program that is not position-independent has its data at low addresses,
 * where the counters and timers of a spinning call pass for moving pointers.
 * They give themselves away by being odd, or by straying from the data. */
static bool may_be_number(struct site *site, unsigned index, uint64_t value,
                          bool in_data)
{
    if (!site || value < LOWEST_ADDRESS || value > UINT32_MAX)
        return false;
    if (value % 2 == 1 || !in_data)
        site->numbers |= UINT64_C(1) << index;
    return site->samples < TRIAL_SAMPLES || site->numbers >> index & 1;
}

void novelty_add_sample(struct novelty *novelty, const struct regions *regions,
                        const struct registers *registers)
{
    size_t stack = locate(regions, registers->value[arch.sp]);
    struct site *site = site_at(novelty, registers->pc);
    bool novel = false;

    for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
        uint64_t value = registers->value[i];
        size_t place = locate(regions, value);
        bool in_data = place % 2 == 1;

        if ((registers->known >> i & 1) &&
            !may_be_number(site, i, value, in_data) && in_data &&
            place != stack)
            novel |= is_new(novelty, value >> PAGE_SHIFT);
    }
    if (site && site->samples < TRIAL_SAMPLES)
        site->samples++;
    if (novelty->samples < WARM_UP_SAMPLES) {
        novelty->samples++;
        return;
    }
    novelty->burst_samples++;
    novelty->novel_samples += novel;
}

void novelty_end_burst(struct novelty *novelty, bool copied)
{
    if (novelty->burst_samples == 0)
        return;
    novelty->copied |= copied;
    if (novelty->burst_samples < MIN_BURST_SAMPLES)
        return;
    novelty->scores[novelty->bursts++ % RECENT_BURSTS] =
        novelty->copied || novelty->novel_samples > MAX_BURST_SCORE
            ? MAX_BURST_SCORE
            : novelty->novel_samples;
    if (novelty->all_novel_samples <= RARE_PAGES)
        novelty->all_novel_samples +=
            novelty->copied ? RARE_PAGES + 1 : novelty->novel_samples;
    novelty->burst_samples = 0;
    novelty->novel_samples = 0;
    novelty->copied = false;
}

static bool scores_high(const struct novelty *novelty)
{
    unsigned score = 0;

    for (size_t i = 0; i < RECENT_BURSTS; i++)
        score += novelty->scores[i];
    return score >= WORK_SCORE;
}

bool novelty_is_known(const struct novelty *novelty)
{
    return novelty && novelty->bursts >= KNOWN_BURSTS &&
           (!scores_high(novelty) || novelty_shows_work(novelty));
}

bool novelty_shows_work(const struct novelty *novelty)
{
    return novelty && novelty->all_novel_samples > RARE_PAGES &&
           scores_high(novelty);
}
