/* paste.h - what differs when the evidence is backtraces in a text: ranks may
 * be missing or have no number, and nothing shows that they stand still. */
#ifndef COMMON_VERDICT_PASTE_H
#define COMMON_VERDICT_PASTE_H

#include "common/verdict/finding.h"

/* Set in a frame's offset if the text does not give one. The other bits then
 * only tell call sites apart. */
#define PASTE_NO_OFFSET (UINT64_C(1) << 63)

/* Processes without a rank go through the diagnosis under stand-in numbers,
 * from first_stand_in up. Those must never be shown. */
struct paste {
    uint32_t first_stand_in;
    const char *const *names; /* one for each stand-in, such as "pid 5100" */
    struct rankset unseen;    /* ranks that must exist, and have no stack */
    bool uncounted; /* a stack stands for an unknown number of ranks */
    const char *const *notes; /* sentences */
    size_t note_count;
};

/* Those of ranks that are no stand-ins. The picture's arena owns it. */
struct rankset paste_known(const struct picture *picture,
                           const struct rankset *ranks);

/* "rank 3", "2 processes (pid 51, pid 52)", or both. */
const char *paste_describe(const struct picture *picture,
                           const struct rankset *ranks);

/* The names of the first stand-ins among ranks. The caller owns the result. */
json_t *paste_names_json(const struct picture *picture,
                         const struct rankset *ranks);

/* Whether the stacks are enough for the rules about hangs. */
bool paste_can_tell(const struct picture *picture);

/* Fits any paste: says what the stacks show. */
rule rule_unknown;

void paste_add_notes(const struct picture *picture, struct finding *finding);

/* Whether the stack ends at main, as debuggers print it. A signature then
 * counts the _start that a live stack has beyond it. */
bool paste_omits_start(const struct picture *picture, const Pb__Group *group);

#endif
