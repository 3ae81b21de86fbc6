/* output.h - where --json and --html go: a file, a device or FIFO, or "-" for
 * standard output. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/base/error.h"

/* Whether path, which may be NULL, leads to standard output by any name. */
bool output_is_stdout(const char *path);

/* Whether writing to path may have to wait for a reader. */
bool output_may_block(const char *path);

/* Returns 0 if path looks writable, or -1. What is there stays as it is. */
int output_check(const char *path, struct error *err);

/* Writes through path and never replaces it, so links and devices survive.
 * What standard output or error already holds is kept. Returns 0 or -1. */
int output_write(const char *path, const json_t *value, struct error *err);

/* The same, for the text of an HTML page. */
int output_write_page(const char *path, const char *page, struct error *err);

#endif
