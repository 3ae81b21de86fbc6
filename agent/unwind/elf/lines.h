/* lines.h - source lines and inlined functions, from debug information. */
#ifndef AGENT_LINES_H
#define AGENT_LINES_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct source_line {
    const char *function; /* may be NULL */
    const char *file;     /* without its directory; may be NULL */
    uint32_t line;
};

/* What one instruction stands for. */
struct source {
    /* Innermost first: inlined functions, then their host. At least one. */
    struct source_line *lines;
    size_t count;
    bool fortran;
};

struct lines;

/* Looks in elf, which must outlive the result, or else in its debug file: see
 * file_open_debug(). Never NULL, even without debug information. */
struct lines *lines_create(Elf *elf, const char *path, int proc);

/* Accepts NULL. */
void lines_destroy(struct lines *lines);

/* address is the file's own. The result lasts until the next search. NULL if
 * nothing is known. */
const struct source *lines_find(struct lines *lines, uint64_t address);

#endif
