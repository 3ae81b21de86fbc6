/* owner.h - evidence of whose a trace is. Results lie in the arena. */
#ifndef CLI_ANALYZE_GATHER_OWNER_H
#define CLI_ANALYZE_GATHER_OWNER_H

#include "cli/analyze/gather/traces.h"
#include "cli/analyze/text/lines.h"

struct owner owner_of_clue(const struct clue *clue, struct arena *arena);
struct owner owner_of_label(const struct line_label *label,
                            struct arena *arena);

/* The rank in a name such as rank_3.txt, rank.3/stderr or Backtrace.3. */
struct owner owner_of_path(const char *path, struct arena *arena);

/* Fills in what owner lacks. */
void owner_complete(struct owner *owner, const struct owner *more);

/* Whether they cannot be the same process. */
bool owner_differs(const struct owner *a, const struct owner *b);

/* Whether it is one rank. Sets *rank. */
bool owner_rank(const struct owner *owner, uint32_t *rank);

#endif
