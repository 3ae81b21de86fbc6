/* folder.h - the files that paths stand for, in the order of reading. */
#ifndef CLI_ANALYZE_TEXT_FOLDER_H
#define CLI_ANALYZE_TEXT_FOLDER_H

#include <stdbool.h>

#include "cli/analyze/text/lines.h"
#include "common/base/arena.h"

struct folder_file {
    const char *path;
    uint64_t size; /* 0 unless it is a regular file */
    bool named;    /* by the user, not found in a folder */
};

struct folder_list {
    struct arena *arena;
    const struct line_sink *sink; /* hears of what is skipped */
    struct folder_file *files;
    size_t count;
    size_t seen; /* entries of folders, skipped or not */
};

/* Adds path, which is "-" for standard input, or the regular files under it,
 * with rank2 before rank10. Links within a folder are not followed. Returns -1
 * if path cannot be read, or past LINES_MAX_FILES. */
int folder_add(struct folder_list *list, const char *path, struct error *err);

#endif
