/* python.h - which of a world's Python frames a diagnosis may use. */
#ifndef COMMON_VERDICT_PYTHON_H
#define COMMON_VERDICT_PYTHON_H

#include "common/verdict/picture.h"

/* The calls in which some rank runs Python at a line that is not known. */
struct python_gaps {
    const char **calls;
    size_t count;
    bool everywhere; /* also in a call without a name, which may be any */
};

/* picture has its nodes. The result is in its arena. */
struct python_gaps python_find_gaps(const struct picture *picture);

/* The group with Python's frames in place of the interpreter's, unless other
 * ranks in its call lack them, and would seem to be somewhere else. gaps may be
 * NULL. */
Pb__Group python_settle(const struct picture *picture,
                        const struct python_gaps *gaps, const Pb__Group *group);

/* Why Python lines are missing, as a sentence. NULL if none are. */
const char *python_note(const struct picture *picture);

#endif
