/* hints.h - what a file's name says about it. No file system is asked. */
#ifndef AGENT_HINTS_H
#define AGENT_HINTS_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/config/config.h"

struct hints;

struct hint {
    bool ignored;    /* a log, a lock, or the system's or MPI's own file */
    bool temporary;  /* by its own name, or a directory's */
    bool checkpoint; /* likewise */
    /* The length of the directory that holds one checkpoint as a whole, such
     * as step_100.tmp, or 0. */
    size_t unit_length;
};

/* Names that a path shares with directory, the working one, say nothing. The
 * result lies in arena. */
struct hints *hints_create(const struct checkpoint_config *names,
                           const char *directory, struct arena *arena);

struct hint hints_judge(const struct hints *hints, const char *path);

/* Equal for the files of successive checkpoints, by temporary or final name. */
uint64_t hints_family(const char *path);

/* Where two paths differ in one number, and in nothing else. */
struct difference {
    size_t start, length; /* of the number in the first path */
    uint64_t first, second;
};

bool hints_differ_in_number(const char *first, const char *second,
                            struct difference *difference);

#endif
