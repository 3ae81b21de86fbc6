/* frames.h - the distinct frames of a text, each named and judged once. */
#ifndef CLI_ANALYZE_GATHER_FRAMES_H
#define CLI_ANALYZE_GATHER_FRAMES_H

#include "cli/analyze/formats/clue.h"
#include "common/base/arena.h"
#include "common/stack/clues.h"

#define FRAMES_MAX_DISTINCT 1000000

struct frame {
    Pb__Frame wire; /* as in a live job, with the layer that it has alone */
    enum function_hint hint;
    bool is_call;    /* an entry to MPI */
    bool is_no_rank; /* only a launcher or a helper process runs it */
    bool starts;     /* start-up code */
};

struct frames;

/* Frames lie in arena, and outlive the table. */
struct frames *frames_create(struct arena *arena);
void frames_destroy(struct frames *frames);

size_t frames_count(const struct frames *frames);

/* Equal clues give the same frame, wherever their code was loaded. */
const struct frame *frames_get(struct frames *frames, const struct clue *clue);

/* frame, with the name or the place that a later line gives it. */
const struct frame *frames_amend(struct frames *frames,
                                 const struct frame *frame,
                                 const struct clue *clue);

#endif
