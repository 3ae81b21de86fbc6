/* stream.h - the lines under one label, and the trace that they are building.
 */
#ifndef CLI_ANALYZE_GATHER_STREAM_H
#define CLI_ANALYZE_GATHER_STREAM_H

#include "cli/analyze/gather/traces.h"

#define STREAM_LOOK_BACK 64

/* What all streams of a text share. */
struct desk {
    struct traces *traces;
    struct frames *frames;
    uint64_t line; /* the number of the one in hand */
    uint64_t copy; /* for its trace */
    /* The latest traces that began with a failure, under any label. */
    struct trace *failures[STREAM_LOOK_BACK];
    size_t failure_count;
};

/* Start from zeros, but for the first three members. */
struct stream {
    struct owner label;
    struct owner file; /* what its name says */
    const char *source;
    struct owner next;   /* of the next trace, from headings */
    struct trace *last;  /* or NULL */
    struct trace *trace; /* the one that is open, or NULL */
    bool again;          /* the next trace is of the last one's process */
    bool skips;          /* the next frame, which was shown before */
    bool other_tree;     /* padb has gone on to a further thread */
};

/* Each takes a clue of the kind that it is named for. */
void stream_failure(struct desk *desk, struct stream *stream,
                    const struct clue *clue);
void stream_begin(struct desk *desk, struct stream *stream,
                  const struct clue *clue);
void stream_thread(struct desk *desk, struct stream *stream,
                   const struct clue *clue);
void stream_branch(struct desk *desk, struct stream *stream,
                   const struct clue *clue);
void stream_frame(struct desk *desk, struct stream *stream,
                  const struct clue *clue); /* also CLUE_STOP */
void stream_place(struct desk *desk, struct stream *stream,
                  const struct clue *clue);
void stream_end(struct desk *desk, struct stream *stream,
                const struct clue *clue);

/* The rest is what stacking.c needs of stream.c. */

/* The trace for a first frame: a failure that still has none, or a new one. */
struct trace *stream_start_frames(struct desk *desk, struct stream *stream,
                                  const struct clue *clue);
struct trace_thread *stream_open_thread(struct desk *desk, struct trace *trace);
void stream_set_failure(struct desk *desk, struct trace *trace,
                        const struct clue *clue);

/* NULL if there is none. Accepts NULL. */
struct trace_thread *trace_last_thread(const struct trace *trace);

/* Whether it has only what a debugger prints on getting control. */
bool trace_is_banner(const struct trace *trace);

/* Forgets such a banner, but for where it stopped. */
void trace_drop_threads(struct trace *trace);

#endif
