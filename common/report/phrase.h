/* phrase.h - short wordings of ranks, names and times. Results live in the
 * arena, or for ever. */
#ifndef COMMON_PHRASE_H
#define COMMON_PHRASE_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/arena.h"
#include "common/rankset.h"

/* The terminal columns of the character that byte begins; 0 within one. */
int phrase_byte_width(char byte);

/* The terminal columns that text takes. It must be valid UTF-8. */
int phrase_width(const char *text);

/* text, or its two ends around "..." if it is wider than width. */
const char *phrase_cut(struct arena *arena, const char *text, int width);

/* "1 rank", "2 ranks". */
const char *phrase_count(struct arena *arena, uint64_t count, const char *noun);

/* "0-3,7", or whole ranges that end in ",..." if that passes width. */
const char *phrase_rank_list(struct arena *arena, const struct rankset *ranks,
                             int width);

/* "rank 3", "ranks 0-3,7" or "500 ranks (0,2,4,...)". */
const char *phrase_ranks(struct arena *arena, const struct rankset *ranks);

/* "one process (pid 51)" or "9 processes (pid 51, pid 52, ...)". */
const char *phrase_processes(struct arena *arena, uint32_t count,
                             const char *const *names, size_t name_count);

/* "pid 51, pid 52, ...": at least one name, and as many as fit in width. */
const char *phrase_names(struct arena *arena, const char *const *names,
                         size_t count, int width);

/* A function's name without return type, template arguments, parameters or
 * symbol version. */
const char *phrase_function(struct arena *arena, const char *function);

/* "11 s", "5 min", "2 h 10 min". */
const char *phrase_duration(struct arena *arena, double seconds);

#endif
