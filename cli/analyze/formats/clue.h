/* clue.h - what one clean line of text says about a backtrace. Pure functions,
 * whose time is linear in the line's length. */
#ifndef CLI_ANALYZE_FORMATS_CLUE_H
#define CLI_ANALYZE_FORMATS_CLUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/analyze/text/pattern.h"

#define CLUE_ABSENT (-1)

enum clue_kind {
    CLUE_NONE,    /* the line is not understood */
    CLUE_NOISE,   /* a tool wrote it, and it adds nothing */
    CLUE_HEADING, /* names the ranks of the next trace, or counts them */
    CLUE_PROCESS, /* names the process of the next trace */
    CLUE_AGAIN,   /* the next trace is of the last one's process */
    CLUE_FAILURE, /* a signal or an error, which starts a trace */
    CLUE_DETAIL,  /* more about that failure */
    CLUE_BEGIN,   /* frames follow */
    CLUE_THREAD,  /* a thread's frames follow */
    CLUE_BRANCH,  /* frames of these ranks follow, inside the earlier ones */
    CLUE_FRAME,
    CLUE_STOP,   /* the frame that a debugger prints when it gets control */
    CLUE_SELECT, /* a frame that was shown before follows */
    CLUE_PLACE,  /* more about the last frame */
    CLUE_END,    /* of a trace, perhaps with its pid or its exception */
    CLUE_NOTICE, /* a launcher says how ranks ended, or a part of that */
    CLUE_TIME_LIMIT,
    CLUE_REPLY, /* another mail begins, which may repeat an earlier one */
};

/* Numbers are CLUE_ABSENT, addresses 0 and spans empty if the line lacks them.
 */
struct clue {
    enum clue_kind kind;
    const struct format *format; /* NULL for what belongs to none */
    int64_t index; /* of a frame or a thread; a heading's count, 0 for many */
    int64_t line;
    int64_t pid;
    int64_t tid;
    int64_t signal;
    int fault_code; /* si_code, or 0 */
    uint64_t address;
    uint64_t offset; /* within the module */
    struct span function;
    struct span module;
    struct span file;
    struct span host;
    struct span ranks;   /* "0-3,7", or in prose "2, 3 and 5 to 7" */
    struct span command; /* or a thread's name */
    struct span words;   /* about a failure, or a thread's state */
    bool signal_frame;
    bool python;
    bool firm; /* the heading has a colon or ornaments, unlike a log's line */
    bool current; /* the thread is the one that stopped */
};

struct format {
    const char *name;
    const struct form *forms;
    bool self_printed; /* by the process, so its top frames may be a handler */
    bool outermost_first;
    bool counts_down; /* its threads, to 1 */
    bool fortran;
    const char *failure; /* that a trace shows by merely being there, or NULL */
};

/* text has no line break, and single spaces. within is the format of the trace
 * that the line may continue, or NULL. The result points into text. */
struct clue clue_read(const char *text, const struct format *within);

#endif
