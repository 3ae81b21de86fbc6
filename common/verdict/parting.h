/* parting.h - where stacks go different ways. Only the application's frames
 * count, and no guessed ones. */
#ifndef COMMON_PARTING_H
#define COMMON_PARTING_H

#include "common/verdict/picture.h"

/* How many functions the two stacks share, from the outermost. */
size_t parting_depth(const Pb__Group *a, const Pb__Group *b);

/* The group's frame at that depth, from 1 for the outermost, or NULL. */
const Pb__Frame *parting_frame_at(const Pb__Group *group, size_t depth);

/* One party's frame of the innermost function that all live ranks are in. NULL
 * if there is none, or if they are all of one party. */
const Pb__Frame *parting_frame(const struct picture *picture);

#endif
