/* numbering.h - whether "12:" or "[12]" before a line is a rank.
 *
 * A rank repeats, or stands before the same frame as its neighbour. An index
 * counts up while the frames change. In doubt it is no rank. */
#ifndef CLI_ANALYZE_TEXT_UNWRAP_NUMBERING_H
#define CLI_ANALYZE_TEXT_UNWRAP_NUMBERING_H

#include "cli/analyze/text/prefix.h"

/* Starts as zeros. */
struct numbering {
    const char *body; /* of the last numbered line */
    long number;
    unsigned indices;
    unsigned lines;
    unsigned ranks;
    unsigned count;
    unsigned repeats; /* numbers that grep -n cannot print: 0, or the last */
    bool signalled;   /* the caller saw a debugger report a signal */
};

/* body is what follows the number, and must last until the next call. */
void numbering_add(struct numbering *numbering, const char *number,
                   const char *body);

void numbering_decide(const struct numbering *numbering,
                      struct prefix_habits *habits);

#endif
