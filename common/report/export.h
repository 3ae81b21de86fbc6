/* export.h - stacks for other tools: Graphviz, and flame graphs' folded text.
 */
#ifndef COMMON_EXPORT_H
#define COMMON_EXPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/base/error.h"

enum export_format {
    EXPORT_NONE, /* the report for people */
    EXPORT_DOT,
    EXPORT_FOLDED,
};

/* In the enum's order. It ends with NULL. */
extern const char *const export_formats[];

/* Writes the stacks of a dump's worlds, or of a report's latest incident that
 * has any. With full they have every frame, and not only the application's.
 * Returns 0, or -1 with nothing written if there are no stacks. */
int export_stacks(FILE *out, const json_t *result, enum export_format format,
                  bool full, struct error *err);

#endif
