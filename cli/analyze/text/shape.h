/* shape.h - how the lines of a backtrace begin and end.
 *
 * Just enough to tell where a line was cut, or where two ran together. Reading
 * the frames is the formats' job. */
#ifndef CLI_ANALYZE_TEXT_SHAPE_H
#define CLI_ANALYZE_TEXT_SHAPE_H

#include <stdbool.h>

enum shape_kind {
    SHAPE_NONE,
    SHAPE_HEADING,  /* of a thread, a process or a table */
    SHAPE_SENTENCE, /* a tool's message, which ends with a full stop */
    /* The rest are frames. */
    SHAPE_HASH,    /* #1 ..., of gdb, eu-stack and gfortran */
    SHAPE_LLDB,    /* frame #1: ... */
    SHAPE_PYTHON,  /* File "a.py", line 1 in f */
    SHAPE_BRACKET, /* [ 1] ..., of Open MPI */
    SHAPE_UCX,     /* 1 0x... */
    SHAPE_GLIBC,   /* module(f+0x1) [0x...] */
    SHAPE_INTEL,   /* a row of Intel Fortran's table */
    SHAPE_PYSPY,   /* f (a.py:1) */
};

struct shape {
    enum shape_kind kind;
    bool sure;       /* neither prose nor a frame's tail begins like this */
    const char *end; /* of the part that was recognised */
};

/* What begins at text, which has no leading space. */
struct shape shape_of(const char *text);

/* The end of a sure shape at text, or NULL. Quicker than shape_of(). */
const char *shape_sure(const char *text);

static inline bool shape_is_frame(enum shape_kind kind)
{
    return kind >= SHAPE_HASH;
}

/* Whether the frame from start to end has reached its last part. */
bool shape_is_whole(enum shape_kind kind, const char *start, const char *end);

/* Whether text begins like something that a person wrote. */
bool shape_is_prose(const char *text);

/* The words that stand alone within frames, for span_among(). */
extern const char shape_keywords[];

#endif
