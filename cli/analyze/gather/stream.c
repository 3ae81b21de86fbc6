#include "cli/analyze/gather/stream.h"

#include <signal.h>
#include <string.h>

#include "cli/analyze/formats/forms.h"
#include "cli/analyze/gather/owner.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/report/phrase.h"

enum {
    EXCEPTION_WIDTH = 100,
    /* A signal's line and its frame may have different labels, this close. */
    ADOPTION_LINES = 4,
};

struct trace_thread *trace_last_thread(const struct trace *trace)
{
    return trace && trace->thread_count > 0
               ? &trace->threads[trace->thread_count - 1]
               : NULL;
}

static bool is_empty(const struct trace *trace)
{
    return trace->thread_count == 0;
}

bool trace_is_banner(const struct trace *trace)
{
    const struct trace_thread *last = trace_last_thread(trace);

    return last && last->frame_count == 1 && trace->threads->frame_count == 1 &&
           last->last_index <= 0 &&
           (trace->format == &format_gdb || trace->format == &format_lldb);
}

static struct trace *open_trace(struct desk *desk, struct stream *stream,
                                const struct format *format)
{
    struct traces *traces = desk->traces;
    struct trace *trace = arena_alloc(traces->arena, 1, sizeof(*trace));

    *trace = (struct trace){
        .format = format,
        .owner = stream->label,
        .source = stream->source,
        .line = desk->line,
        .copy = desk->copy,
        .previous = stream->last,
        .same = stream->again ? stream->last : NULL,
    };
    if (!owner_differs(&trace->owner, &stream->next))
        owner_complete(&trace->owner, &stream->next);
    owner_complete(&trace->owner, &stream->file);
    /* A heading for many ranks holds for as many traces as follow it. */
    stream->next =
        rankset_count(&stream->next.ranks) > 1 && format != &format_padb
            ? (struct owner){.ranks = stream->next.ranks}
            : (struct owner){0};
    stream->again = false;
    ARENA_APPEND(traces->arena, traces->items, traces->count, trace);
    return stream->trace = stream->last = trace;
}

struct trace_thread *stream_open_thread(struct desk *desk, struct trace *trace)
{
    struct trace_thread thread = {
        .last_index = CLUE_ABSENT, .number = CLUE_ABSENT, .path = HASH_START};

    ARENA_APPEND(desk->traces->arena, trace->threads, trace->thread_count,
                 thread);
    desk->traces->frame_count++; /* it costs memory too */
    return trace_last_thread(trace);
}

void trace_drop_threads(struct trace *trace)
{
    for (size_t i = trace->thread_count; i-- > 0;) {
        if (i == 0 || trace->threads[i].is_current)
            trace->stop_address = trace->threads[i].top_address;
        if (trace->threads[i].is_current)
            break;
    }
    trace->threads = NULL;
    trace->thread_count = 0;
}

void stream_set_failure(struct desk *desk, struct trace *trace,
                        const struct clue *clue)
{
    struct arena *arena = desk->traces->arena;

    if (clue->signal > 0 && clue->signal < NSIG) {
        trace->signal = (int)clue->signal;
        trace->fault_code = clue->fault_code;
    } else if (clue->words.length > 0) {
        trace->exception = phrase_cut(
            arena,
            text_scrub(arena_printf(arena, "%.*s", (int)clue->words.length,
                                    clue->words.start)),
            EXCEPTION_WIDTH);
    }
}

void stream_failure(struct desk *desk, struct stream *stream,
                    const struct clue *clue)
{
    struct owner owner = owner_of_clue(clue, desk->traces->arena);
    struct trace *trace;

    /* A debugger has attached, and let the process run on. */
    stream->again |= stream->trace && trace_is_banner(stream->trace) &&
                     !stream->trace->signal;
    trace = open_trace(desk, stream, clue->format);
    owner_complete(&trace->owner, &owner);
    stream_set_failure(desk, trace, clue);
    desk->failures[desk->failure_count++ % STREAM_LOOK_BACK] = trace;
}

/* Whether failure, under another label, is what the clue's frames are of. */
static bool may_adopt(const struct desk *desk, const struct stream *stream,
                      const struct trace *failure, const struct clue *clue)
{
    if (!is_empty(failure) || failure->begun ||
        failure->format != clue->format ||
        owner_differs(&failure->owner, &stream->label) ||
        owner_differs(&failure->owner, &stream->next) ||
        strcmp(failure->source, stream->source) != 0)
        return false;
    return clue->format->self_printed || failure == stream->last ||
           desk->line - failure->line <= ADOPTION_LINES;
}

struct trace *stream_start_frames(struct desk *desk, struct stream *stream,
                                  const struct clue *clue)
{
    struct trace *found = NULL;

    if (stream->trace && stream->trace->format == clue->format &&
        is_empty(stream->trace) && clue->kind != CLUE_BEGIN)
        return stream->trace;
    for (size_t i = 1; i <= STREAM_LOOK_BACK && i <= desk->failure_count; i++) {
        struct trace *failure =
            desk->failures[(desk->failure_count - i) % STREAM_LOOK_BACK];

        if (may_adopt(desk, stream, failure, clue) &&
            (!found || failure->owner.pid == clue->tid))
            found = failure;
    }
    if (!found && stream->trace && stream->trace->format == clue->format &&
        is_empty(stream->trace) && !stream->trace->begun)
        found = stream->trace;
    if (!found)
        return open_trace(desk, stream, clue->format);
    owner_complete(&found->owner, &stream->label);
    owner_complete(&found->owner, &stream->next);
    stream->next = (struct owner){0};
    if (!stream->last || stream->last->line < found->line)
        stream->last = found;
    return stream->trace = found;
}

void stream_begin(struct desk *desk, struct stream *stream,
                  const struct clue *clue)
{
    if (clue->format == &format_padb) {
        stream->other_tree = clue->index > 1;
        stream->trace = NULL;
        return;
    }
    stream_start_frames(desk, stream, clue)->begun = true;
}

/* Whether the thread is of another process than the last one. */
static bool starts_over(const struct trace *trace, const struct clue *clue)
{
    const struct trace_thread *last = trace_last_thread(trace);

    if (clue->format == &format_faulthandler)
        return last->is_main;
    if (clue->index == CLUE_ABSENT)
        return trace->threads->is_main && span_is(clue->command, "MainThread");
    if (!clue->format->counts_down)
        return clue->index <= last->number;
    return !clue->current && clue->index >= last->number;
}

void stream_thread(struct desk *desk, struct stream *stream,
                   const struct clue *clue)
{
    struct owner owner = owner_of_clue(clue, desk->traces->arena);
    struct trace *trace = stream->trace;
    struct trace_thread *thread;

    if (!trace || trace->format != clue->format || is_empty(trace))
        trace = stream_start_frames(desk, stream, clue);
    else if (starts_over(trace, clue) && trace_is_banner(trace))
        trace_drop_threads(trace);
    else if (starts_over(trace, clue))
        trace = open_trace(desk, stream, clue->format);
    stream->again = false;
    thread = stream_open_thread(desk, trace);
    thread->number = clue->index;
    thread->id = clue->tid > 0 ? (uint64_t)clue->tid : clue->address;
    thread->is_main = span_is(clue->command, "MainThread");
    thread->is_current = clue->current && clue->format != &format_gdb;
    thread->is_idle = span_is(clue->words, "idle");
    owner_complete(&trace->owner, &owner);
    if (clue->signal > 0 && !trace->signal)
        stream_set_failure(desk, trace, clue);
    stream->skips = clue->current && clue->format == &format_gdb;
}

static bool contains(const struct rankset *all, const struct rankset *some)
{
    struct rankset rest = {0};
    bool contained;

    rankset_add_set(&rest, some);
    rankset_remove_set(&rest, all);
    contained = rest.range_count == 0;
    rankset_clear(&rest);
    return contained;
}

/* Mail destroys indentation, so a branch's parent is found by its ranks. */
void stream_branch(struct desk *desk, struct stream *stream,
                   const struct clue *clue)
{
    struct trace *parent = stream->trace;
    struct trace_thread *thread;

    if (stream->other_tree)
        return;
    stream->next = owner_of_clue(clue, desk->traces->arena);
    while (parent && parent->format == &format_padb &&
           !contains(&parent->owner.ranks, &stream->next.ranks))
        parent = parent->previous;
    if (parent && parent->format != &format_padb)
        parent = NULL;
    thread = stream_open_thread(desk, open_trace(desk, stream, clue->format));
    stream->trace->previous = parent;
    for (size_t i = 0; parent && i < parent->threads->frame_count; i++)
        ARENA_APPEND(desk->traces->arena, thread->frames, thread->frame_count,
                     parent->threads->frames[i]);
    desk->traces->frame_count += thread->frame_count;
}

void stream_end(struct desk *desk, struct stream *stream,
                const struct clue *clue)
{
    struct owner owner = owner_of_clue(clue, desk->traces->arena);

    if (stream->trace && stream->trace->format == clue->format) {
        owner_complete(&stream->trace->owner, &owner);
        stream_set_failure(desk, stream->trace, clue);
    }
    stream->trace = NULL;
}
