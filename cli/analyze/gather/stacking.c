/* Puts each frame on the stack that it belongs to. */
#include <string.h>

#include "cli/analyze/gather/stream.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum {
    /* Of a deeper stack the middle is left out, as in a live job. */
    MAX_DEPTH = 256,
    INNER_DEPTH = 160,
};

static bool continues(const struct trace *trace, const struct clue *clue)
{
    const struct trace_thread *thread = trace_last_thread(trace);

    if (!thread || trace->format != clue->format)
        return false;
    if (thread->frame_count == 0)
        return true;
    if (clue->kind == CLUE_STOP)
        return false;
    if (clue->index != CLUE_ABSENT)
        return thread->last_index != CLUE_ABSENT &&
               clue->index > thread->last_index;
    return !text_equal(thread->frames[thread->frame_count - 1]->wire.function,
                       "_start");
}

static bool expects(const struct trace *trace, const struct clue *clue)
{
    const struct trace_thread *thread = trace_last_thread(trace);

    return trace && trace->format == clue->format &&
           (thread ? thread->last_index + 1 == clue->index
                   : trace->begun && clue->index == 0);
}

/* Ranks that print at once, without labels, give #0 #0 #1 #1. */
static struct trace *find_lane(struct desk *desk, struct stream *stream,
                               const struct clue *clue)
{
    struct trace *trace = stream->last;

    if (!clue->format->self_printed || clue->index == CLUE_ABSENT ||
        expects(stream->trace, clue))
        return NULL;
    for (int i = 0; trace && i < STREAM_LOOK_BACK;
         i++, trace = trace->previous) {
        if (expects(trace, clue) && (clue->index > 0 || !trace->thread_count)) {
            desk->traces->interleaved |= clue->index > 0;
            return stream->trace = trace;
        }
    }
    return NULL;
}

static struct trace_thread *thread_for(struct desk *desk, struct stream *stream,
                                       const struct clue *clue)
{
    struct trace *trace = find_lane(desk, stream, clue);

    if (!trace)
        trace = stream->trace;
    if (continues(trace, clue))
        return trace_last_thread(trace);
    if (trace && trace->format == clue->format && trace_is_banner(trace) &&
        (trace->threads->last_index == CLUE_ABSENT ||
         trace->threads->top_address == clue->address))
        trace_drop_threads(trace);
    else
        trace = stream_start_frames(desk, stream, clue);
    return stream_open_thread(desk, trace);
}

/* Frames inside MPI differ from one look to the next, and formats differ on
 * whether they go beyond main. */
static void extend_path(struct trace_thread *thread, const struct frame *frame,
                        const struct clue *clue)
{
    const Pb__Frame *wire = &frame->wire;

    if (frame->is_call)
        thread->path = HASH_START;
    else if (thread->path_ended || wire->layer != PB__LAYER__APPLICATION)
        return;
    else if (clue->address)
        thread->path = hash_number(thread->path, clue->address);
    else
        thread->path =
            hash_number(hash_text(thread->path, wire->function), wire->line);
    thread->path_ended |= !wire->python && frame->hint == HINT_MAIN;
}

void stream_frame(struct desk *desk, struct stream *stream,
                  const struct clue *clue)
{
    struct trace_thread *thread;
    const struct frame *frame;

    if (stream->skips) {
        stream->skips = false;
        return;
    }
    thread = thread_for(desk, stream, clue);
    frame = frames_get(desk->frames, clue);
    if (thread->frame_count == 0)
        thread->top_address = clue->address;
    if (thread->frame_count == MAX_DEPTH) {
        memmove(thread->frames + INNER_DEPTH, thread->frames + INNER_DEPTH + 1,
                (MAX_DEPTH - INNER_DEPTH - 1) * sizeof(struct frame *));
        thread->frames[MAX_DEPTH - 1] = frame;
    } else {
        ARENA_APPEND(desk->traces->arena, thread->frames, thread->frame_count,
                     frame);
        desk->traces->frame_count++;
    }
    thread->last_index = clue->index;
    thread->is_main |= frame->hint == HINT_MAIN;
    extend_path(thread, frame, clue);
    if (clue->signal > 0)
        stream_set_failure(desk, stream->trace, clue);
}

void stream_place(struct desk *desk, struct stream *stream,
                  const struct clue *clue)
{
    struct trace_thread *thread = trace_last_thread(stream->trace);

    if (thread && thread->frame_count > 0)
        thread->frames[thread->frame_count - 1] = frames_amend(
            desk->frames, thread->frames[thread->frame_count - 1], clue);
}
