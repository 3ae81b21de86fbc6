/* source.h - turns a file of settings, as an editor saved it, into YAML that
 * libyaml takes: UTF-8, indented with spaces. Lines keep their numbers. */
#ifndef COMMON_CONFIG_SOURCE_H
#define COMMON_CONFIG_SOURCE_H

#include <stddef.h>

struct source {
    char *text; /* the caller frees it; it may hold NULs */
    size_t size;
};

/* Returns 0, or -1 for damaged UTF-16, with the text up to the damage. */
int source_prepare(char *bytes, size_t size, struct source *source);

#endif
