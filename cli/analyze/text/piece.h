/* piece.h - what the stages of cleaning hand to each other.
 *
 * decode -> mime -> markup -> unwrap -> split -> weave -> join -> the sink */
#ifndef CLI_ANALYZE_TEXT_PIECE_H
#define CLI_ANALYZE_TEXT_PIECE_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/analyze/text/prefix.h"

/* A longer line of the input is cut, between words if it has any. */
#define RAW_LINE_MAX ((size_t)256 * 1024)

struct place {
    uint64_t number; /* of the line in its source */
    uint64_t part;   /* goes up with each source, and each part of a mail */
    unsigned depth;  /* of quoting */
};

/* As much of a line as one writer wrote in one go. */
struct piece {
    const char *text; /* trimmed and squeezed; may be empty */
    unsigned indent;
    struct writer writer;
    struct place place;
    size_t width; /* of its line, or of the last row if a terminal cut it */
    bool first;   /* of its line */
};

#endif
