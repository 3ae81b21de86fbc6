/* Who failed first, and who only followed. A text has no times, so the manner
 * of each failure decides, and then its place in the text. */
#include <signal.h>
#include <string.h>

#include "cli/analyze/dossier.h"
#include "cli/analyze/gather/owner.h"
#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/verdict/ending.h"
#include "common/wire/codec.h"

/* The processes without a rank that a notice could be about. */
struct nameless {
    struct process *process;
    size_t count;
    size_t notices; /* about ranks that have no trace */
    bool noted;
};

/* All kills look alike: a launcher follows SIGTERM with SIGKILL. */
static int slot_of(int signal)
{
    return failure_is_fault(signal) ? signal : 0;
}

static void take_signal(struct process *process, int signal)
{
    if (failure_of(signal, NULL) > process->failure) {
        process->failure = failure_of(signal, NULL);
        process->signal = signal;
        process->exception = NULL;
    }
}

static void note_notice(struct dossier *dossier, const struct notice *notice,
                        const char *meaning)
{
    DOSSIER_NOTE(dossier, "The launcher says that %s got %s%s",
                 phrase_ranks(dossier->arena, &notice->owner.ranks),
                 ending_signal((uint32_t)notice->signal, dossier->arena),
                 meaning);
}

static void heed(struct dossier *dossier, const struct notice *notice,
                 struct nameless *alike, bool crashed)
{
    struct roll *roll = dossier->roll;
    struct process *process = roll_find(roll, &notice->owner.ranks);
    bool is_fault = failure_is_fault(notice->signal);
    uint32_t rank;

    if (!process && is_fault && alike->count == 1 && alike->notices == 1 &&
        owner_rank(&notice->owner, &rank) &&
        !owner_differs(&alike->process->owner, &notice->owner)) {
        process = alike->process;
        roll_name(roll, process, &notice->owner.ranks);
    }
    if (!process && crashed && alike->count == 0)
        process = roll_add(roll, &notice->owner);
    if (process) {
        if (!owner_differs(&process->owner, &notice->owner))
            owner_complete(&process->owner, &notice->owner);
        take_signal(process, notice->signal);
    } else if (!alike->noted && (crashed || notice->signal == SIGKILL)) {
        alike->noted = true;
        note_notice(dossier, notice,
                    is_fault  ? ", but not which trace is whose."
                    : crashed ? ": that marks a bystander."
                              : ". It may be a bystander, or have run out of "
                                "memory.");
    }
}

static bool is_unheard(const struct roll *roll, const struct notice *notice,
                       const struct notice *before)
{
    /* A reply may repeat it. */
    return !roll_find(roll, &notice->owner.ranks) &&
           !(before &&
             rankset_equal(&before->owner.ranks, &notice->owner.ranks));
}

void dossier_heed_notices(struct dossier *dossier)
{
    struct roll *roll = dossier->roll;
    const struct traces *traces = roll->traces;
    struct nameless nameless[NSIG] = {0};
    bool crashed = false;

    for (size_t i = 0; i < roll->count; i++) {
        struct process *process = roll->processes[i];
        struct nameless *alike = &nameless[slot_of(process->signal)];

        crashed |= process->failure > FAILURE_FOLLOWS;
        if (process->owner.ranks.range_count == 0 && process->signal &&
            process->failure != FAILURE_NONE) {
            alike->process = process;
            alike->count++;
        }
    }
    for (size_t i = 0; i < traces->notice_count; i++) {
        const struct notice *notice = &traces->notices[i];

        crashed |= failure_is_fault(notice->signal);
        nameless[slot_of(notice->signal)].notices +=
            is_unheard(roll, notice, i > 0 ? notice - 1 : NULL);
    }
    for (size_t i = 0; i < traces->notice_count; i++) {
        const struct notice *notice = &traces->notices[i];

        if (failure_of(notice->signal, NULL) != FAILURE_NONE)
            heed(dossier, notice, &nameless[slot_of(notice->signal)], crashed);
    }
}

static struct death death_of(const struct process *process, struct arena *arena)
{
    Pb__Death *record = codec_new(arena, &pb__death__descriptor);
    struct death death = {
        .record = record,
        .stack = process->posture ? &process->posture->group : NULL,
        .node = process->owner.host,
        .role = DEATH_BYSTANDER,
    };

    record->has_signal = process->signal != 0;
    record->signal = (uint32_t)process->signal;
    record->fault_code = process->fault_code;
    record->cause = failure_is_fault(process->signal) ? PB__CAUSE__FAULTED
                                                      : PB__CAUSE__KILLED;
    if (process->failure == FAILURE_EXCEPTION) {
        /* The text does not say with which status, only that it failed. */
        record->cause = PB__CAUSE__EXITED;
        record->exit_code = 1;
        death.exception = process->exception;
    }
    return death;
}

static bool are_alike(const struct death *a, const struct death *b)
{
    const Pb__Frame *here = toll_site(a);
    const Pb__Frame *there = toll_site(b);
    size_t length = a->exception ? strcspn(a->exception, ":") : 0;

    if (a->record->signal != b->record->signal ||
        !a->exception != !b->exception ||
        (a->exception && strncmp(a->exception, b->exception, length) != 0))
        return false;
    return !here || !there || text_equal(here->function, there->function);
}

static void add_ranks(struct dossier *dossier, const struct rankset *ranks,
                      struct death death)
{
    for (size_t i = 0; i < ranks->range_count; i++) {
        for (uint32_t rank = ranks->ranges[i].first;
             rank <= ranks->ranges[i].last; rank++) {
            Pb__Death *record =
                arena_copy(dossier->arena, death.record, sizeof(*record));

            record->rank = rank;
            death.record = record;
            ARENA_APPEND(dossier->arena, dossier->deaths.items,
                         dossier->deaths.count, death);
        }
    }
}

static const struct process *find_first(const struct roll *roll)
{
    const struct process *first = NULL;

    for (size_t i = 0; i < roll->count; i++) {
        const struct process *process = roll->processes[i];

        if (process->numbers.range_count == 0 ||
            process->failure <= FAILURE_FOLLOWS)
            continue;
        if (!first || process->failure > first->failure ||
            (process->failure == first->failure && !first->posture))
            first = process;
    }
    return first;
}

void dossier_add_deaths(struct dossier *dossier)
{
    const struct roll *roll = dossier->roll;
    const struct process *first = find_first(roll);
    struct death model;
    bool rivals = false;

    if (!first)
        return;
    model = death_of(first, dossier->arena);
    for (size_t i = 0; i < roll->count; i++) {
        const struct process *process = roll->processes[i];
        struct death death;

        if (process->failure == FAILURE_NONE)
            continue;
        death = death_of(process, dossier->arena);
        death.at_us = process == first ? 0 : (int64_t)i + 1;
        if (process->failure == first->failure && are_alike(&model, &death))
            death.role = DEATH_CULPRIT;
        else
            rivals |= process->failure == first->failure;
        add_ranks(dossier, &process->numbers, death);
    }
    dossier->deaths.judged = dossier->deaths.ended = true;
    dossier->evidence.deaths = &dossier->deaths;
    dossier->paste.unseen = (struct rankset){0};
    if (rivals)
        DOSSIER_NOTE(dossier,
                     "Others failed in another way or place. Which "
                     "came first is taken from the order of the text.");
}
