#include "common/verdict/toll.h"

#include <signal.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/stack/merge.h"
#include "common/stack/names.h"

enum {
    /* A launcher may kill the rest before the failed rank is quite gone. */
    OVERTAKE_US = 200000,
    /* Kills that are further apart were not sent in one go. */
    SWEEP_GAP_US = 500000,
    /* A launcher that reacts to a rank's end does so within this time. */
    REACTION_US = 5000000,
    SHELL_SIGNAL_BASE = 128,
};

enum manner {
    MANNER_CLEAN,
    MANNER_LEFT, /* with status 0, and perhaps without MPI_Finalize */
    MANNER_KILLED,
    MANNER_ERROR,
    MANNER_FAULT,
};

struct inquiry {
    const struct death_list *list;
    struct toll toll;
    uint32_t size;
    bool in_mid_run; /* a rank died in a call, so none can have finalized */
    /* The first kill of the launcher's, or of most ranks at once; or NULL. */
    const struct death *sweep;
};

bool toll_is_own_fault(const Pb__Death *record)
{
    return record->cause == PB__CAUSE__OUT_OF_MEMORY ||
           (record->cause == PB__CAUSE__FAULTED && record->signal != SIGABRT);
}

const Pb__Frame *toll_site(const struct death *death)
{
    bool any_layer = death->record->cause == PB__CAUSE__FAULTED;

    for (size_t i = 0; death->stack && i < death->stack->n_frames; i++) {
        const Pb__Frame *frame = death->stack->frames[i];

        if (frame->guessed)
            continue;
        if (names_function_role(frame->function) == FUNCTION_STARTS)
            break;
        if (merge_frame_counts(frame) ||
            (any_layer && frame->layer != PB__LAYER__SYSTEM))
            return frame;
    }
    return NULL;
}

/* As a shell reports a kill, and as many signal handlers exit. */
static bool stands_for_kill(uint32_t code)
{
    return code == SHELL_SIGNAL_BASE + SIGKILL ||
           code == SHELL_SIGNAL_BASE + SIGTERM ||
           code == SHELL_SIGNAL_BASE + SIGINT ||
           code == SHELL_SIGNAL_BASE + SIGHUP;
}

static enum manner manner_of(const struct inquiry *inquiry,
                             const struct death *death)
{
    const Pb__Death *record = death->record;

    if (death->survived || record->cause == PB__CAUSE__UNTOLD)
        return MANNER_CLEAN;
    if (toll_is_own_fault(record))
        return MANNER_FAULT;
    if (record->cause == PB__CAUSE__KILLED)
        return MANNER_KILLED;
    if (record->cause != PB__CAUSE__EXITED)
        return MANNER_ERROR;
    if (stands_for_kill(record->exit_code))
        return MANNER_KILLED;
    if (!inquiry->list->uses_mpi || (record->finalized && !inquiry->in_mid_run))
        return MANNER_CLEAN;
    return record->exit_code ? MANNER_ERROR : MANNER_LEFT;
}

/* How many were killed in one go with the death at index first. */
static size_t count_volley(const struct inquiry *inquiry, size_t first)
{
    const struct death *deaths = inquiry->toll.deaths;
    int64_t last_us = deaths[first].at_us;
    size_t count = 0;

    for (size_t i = first;
         i < inquiry->toll.count && deaths[i].at_us - last_us < SWEEP_GAP_US;
         i++) {
        if (manner_of(inquiry, &deaths[i]) == MANNER_KILLED &&
            deaths[i].record->sender != PB__SENDER__LAUNCHER &&
            deaths[i].record->signal == deaths[first].record->signal) {
            last_us = deaths[i].at_us;
            count++;
        }
    }
    return count;
}

static const struct death *find_sweep(const struct inquiry *inquiry)
{
    const struct death *previous = NULL;

    for (size_t i = 0; i < inquiry->toll.count; i++) {
        const struct death *death = &inquiry->toll.deaths[i];
        Pb__Sender sender = death->record->sender;
        bool counted = previous &&
                       previous->record->signal == death->record->signal &&
                       death->at_us - previous->at_us < SWEEP_GAP_US;

        if (manner_of(inquiry, death) != MANNER_KILLED ||
            sender == PB__SENDER__ITSELF)
            continue;
        if (sender == PB__SENDER__LAUNCHER ||
            (!counted && 2 * count_volley(inquiry, i) + i > inquiry->size))
            return death;
        previous = death;
    }
    return NULL;
}

static size_t count_manner(const struct inquiry *inquiry, enum manner manner)
{
    size_t count = 0;

    for (size_t i = 0; i < inquiry->toll.count; i++)
        count += manner_of(inquiry, &inquiry->toll.deaths[i]) == manner;
    return count;
}

/* Whether death can have been what set off the sweep. exits_are_few says that
 * exits are not just how most ranks answer a signal. */
static bool may_lead(const struct inquiry *inquiry, const struct death *death,
                     bool exits_are_few)
{
    enum manner manner = manner_of(inquiry, death);
    const Pb__Death *record = death->record;
    bool before = !inquiry->sweep || death < inquiry->sweep;

    if (inquiry->list->deliberate)
        return before && manner == MANNER_FAULT;
    if (before || manner == MANNER_CLEAN || manner == MANNER_KILLED)
        return before && manner != MANNER_CLEAN;
    if (death->at_us - inquiry->sweep->at_us > OVERTAKE_US)
        return false;
    /* An abort from within another call answers a peer's death. */
    if (record->cause == PB__CAUSE__ABORTED)
        return !record->call;
    return !record->traced && (manner == MANNER_FAULT || exits_are_few);
}

static bool are_alike(const struct death *a, const struct death *b)
{
    const Pb__Frame *here = toll_site(a);
    const Pb__Frame *there = toll_site(b);

    if (a->record->cause != b->record->cause ||
        (here && there &&
         (!text_equal(here->function, there->function) ||
          !text_equal(here->module, there->module))))
        return false;
    if (a->record->cause == PB__CAUSE__ABORTED)
        return text_equal(a->record->call, b->record->call);
    return a->record->signal == b->record->signal &&
           a->record->exit_code == b->record->exit_code;
}

/* Whether later is a failure of its own, and not a consequence of earlier. */
static bool supersedes(const struct inquiry *inquiry, const struct death *later,
                       const struct death *earlier)
{
    enum manner before = manner_of(inquiry, earlier);
    enum manner after = manner_of(inquiry, later);

    if (before < MANNER_ERROR && after == MANNER_FAULT)
        return true;
    if (before == MANNER_LEFT && !earlier->record->has_finalized &&
        after > MANNER_LEFT)
        return true;
    return earlier->outlived && !later->outlived && after > MANNER_LEFT &&
           (!are_alike(earlier, later) ||
            later->at_us - earlier->at_us > REACTION_US);
}

static const struct death *find_first(const struct inquiry *inquiry)
{
    bool exits_are_few = count_manner(inquiry, MANNER_ERROR) +
                             count_manner(inquiry, MANNER_LEFT) <=
                         count_manner(inquiry, MANNER_KILLED);
    const struct death *first = NULL;

    for (size_t i = 0; i < inquiry->toll.count; i++) {
        const struct death *death = &inquiry->toll.deaths[i];

        if (may_lead(inquiry, death, exits_are_few) &&
            (!first || supersedes(inquiry, death, first)))
            first = death;
    }
    return first;
}

/* Whether the world came to its end because of first. */
static bool was_fatal(const struct inquiry *inquiry, const struct death *first)
{
    Pb__Cause cause = first->record->cause;
    bool dragged = false;
    bool finished = false;
    bool went_on = first->outlived;

    for (size_t i = 0; i < inquiry->toll.count; i++) {
        const struct death *other = &inquiry->toll.deaths[i];
        int64_t later_us = other->at_us - first->at_us;
        bool exited = other->record->cause == PB__CAUSE__EXITED;

        finished |=
            exited && other->record->exit_code == 0 && later_us > SWEEP_GAP_US;
        /* The reports of that progress may have been lost. */
        went_on |=
            exited && other->record->exit_code == 0 && later_us > REACTION_US;
        dragged |= later_us < REACTION_US &&
                   (other == inquiry->sweep ||
                    (later_us > 0 && !are_alike(first, other) &&
                     manner_of(inquiry, other) >= MANNER_ERROR &&
                     (!exited || cause == PB__CAUSE__KILLED)));
    }
    if (first->record->torch_error)
        return !finished;
    if (cause == PB__CAUSE__EXITED || cause == PB__CAUSE__KILLED)
        return dragged && !finished;
    return dragged || !finished || !went_on;
}

static enum death_role role_of(const struct inquiry *inquiry,
                               const struct death *death)
{
    const struct death *first = inquiry->toll.first;
    enum manner manner = manner_of(inquiry, death);
    bool swept = inquiry->sweep && death >= inquiry->sweep;

    if (death->survived)
        return DEATH_EARLIER;
    if (!first)
        return !swept && (manner == MANNER_KILLED || manner == MANNER_FAULT)
                   ? DEATH_EARLIER
                   : DEATH_PLAIN;
    if (death < first && !swept)
        return manner > MANNER_LEFT ? DEATH_EARLIER : DEATH_PLAIN;
    /* The exception for a lost peer ends a rank just as the first one did. */
    if (first->record->torch_error)
        return death == first ? DEATH_CULPRIT : DEATH_BYSTANDER;
    if (manner == manner_of(inquiry, first) && are_alike(first, death) &&
        !(swept && manner == MANNER_KILLED))
        return DEATH_CULPRIT;
    return DEATH_BYSTANDER;
}

/* A death's place in the order. These sort far faster than deaths do. */
struct turn {
    int64_t at_us;
    uint32_t rank;
    uint32_t index;
};

static int by_time(const void *a, const void *b)
{
    const struct turn *left = a;
    const struct turn *right = b;

    if (left->at_us != right->at_us)
        return left->at_us < right->at_us ? -1 : 1;
    return left->rank < right->rank ? -1 : 1;
}

static struct death *sorted_copy(const struct death_list *list,
                                 struct arena *arena)
{
    struct turn *turns = xcalloc(list->count, sizeof(*turns));
    struct death *deaths;

    for (uint32_t i = 0; i < list->count; i++) {
        const struct death *death = &list->items[i];

        turns[i] = (struct turn){
            death->at_us, list->judged ? death->record->rank : death->rank, i};
    }
    qsort(turns, list->count, sizeof(*turns), by_time);
    deaths = arena_alloc(arena, list->count, sizeof(*deaths));
    for (size_t i = 0; i < list->count; i++) {
        deaths[i] = list->items[turns[i].index];
        deaths[i].rank = turns[i].rank;
    }
    free(turns);
    return deaths;
}

struct toll toll_take(const struct death_list *list, uint32_t size,
                      struct arena *arena)
{
    struct inquiry inquiry = {.list = list, .size = size};
    struct toll *toll = &inquiry.toll;

    if (!list || list->count == 0)
        return *toll;
    toll->count = list->count;
    toll->deaths = sorted_copy(list, arena);
    if (list->judged) {
        for (size_t i = toll->count; i-- > 0;) {
            if (toll->deaths[i].role == DEATH_CULPRIT)
                toll->first = &toll->deaths[i];
        }
        return *toll;
    }
    for (size_t i = 0; i < toll->count; i++) {
        const char *call = toll->deaths[i].record->call;

        inquiry.in_mid_run |= call && !toll->deaths[i].survived &&
                              !text_equal(call, "MPI_Finalize");
    }
    inquiry.sweep = find_sweep(&inquiry);
    /* While some still wait, kills of most others were no teardown. */
    if (!list->ended && inquiry.sweep &&
        inquiry.sweep->record->sender != PB__SENDER__LAUNCHER)
        inquiry.sweep = NULL;
    toll->first = find_first(&inquiry);
    if (toll->first && list->ended && !was_fatal(&inquiry, toll->first))
        toll->first = NULL;
    for (size_t i = 0; i < toll->count; i++)
        toll->deaths[i].role = role_of(&inquiry, &toll->deaths[i]);
    return *toll;
}
