/* traces.h - the backtraces in a text, as they were printed. */
#ifndef CLI_ANALYZE_GATHER_TRACES_H
#define CLI_ANALYZE_GATHER_TRACES_H

#include "cli/analyze/formats/clue.h"
#include "cli/analyze/gather/frames.h"
#include "common/rankset.h"

#define TRACES_MAX 200000
#define TRACES_MAX_FRAMES 20000000 /* in all traces together */
#define TRACES_MAX_RANK 9999999

/* Whose a trace is, as far as the text says. */
struct owner {
    struct rankset ranks; /* the arena's; a trace may stand for many */
    uint32_t count;       /* of processes, if a heading gives only that */
    uint32_t pid;         /* or 0 */
    const char *host;     /* or NULL */
    bool is_launcher;
};

struct trace_thread {
    const struct frame **frames; /* in the order of the text */
    size_t frame_count;
    int64_t last_index; /* of its last frame, or CLUE_ABSENT */
    int64_t number;     /* or CLUE_ABSENT */
    uint64_t id;        /* its tid or its address, or 0 */
    uint64_t top_address;
    uint64_t path; /* a hash of where it is, alike in all formats */
    bool path_ended;
    bool is_main;
    bool is_current;
    bool is_idle;
};

/* One look at one process, in one format. */
struct trace {
    const struct format *format;
    struct owner owner;
    struct trace_thread *threads;
    size_t thread_count;
    int signal; /* or 0 */
    int fault_code;
    const char *exception; /* or NULL */
    uint64_t stop_address; /* where a debugger says that it stopped, or 0 */
    const char *source;
    uint64_t line;
    /* 0 for first-hand text; else equal within one quoted or appended mail. */
    uint64_t copy;
    struct trace *previous;  /* under the same label */
    struct trace *same;      /* an earlier one that is of the same process */
    struct process *process; /* the roll sets it */
    bool begun;              /* its frames were announced */
};

/* A launcher's word on how ranks ended. */
struct notice {
    struct owner owner;
    int signal; /* or 0 */
};

/* All of it lies in the arena. */
struct traces {
    struct arena *arena;
    struct trace **items;
    size_t count;
    struct notice *notices;
    size_t notice_count;
    uint64_t lines;
    uint64_t lines_not_understood;
    uint64_t frame_count;
    bool interleaved; /* frames of unlabelled processes were mixed */
    bool uncounted;   /* a trace stands for "the others", however many */
    bool time_limit;  /* the scheduler ended the job */
};

#endif
