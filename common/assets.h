/* assets.h - the files of dashboard/, which the build makes into the library
 * "assets". */
#ifndef COMMON_ASSETS_H
#define COMMON_ASSETS_H

#include <string.h>

struct asset {
    const char *name;   /* within dashboard/, such as "index.html" */
    const char *type;   /* for Content-Type */
    const char *digest; /* of the bytes, in hex */
    size_t size;
    const char *bytes; /* with a zero after them */
};

/* In the order of their names. Ends with zeros. */
extern const struct asset assets[];

/* NULL if there is no such file. */
static inline const struct asset *assets_find(const char *name)
{
    for (const struct asset *each = assets; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

#endif
