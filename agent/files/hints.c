#include "agent/files/hints.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"

#define DIGITS "0123456789"

struct patterns {
    const char **list;
    size_t count;
};

struct hints {
    const char *directory;
    struct patterns temporary, checkpoint, log;
};

static const char *const system_directories[] = {"/dev/", "/proc/", "/sys/",
                                                 "/memfd:", "/SYSV"};

/* Session directories, shared memory, MPI-IO's side files, and core dumps. */
static const char *const runtime_names[] = {
    "ompi.*.[0-9]*",    "openmpi-sessions-*", "prte.*.[0-9]*",
    "prterun.*.[0-9]*", "pmix*[0-9]*",        "spmix_appdir_*",
    "mpich_shar_tmp*",  "vader_segment.*",    "sm_segment.*",
    "*_cid-*.sm",       "*.locktest.[0-9]*",  ".*.shfp.*",
    ".nfs[0-9a-f]*",    "core.[0-9]*",
};

static struct patterns split(const char *list, struct arena *arena)
{
    struct patterns patterns = {0};
    char *rest = arena_strdup(arena, list);

    for (char *word; (word = strsep(&rest, ","));) {
        if (*word)
            ARENA_APPEND(arena, patterns.list, patterns.count, word);
    }
    return patterns;
}

struct hints *hints_create(const struct checkpoint_config *names,
                           const char *directory, struct arena *arena)
{
    struct hints *hints = arena_alloc(arena, 1, sizeof(*hints));

    hints->directory = arena_printf(arena, "%s/", directory);
    hints->temporary = split(names->temporary_names, arena);
    hints->checkpoint = split(names->names, arena);
    hints->log = split(names->log_names, arena);
    return hints;
}

static bool matches(const char *const *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(list[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* The length of the leading directories that both have. */
static size_t shared_length(const char *path, const char *directory)
{
    size_t length = 0;

    for (size_t i = 0; path[i] && path[i] == directory[i]; i++) {
        if (path[i] == '/')
            length = i + 1;
    }
    return length;
}

static bool is_systems(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_directories); i++) {
        if (text_starts_with(path, system_directories[i]))
            return true;
    }
    return *path != '/';
}

struct hint hints_judge(const struct hints *hints, const char *path)
{
    size_t at = shared_length(path, hints->directory);
    struct hint hint = {0};

    /* A job may well run in /dev/shm/somewhere. */
    if ((is_systems(path) && at <= strlen("/dev/shm/")) ||
        matches(hints->log.list, hints->log.count, text_basename(path)))
        return (struct hint){.ignored = true};
    while (path[at]) {
        size_t length = strcspn(path + at, "/");
        char name[NAME_MAX + 1];
        bool temporary, checkpoint;

        snprintf(name, sizeof(name), "%.*s", (int)length, path + at);
        if (matches(runtime_names, COUNT_OF(runtime_names), name))
            return (struct hint){.ignored = true};
        temporary =
            matches(hints->temporary.list, hints->temporary.count, name);
        checkpoint =
            matches(hints->checkpoint.list, hints->checkpoint.count, name);
        hint.temporary |= temporary;
        hint.checkpoint |= checkpoint;
        at += length;
        if (!path[at])
            break;
        if (!hint.unit_length &&
            (temporary || (hint.checkpoint && strpbrk(name, DIGITS))))
            hint.unit_length = at;
        at++;
    }
    return hint;
}

static bool marks_temporary(const char *word, size_t length)
{
    static const char *const marks[] = {"tmp", "temp", "part", "partial"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strlen(marks[i]) == length &&
            strncasecmp(marks[i], word, length) == 0)
            return true;
    }
    return false;
}

uint64_t hints_family(const char *path)
{
    uint64_t hash = HASH_START;

    while (*path) {
        size_t length = 0;

        while (isalpha((unsigned char)path[length]) || path[length] & 0x80)
            length++;
        if (!marks_temporary(path, length))
            hash = hash_bytes(hash, path, length);
        path += length ? length : 1;
    }
    return hash;
}

bool hints_differ_in_number(const char *first, const char *second,
                            struct difference *difference)
{
    size_t at = 0;
    size_t length, other_length;

    while (first[at] && first[at] == second[at])
        at++;
    if (first[at] == second[at])
        return false;
    while (at > 0 && isdigit((unsigned char)first[at - 1]))
        at--;
    length = strspn(first + at, DIGITS);
    other_length = strspn(second + at, DIGITS);
    if (!length || !other_length ||
        strcmp(first + at + length, second + at + other_length) != 0)
        return false;
    *difference =
        (struct difference){at, length, strtoull(first + at, NULL, 10),
                            strtoull(second + at, NULL, 10)};
    return true;
}
