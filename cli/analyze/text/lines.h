/* lines.h - from pasted text to a stream of clean, labelled lines.
 *
 * Undoes encodings, markup and quoting, takes launchers' prefixes off, splits
 * lines that ran together, and rejoins frames that were wrapped. Time is linear
 * in the input, and memory is bounded. */
#ifndef CLI_ANALYZE_TEXT_LINES_H
#define CLI_ANALYZE_TEXT_LINES_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define LINES_MAX_BYTES (UINT64_C(1) << 30) /* of all input together */
#define LINES_MAX_FILES 200000
#define LINE_MAX_TEXT 16384 /* a longer line arrives in pieces */

/* Who wrote a line, as far as its prefixes say. */
struct line_label {
    int32_t rank;     /* -1 unless a launcher's prefix gave it */
    int32_t pid;      /* or 0; from "[HOST:PID]" of Open MPI and UCX, or Ray */
    const char *host; /* or NULL */
    const char *file; /* or NULL; the name that grep put before the line */
};

struct line {
    /* Valid UTF-8 without control characters, never empty: blank lines are
     * left out. Trimmed, and each run of blanks is one space. */
    const char *text;
    unsigned indent; /* columns before text; mail may have destroyed them */
    struct line_label label;
    const char *source; /* a path, or "standard input" */
    uint64_t number;    /* of its first line in source, from 1 */
    unsigned depth;     /* of mail quoting */
    /* Goes up with each source, part of a mail, forwarded message and change
     * in the depth of quoting. A trace that recurs under another number may be
     * a quoted copy. */
    uint64_t message;
};

/* What the functions are given lasts only for the call. Lines of one label
 * arrive in order. */
struct line_sink {
    void (*line)(void *context, const struct line *line);
    /* A file in a folder was left out: why is like "a binary file". */
    void (*skipped)(void *context, const char *path, const char *why);
    void *context;
};

/* Reads files, folders (recursively, in natural order) and, for "-" or no path
 * at all, standard input. Returns 0, or -1 if a path that was named cannot be
 * read as text or a limit is passed; sink may have been given lines by then. */
int lines_read(char *const *paths, size_t count, const struct line_sink *sink,
               struct error *err);

/* The same for bytes in memory. */
int lines_read_memory(const char *source, const void *bytes, size_t size,
                      const struct line_sink *sink, struct error *err);

#endif
