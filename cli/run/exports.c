#include "cli/run/exports.h"

#include <stdlib.h>

void exports_add(struct exports *exports, const char *name, const char *value)
{
    char *entry = arena_printf(exports->arena, "%s=%s", name, value);

    ARENA_APPEND(exports->arena, exports->entries, exports->count, entry);
}

void exports_apply(const struct exports *exports)
{
    for (size_t i = 0; i < exports->count; i++)
        putenv(exports->entries[i]);
}
