/* describe.h - parts of sentences about ranks. Results live in the picture's
 * arena, or for ever. */
#ifndef COMMON_DESCRIBE_H
#define COMMON_DESCRIBE_H

#include "common/verdict/picture.h"

/* "rank 3", "ranks 0-1", "all 8 ranks" or "all 4 ranks that were seen". */
const char *describe_ranks(const struct picture *picture,
                           const struct rankset *ranks);

/* "n[1-2]", or "" if their nodes are not known. */
const char *describe_nodes(const struct picture *picture,
                           const struct rankset *ranks);

/* The line that sets the group apart, such as "io.c:88", or else its function.
 * NULL if the group has no frame of the application. */
const char *describe_site(const struct picture *picture,
                          const Pb__Group *group);

/* The group's call, such as "MPI_Bcast", or words for one without a name. */
const char *describe_call(const Pb__Group *group);

/* "ranks 0-1 wait in MPI_Bcast (load_state)". side must not be empty. */
const char *describe_side(const struct picture *picture,
                          const struct side *side);

/* text with a capital. */
const char *describe_capital(const struct picture *picture, const char *text);

/* The form that agrees with ranks. */
const char *describe_verb(const struct rankset *ranks, const char *one,
                          const char *many);

#endif
