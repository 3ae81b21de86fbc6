/* template.h - an argument list with placeholders such as {job}, kept as the
 * text of a JSON array of strings. {{ and }} stand for single braces. */
#ifndef COMMON_CONFIG_TEMPLATE_H
#define COMMON_CONFIG_TEMPLATE_H

#include <jansson.h>

#include "common/base/error.h"

#define TEMPLATE_MAX_BYTES 8192

/* Returns the number of arguments, or -1 with what was expected in err. */
int template_check(const char *text, struct error *err);

/* For a checked text. values has a string, or an array of them, for each
 * placeholder that is known. Returns an array that the caller owns, or NULL if
 * a value that is needed is missing or is no plain name. */
json_t *template_fill(const char *text, const json_t *values,
                      struct error *err);

#endif
