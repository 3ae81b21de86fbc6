#include "agent/balance/loads.h"

#include <math.h>

#include "common/rankset.h"
#include "common/wire/codec.h"

/* Of the ordinary ranks' own time: to get ahead, and to stay there. */
#define GETS_AHEAD 1.3
#define STAYS_AHEAD 1.2
/* Of the busiest rank's own time. */
#define IDLE 0.05
#define IDLE_AT_MOST 0.3

enum {
    ENOUGH_SPOTS = 4,
    ENOUGH_COMPANY = 3
};

/* The bits of a group's number. */
enum {
    IS_AHEAD = 1,
    IS_APART = 2,
    IS_IDLE = 4,
    GROUPS = 8
};

struct entry {
    struct timesheet *sheet;
    struct estimate estimate;
    unsigned group;
};

static double margin_of(const struct estimate *estimate)
{
    return 2 * estimate->deviation + estimate->slack;
}

static void find_idle(struct entry *entries, size_t count)
{
    double most = 0;

    for (size_t i = 0; i < count; i++) {
        if (entries[i].estimate.known)
            most = fmax(most, entries[i].estimate.own);
    }
    for (size_t i = 0; i < count; i++) {
        const struct estimate *estimate = &entries[i].estimate;

        if (estimate->known && !estimate->thin && estimate->own < IDLE * most &&
            margin_of(estimate) < IDLE_AT_MOST * most)
            entries[i].group |= IS_IDLE;
    }
}

/* A master, say, spends most of its time where no other rank goes. */
static void find_apart(struct entry *entries, size_t count)
{
    struct spots common = {0};
    size_t seen = 0;

    for (size_t i = 0; i < count; i++) {
        spots_merge(&common, &entries[i].sheet->spots, 1);
        seen += entries[i].sheet->spots.count > 0;
    }
    for (size_t i = 0; i < count && seen >= ENOUGH_COMPANY; i++) {
        const struct spots *own = &entries[i].sheet->spots;
        double total = spots_weight(own, ~0U);
        double shared = 0;

        for (size_t j = 0; j < own->count; j++) {
            uint32_t id = own->each[j].id;

            if (spots_weight_at(&common, ~0U, id) >
                spots_weight_at(own, ~0U, id) / total + 0.01)
                shared += own->each[j].weight;
        }
        if (total >= ENOUGH_SPOTS && shared < total / 4)
            entries[i].group |= IS_APART;
    }
}

static bool is_ordinary(const struct entry *entry)
{
    return entry->estimate.known && entry->group == 0 && !entry->sheet->ahead;
}

static bool is_ahead(const struct entry *entry, double usual)
{
    const struct estimate *estimate = &entry->estimate;

    if (!estimate->known || estimate->thin)
        return false;
    if (entry->sheet->ahead)
        return estimate->own >= STAYS_AHEAD * usual;
    /* A wider margin than a load's, as each rank gets its chance. */
    return estimate->own >= GETS_AHEAD * usual &&
           estimate->own - margin_of(estimate) - 1.5 * estimate->deviation >
               usual;
}

static void find_ahead(struct entry *entries, size_t count)
{
    double sum = 0;
    double ordinary = 0;

    for (size_t i = 0; i < count; i++) {
        if (is_ordinary(&entries[i])) {
            sum += entries[i].estimate.own;
            ordinary++;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = &entries[i];
        double itself = is_ordinary(entry);

        entry->sheet->ahead =
            ordinary > itself &&
            is_ahead(entry, (sum - itself * entry->estimate.own) /
                                (ordinary - itself));
        entry->group |= entry->sheet->ahead ? IS_AHEAD : 0;
    }
}

static void add_spots(Pb__Load *load, const struct spots *spots,
                      struct arena *arena)
{
    for (size_t i = 0; i < spots->count; i++) {
        const struct spot *from = &spots->each[i];
        Pb__Spot *spot = codec_new(arena, &pb__spot__descriptor);

        spot->id = from->id;
        spot->pursuit = from->pursuit;
        spot->weight = (float)from->weight;
        spot->name = from->name[0] ? arena_strdup(arena, from->name) : NULL;
        ARENA_APPEND(arena, load->spots, load->n_spots, spot);
    }
}

/* NULL if nothing is known of the group. */
static Pb__Load *sum_up(const struct entry *entries, size_t count,
                        unsigned group, struct arena *arena)
{
    struct estimate sum = {.counted = true};
    struct rankset ranks = {0};
    struct spots spots = {0};
    double variance = 0;
    double known = 0;
    Pb__Load *load = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct estimate *estimate = &entries[i].estimate;

        if (entries[i].group != group)
            continue;
        rankset_add(&ranks, entries[i].sheet->rank);
        if (!estimate->known)
            continue;
        known++;
        sum.counted &= estimate->counted;
        sum.outside += estimate->outside;
        sum.own += estimate->own;
        sum.slack += estimate->slack;
        sum.queued += estimate->queued;
        variance += estimate->deviation * estimate->deviation;
        spots_merge(&spots, &entries[i].sheet->spots, 1);
    }
    if (known > 0) {
        sum.deviation = sqrt(variance);
        load = codec_new(arena, &pb__load__descriptor);
        load->ranks = rankset_text(&ranks, arena);
        load->outside = (float)(sum.outside / known);
        load->own = (float)(sum.own / known);
        load->margin = (float)(margin_of(&sum) / known);
        load->queued = (float)(sum.queued / known);
        load->counted = sum.counted;
        load->apart = (group & IS_APART) != 0;
        add_spots(load, &spots, arena);
    }
    rankset_clear(&ranks);
    return load;
}

void loads_report(struct timesheet *const *sheets, size_t count,
                  Pb__Report *report, struct arena *arena)
{
    struct entry *entries = arena_alloc(arena, count, sizeof(*entries));

    for (size_t i = 0; i < count; i++)
        entries[i] =
            (struct entry){sheets[i], timesheet_estimate(sheets[i]), 0};
    find_idle(entries, count);
    find_apart(entries, count);
    find_ahead(entries, count);
    for (unsigned group = 0; group < GROUPS; group++) {
        Pb__Load *load = sum_up(entries, count, group, arena);

        if (load)
            ARENA_APPEND(arena, report->loads, report->n_loads, load);
    }
}
