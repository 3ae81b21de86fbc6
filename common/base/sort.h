/* sort.h - sorting by a number, in linear time. */
#ifndef COMMON_SORT_H
#define COMMON_SORT_H

#include <stddef.h>

/* Each item has size bytes, consists of uint32_t alone, and begins with its
 * key. Equal items may change places. */
void sort_by_key(void *items, size_t count, size_t size);

#endif
