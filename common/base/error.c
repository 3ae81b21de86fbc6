#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int error_set(struct error *err, const char *format, ...)
{
    int saved = errno;
    struct error next;
    va_list args;

    if (!err)
        return -1;
    va_start(args, format);
    vsnprintf(next.text, sizeof(next.text), format, args);
    va_end(args);
    *err = next;
    errno = saved;
    return -1;
}
