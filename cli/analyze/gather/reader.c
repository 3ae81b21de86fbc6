#include "cli/analyze/gather/reader.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "cli/analyze/formats/forms.h"
#include "cli/analyze/gather/owner.h"
#include "cli/analyze/gather/stream.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum {
    /* After so many lines of something else, a heading or a trace is over. */
    HEADING_LINES = 2,
    TRACE_LINES = 30,
    TRACEBACK_NOISE = 12,
    NOTICE_LINES = 2,
};

#define ONE_PROCESS "(1 processes)"

struct entry {
    struct stream stream;
    uint64_t key;
    unsigned strange; /* lines since the last that was understood */
    unsigned noise;   /* lines since the last that added something */
    bool headed;      /* the last line was a heading */
    UT_hash_handle hh;
};

struct reader {
    struct desk desk;
    struct entry *entries; /* of this message */
    uint64_t message;
    uint64_t copies;
    uint64_t notice_line;
    const char *source;
    bool full;
};

struct reader *reader_create(struct arena *arena)
{
    struct reader *reader = xcalloc(1, sizeof(*reader));

    reader->desk.traces = arena_alloc(arena, 1, sizeof(struct traces));
    reader->desk.traces->arena = arena;
    reader->desk.frames = frames_create(arena);
    return reader;
}

static void clear_streams(struct reader *reader)
{
    struct entry *entry = reader->entries;

    HASH_CLEAR(hh, reader->entries);
    while (entry) {
        struct entry *next = entry->hh.next;

        free(entry);
        entry = next;
    }
}

void reader_destroy(struct reader *reader)
{
    clear_streams(reader);
    frames_destroy(reader->desk.frames);
    free(reader);
}

static void start_message(struct reader *reader, const struct line *line)
{
    clear_streams(reader);
    reader->message = line->message;
    if (!text_equal(reader->source, line->source))
        reader->source =
            text_scrub(arena_strdup(reader->desk.traces->arena, line->source));
    reader->desk.copy = line->depth > 0 ? ++reader->copies : 0;
    reader->desk.failure_count = 0;
}

static uint64_t key_of(const struct line_label *label)
{
    uint64_t key = hash_number(HASH_START, (uint64_t)label->rank);

    key = hash_number(key, (uint64_t)label->pid);
    return hash_text(hash_text(key, label->host), label->file);
}

static struct entry *add_entry(struct reader *reader,
                               const struct line_label *label)
{
    struct arena *arena = reader->desk.traces->arena;
    struct entry *entry = xcalloc(1, sizeof(*entry));
    struct stream *stream = &entry->stream;

    entry->key = key_of(label);
    stream->label = owner_of_label(label, arena);
    stream->source = label->file ? text_scrub(arena_strdup(arena, label->file))
                                 : reader->source;
    stream->file = owner_of_path(stream->source, arena);
    HASH_ADD(hh, reader->entries, key, sizeof(entry->key), entry);
    return entry;
}

static void pass_strange(struct entry *entry, const char *text)
{
    struct stream *stream = &entry->stream;
    bool announces = text[strlen(text) - 1] == ':';
    /* "Rank 3:" may be followed by "Here is its stack:". */
    bool spent = stream->trace || (announces && !entry->headed);

    entry->strange++;
    if (spent ||
        entry->strange > (stream->next.pid ? TRACE_LINES : HEADING_LINES))
        stream->next = (struct owner){0};
    if (announces || entry->strange > TRACE_LINES) {
        stream->again = false;
        /* A failure's frames may yet follow. */
        if (stream->trace && stream->trace->thread_count > 0)
            stream->trace = NULL;
    }
}

static void take_heading(struct reader *reader, struct entry *entry,
                         const struct clue *clue)
{
    struct stream *stream = &entry->stream;
    struct owner owner = owner_of_clue(clue, reader->desk.traces->arena);

    reader->desk.traces->uncounted |=
        clue->index == 0 && clue->ranks.length == 0;
    /* A list of ranks, as programs print when they start, heads nothing. */
    stream->next = entry->headed && !clue->firm ? (struct owner){0} : owner;
    stream->trace = NULL;
    stream->again = false;
}

static void take_process(struct reader *reader, struct stream *stream,
                         const struct clue *clue)
{
    struct owner owner = owner_of_clue(clue, reader->desk.traces->arena);
    struct trace *trace = stream->trace;

    if (trace && trace->thread_count == 0 && trace->format == clue->format &&
        !owner_differs(&trace->owner, &owner)) {
        owner_complete(&trace->owner, &owner);
        return;
    }
    if (!owner_differs(&owner, &stream->next))
        owner_complete(&owner, &stream->next);
    stream->next = owner;
    stream->trace = NULL;
    stream->again = false;
}

static void take_notice(struct reader *reader, const struct clue *clue)
{
    struct traces *traces = reader->desk.traces;
    struct notice notice = {owner_of_clue(clue, traces->arena), 0};

    if (clue->signal > 0 && clue->signal < NSIG)
        notice.signal = (int)clue->signal;
    if (notice.owner.ranks.range_count > 0) {
        ARENA_APPEND(traces->arena, traces->notices, traces->notice_count,
                     notice);
        reader->notice_line = traces->lines;
    } else if (traces->notice_count > 0 &&
               traces->lines - reader->notice_line <= NOTICE_LINES) {
        struct notice *last = &traces->notices[traces->notice_count - 1];

        owner_complete(&last->owner, &notice.owner);
        last->signal = last->signal ? last->signal : notice.signal;
    }
}

static void take(struct reader *reader, struct entry *entry,
                 const struct clue *clue)
{
    struct desk *desk = &reader->desk;
    struct stream *stream = &entry->stream;

    switch (clue->kind) {
    case CLUE_HEADING:
        take_heading(reader, entry, clue);
        break;
    case CLUE_PROCESS:
        take_process(reader, stream, clue);
        break;
    case CLUE_AGAIN:
        /* After prose, a prompt may be that of another session. */
        stream->again = clue->format != &format_gdb || stream->trace != NULL;
        break;
    case CLUE_FAILURE:
        stream_failure(desk, stream, clue);
        break;
    case CLUE_DETAIL:
        if (stream->trace && stream->trace->signal == clue->signal)
            stream->trace->fault_code = clue->fault_code;
        break;
    case CLUE_BEGIN:
        stream_begin(desk, stream, clue);
        break;
    case CLUE_THREAD:
        stream_thread(desk, stream, clue);
        break;
    case CLUE_BRANCH:
        stream_branch(desk, stream, clue);
        break;
    case CLUE_FRAME:
    case CLUE_STOP:
        stream_frame(desk, stream, clue);
        break;
    case CLUE_SELECT:
        stream->skips = stream->trace != NULL;
        break;
    case CLUE_PLACE:
        stream_place(desk, stream, clue);
        break;
    case CLUE_END:
        stream_end(desk, stream, clue);
        break;
    case CLUE_NOTICE:
        take_notice(reader, clue);
        break;
    case CLUE_TIME_LIMIT:
        desk->traces->time_limit = true;
        break;
    case CLUE_REPLY:
        desk->copy = ++reader->copies;
        stream->trace = NULL;
        break;
    case CLUE_NONE:
    case CLUE_NOISE:
        break;
    }
}

static bool is_full(const struct reader *reader)
{
    const struct traces *traces = reader->desk.traces;

    return traces->count > TRACES_MAX || traces->notice_count > TRACES_MAX ||
           traces->frame_count > TRACES_MAX_FRAMES ||
           HASH_COUNT(reader->entries) > TRACES_MAX ||
           frames_count(reader->desk.frames) > FRAMES_MAX_DISTINCT;
}

static void add_line(struct reader *reader, const struct line *line)
{
    struct traces *traces = reader->desk.traces;
    uint64_t key = key_of(&line->label);
    const struct trace *open;
    struct entry *entry;
    struct clue clue;

    if (reader->full)
        return;
    if (!reader->source || line->message != reader->message)
        start_message(reader, line);
    HASH_FIND(hh, reader->entries, &key, sizeof(key), entry);
    open = entry ? entry->stream.trace : NULL;
    clue = clue_read(line->text, open ? open->format : NULL);
    reader->desk.line = line->number;
    traces->lines++;
    if (clue.kind == CLUE_NONE) {
        traces->lines_not_understood++;
        if (entry) {
            pass_strange(entry, line->text);
            entry->headed = false;
        }
        return;
    }
    if (!entry)
        entry = add_entry(reader, &line->label);
    take(reader, entry, &clue);
    entry->strange = 0;
    entry->noise = clue.kind == CLUE_NOISE ? entry->noise + 1 : 0;
    entry->headed = clue.kind == CLUE_HEADING;
    /* Any line may be source code, so a cut traceback would never end. */
    if (clue.format == &format_traceback && entry->noise > TRACEBACK_NOISE)
        entry->stream.trace = NULL;
    reader->full = is_full(reader);
}

void reader_add(struct reader *reader, const struct line *line)
{
    struct line whole = *line;
    char text[sizeof("[2147483647] " ONE_PROCESS)];

    /* padb's set of one rank looks just like a launcher's prefix. */
    if (line->label.rank >= 0 && strcmp(line->text, ONE_PROCESS) == 0) {
        snprintf(text, sizeof(text), "[%d] " ONE_PROCESS, line->label.rank);
        whole.text = text;
        whole.label.rank = -1;
    }
    add_line(reader, &whole);
}

struct traces *reader_result(const struct reader *reader, struct error *err)
{
    if (!reader->full)
        return reader->desk.traces;
    error_set(err,
              "the text has too much: the limits are %d traces, %d frames and "
              "%d different frames",
              TRACES_MAX, TRACES_MAX_FRAMES, FRAMES_MAX_DISTINCT);
    return NULL;
}
