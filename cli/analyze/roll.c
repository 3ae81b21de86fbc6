#include "cli/analyze/roll.h"

#include <signal.h>

#include "cli/analyze/excerpt.h"
#include "cli/analyze/formats/forms.h"
#include "cli/analyze/gather/owner.h"
#include "common/base/hash.h"

/* Processes that look the same, and how many of them a part of the text has. */
struct twins {
    struct process **processes;
    size_t count;
};

struct caller {
    struct roll *roll;
    struct arena *arena;
    struct index known; /* by pid or token: processes */
    struct index twins;
    struct index counts;
};

static uint64_t ranks_key(const struct rankset *ranks)
{
    return hash_bytes(HASH_START, ranks->ranges,
                      ranks->range_count * sizeof(*ranks->ranges));
}

static uint64_t pid_key(uint32_t pid, const char *host)
{
    return hash_text(hash_number(HASH_START, pid), host);
}

struct process *roll_find(const struct roll *roll, const struct rankset *ranks)
{
    return index_get(&roll->ranked, ranks_key(ranks));
}

void roll_name(struct roll *roll, struct process *process,
               const struct rankset *ranks)
{
    process->owner.ranks = *ranks;
    *index_slot(&roll->ranked, ranks_key(ranks)) = process;
}

struct process *roll_add(struct roll *roll, const struct owner *owner)
{
    struct arena *arena = roll->traces->arena;
    struct process *process = arena_alloc(arena, 1, sizeof(*process));

    process->owner = *owner;
    if (owner->ranks.range_count > 0)
        roll_name(roll, process, &owner->ranks);
    ARENA_APPEND(arena, roll->processes, roll->count, process);
    return process;
}

/* Fills in what the frames and the threads' headers imply. */
static void complete(struct trace *trace, struct index *postures)
{
    const struct trace_thread *telling;

    for (size_t i = 0; i < trace->thread_count && !trace->owner.pid; i++) {
        const struct trace_thread *thread = &trace->threads[i];

        if (trace->format != &format_faulthandler && thread->id <= INT32_MAX &&
            (thread->is_main || (thread->number == 1 && !trace->signal)))
            trace->owner.pid = (uint32_t)thread->id;
    }
    if (trace->same && owner_differs(&trace->owner, &trace->same->owner))
        trace->same = NULL;
    if (trace->same) {
        owner_complete(&trace->owner, &trace->same->owner);
        owner_complete(&trace->same->owner, &trace->owner);
    }
    telling = posture_telling(trace, postures);
    if (!telling || trace->signal || trace->exception)
        return;
    trace->exception = trace->format->failure;
    if (posture_of(trace, telling, postures)->aborts)
        trace->signal = SIGABRT;
}

/* faulthandler prints no pid, but its threads' addresses last. */
static uint64_t token_of(const struct trace *trace)
{
    uint64_t id = trace->format == &format_faulthandler && trace->thread_count
                      ? trace->threads[trace->thread_count - 1].id
                      : 0;

    return id ? hash_text(hash_number(pid_key(0, trace->owner.host), id),
                          trace->source)
              : 0;
}

static struct process *recall(const struct caller *caller,
                              const struct trace *trace)
{
    const struct owner *owner = &trace->owner;
    struct process *process = NULL;

    if (owner->ranks.range_count > 0)
        return roll_find(caller->roll, &owner->ranks);
    if (owner->pid) {
        process = index_get(&caller->known, pid_key(owner->pid, owner->host));
        if (!process)
            process = index_get(&caller->known, pid_key(owner->pid, NULL));
    } else if (trace->same) {
        process = trace->same->process;
    } else if (token_of(trace)) {
        process = index_get(&caller->known, token_of(trace));
    }
    return process && !owner_differs(&process->owner, owner) ? process : NULL;
}

static void remember(struct caller *caller, const struct trace *trace)
{
    const struct owner *owner = &trace->owner;

    if (owner->pid) {
        *index_slot(&caller->known, pid_key(owner->pid, owner->host)) =
            trace->process;
        *index_slot(&caller->known, pid_key(owner->pid, NULL)) = trace->process;
    } else if (token_of(trace)) {
        *index_slot(&caller->known, token_of(trace)) = trace->process;
    }
}

static uint64_t likeness(struct caller *caller, const struct trace *trace)
{
    const struct trace_thread *thread;

    if (failure_is_fault(trace->signal))
        return (uint64_t)trace->signal;
    thread = posture_telling(trace, &caller->roll->postures);
    return thread ? thread->path : HASH_START;
}

static void *get_or_make(struct index *index, uint64_t key, size_t size)
{
    void **slot = index_slot(index, key);

    if (!*slot)
        *slot = arena_alloc(index->arena, 1, size);
    return *slot;
}

/* Whether this is the first call with key and process. */
static bool is_news(struct caller *caller, uint64_t key,
                    struct process *process)
{
    void **slot =
        index_slot(&caller->counts, hash_number(key, (uintptr_t)process));
    bool news = !*slot;

    *slot = process;
    return news;
}

/* Traces that look the same are of different processes if one mail has them in
 * one format. Otherwise the nth of each mail and format is the same one. */
static void place(struct caller *caller, struct trace *trace, bool anonymous)
{
    uint64_t key = likeness(caller, trace);
    uint64_t part =
        hash_number(hash_text(key, trace->format->name), trace->copy);
    struct twins *twins = get_or_make(&caller->twins, key, sizeof(*twins));
    size_t *seen = get_or_make(&caller->counts, part, sizeof(*seen));
    struct process *process = recall(caller, trace);

    if (!process && anonymous && *seen < twins->count &&
        !owner_differs(&twins->processes[*seen]->owner, &trace->owner))
        process = twins->processes[*seen];
    if (!process)
        process = roll_add(caller->roll, &trace->owner);
    if (is_news(caller, key, process))
        ARENA_APPEND(caller->arena, twins->processes, twins->count, process);
    *seen += is_news(caller, part, process);
    owner_complete(&process->owner, &trace->owner);
    trace->process = process;
    remember(caller, trace);
}

static void name_by_notices(struct traces *traces, struct index *notices)
{
    for (size_t i = 0; i < traces->notice_count; i++) {
        struct owner *owner = &traces->notices[i].owner;

        if (owner->pid) {
            *index_slot(notices, pid_key(owner->pid, owner->host)) = owner;
            *index_slot(notices, pid_key(owner->pid, NULL)) = owner;
        }
    }
    for (size_t i = 0; i < traces->count; i++) {
        struct owner *owner = &traces->items[i]->owner;
        const struct owner *named =
            index_get(notices, pid_key(owner->pid, owner->host));

        if (named && !owner_differs(owner, named))
            owner_complete(owner, named);
    }
}

/* "Ranks 0 and 5:" does not say which is which, if different stacks follow. */
static void doubt_headings(struct caller *caller)
{
    const struct traces *traces = caller->roll->traces;
    struct index doubted = {caller->arena, NULL};

    for (size_t i = 0; i < traces->count; i++) {
        struct trace *trace = traces->items[i];
        const struct rankset *ranks = &trace->owner.ranks;

        if (trace->previous && !trace->same && rankset_count(ranks) > 1 &&
            ranks->ranges == trace->previous->owner.ranks.ranges &&
            likeness(caller, trace) != likeness(caller, trace->previous))
            *index_slot(&doubted, (uintptr_t)ranks->ranges) = trace;
    }
    for (size_t i = 0; i < traces->count; i++) {
        struct rankset *ranks = &traces->items[i]->owner.ranks;

        if (index_get(&doubted, (uintptr_t)ranks->ranges))
            *ranks = (struct rankset){0};
    }
}

/* A fault's line may be all that is left of its trace, or far from its frames.
 * If there is just one stack, it is the fault's. */
static void place_bare_fault(const struct traces *traces)
{
    struct trace *fault = NULL;
    struct trace *stack = NULL;
    size_t stacks = 0;

    for (size_t i = 0; i < traces->count; i++) {
        struct trace *trace = traces->items[i];

        if (trace->thread_count > 0) {
            if (failure_is_fault(trace->signal))
                return;
            stack = trace;
            stacks++;
        } else if (!fault && failure_is_fault(trace->signal)) {
            fault = trace;
        }
    }
    if (fault && stacks == 1 && stack->format == fault->format &&
        !stack->signal && !owner_differs(&stack->owner, &fault->owner)) {
        stack->signal = fault->signal;
        stack->fault_code = fault->fault_code;
        owner_complete(&stack->owner, &fault->owner);
        fault->signal = 0;
    } else if (fault) {
        fault->begun = true;
    }
}

enum pass {
    PASS_RANKED,
    PASS_KNOWN,
    PASS_ANONYMOUS,
};

static enum pass pass_of(const struct trace *trace)
{
    if (trace->owner.ranks.range_count > 0)
        return PASS_RANKED;
    return trace->owner.pid ? PASS_KNOWN : PASS_ANONYMOUS;
}

static void call(struct caller *caller, struct trace *trace, enum pass pass)
{
    struct roll *roll = caller->roll;
    bool has_frames = posture_telling(trace, &roll->postures) != NULL;

    if (posture_is_no_rank(trace))
        roll->no_ranks += has_frames;
    else if (pass == PASS_ANONYMOUS && has_frames &&
             excerpt_is_in(roll->traces, trace))
        return;
    else if (has_frames || (failure_of(trace->signal, NULL) != FAILURE_NONE &&
                            (pass != PASS_ANONYMOUS || trace->begun)))
        place(caller, trace, pass == PASS_ANONYMOUS);
}

struct roll *roll_take(struct traces *traces)
{
    struct arena *arena = traces->arena;
    struct roll *roll = arena_alloc(arena, 1, sizeof(*roll));
    struct index empty = {arena, NULL};
    struct index notices = empty;
    struct caller caller = {roll, arena, empty, empty, empty};

    *roll = (struct roll){.traces = traces, .ranked = empty, .postures = empty};
    place_bare_fault(traces);
    for (size_t i = 0; i < traces->count; i++)
        complete(traces->items[i], &roll->postures);
    doubt_headings(&caller);
    name_by_notices(traces, &notices);
    for (enum pass pass = PASS_RANKED; pass <= PASS_ANONYMOUS; pass++) {
        for (size_t i = 0; i < traces->count; i++) {
            if (pass_of(traces->items[i]) == pass)
                call(&caller, traces->items[i], pass);
        }
    }
    roll->count = 0;
    for (size_t i = 0; i < traces->count; i++) {
        struct process *process = traces->items[i]->process;

        if (process && !process->first)
            roll->processes[roll->count++] = process;
        if (process)
            roll_add_look(roll, traces->items[i]);
    }
    return roll;
}
