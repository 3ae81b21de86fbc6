/* error.h - why an operation failed, in words for the user. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include "common/base/alloc.h"

struct error {
    char text[512];
};

/* Returns -1 and preserves errno. Accepts a NULL err, and err->text among the
 * arguments. */
int error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
