#include "agent/unwind/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <uthash.h>

#include "common/base/text.h"

#define MAX_SHARED_PATHS 2048

struct shared_path {
    UT_hash_handle hh;
    char text[];
};

void maps_cut_deleted(char *path)
{
    static const char suffix[] = " (deleted)";
    size_t length = strlen(path);

    if (length >= sizeof(suffix) &&
        strcmp(path + length - strlen(suffix), suffix) == 0)
        path[length - strlen(suffix)] = '\0';
}

/* Reads a number and the character after it. */
static uint64_t take_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);

    *text += **text != '\0';
    return number;
}

const char *maps_parse_line(char *line, struct mapping *row)
{
    const char *permissions;
    unsigned major;

    row->range.start = take_number(&line, 16);
    row->range.end = take_number(&line, 16);
    if (strnlen(line, 4) < 4)
        return "----";
    permissions = line;
    line += 4;
    row->offset = take_number(&line, 16);
    major = (unsigned)take_number(&line, 16);
    row->device = makedev(major, (unsigned)take_number(&line, 16));
    row->inode = take_number(&line, 10);
    line += strspn(line, " ");
    line[strcspn(line, "\n")] = '\0';
    maps_cut_deleted(line);
    row->path = *line ? line : NULL;
    return permissions;
}

static bool is_device(const char *path)
{
    return path &&
           (text_starts_with(path, "/dev/") ||
            text_starts_with(path, "/sys/") ||
            text_starts_with(path, "anon_inode:")) &&
           !text_starts_with(path, "/dev/shm/") &&
           !text_equal(path, "/dev/zero");
}

/* first is the latest row that maps the start of a file. */
static void add_line(struct maps *maps, char *line, struct mapping *first)
{
    struct mapping row = {0};
    const char *permissions = maps_parse_line(line, &row);
    struct region region = {row.range, is_device(row.path)};

    if (row.offset == 0 && row.path)
        *first = row;
    if (text_equal(row.path, "[stack]"))
        maps->stack = row.range;
    if (permissions[1] == 'w' && maps->data_count < MAPS_MAX_REGIONS)
        ARENA_APPEND(maps->arena, maps->data, maps->data_count, region);
    if (permissions[2] != 'x' || region.device)
        return;
    if (row.path && first->inode == row.inode && first->device == row.device)
        row.header = first->range.start;
    row.path = arena_strdup(maps->arena, row.path);
    ARENA_APPEND(maps->arena, maps->code, maps->code_count, row);
}

/* A job's ranks map the same files, so each path is kept once, for good. */
static const char *share_path(const char *path, struct arena *arena)
{
    static struct shared_path *paths;
    struct shared_path *shared;
    size_t length;

    if (!path)
        return NULL;
    length = strlen(path);
    HASH_FIND(hh, paths, path, length, shared);
    if (shared)
        return shared->text;
    if (HASH_COUNT(paths) >= MAX_SHARED_PATHS)
        return arena_strdup(arena, path);
    shared = xcalloc(1, sizeof(*shared) + length + 1);
    memcpy(shared->text, path, length + 1);
    HASH_ADD_KEYPTR(hh, paths, shared->text, length, shared);
    return shared->text;
}

/* Leaves behind the smaller arrays that the lists have outgrown. */
static void compact(const struct maps *from, struct maps *to)
{
    *to = *from;
    to->arena = arena_create();
    to->code =
        arena_copy(to->arena, from->code, from->code_count * sizeof(*to->code));
    to->data =
        arena_copy(to->arena, from->data, from->data_count * sizeof(*to->data));
    for (size_t i = 0; i < to->code_count; i++)
        to->code[i].path = share_path(to->code[i].path, to->arena);
}

int maps_read(int proc, struct maps *maps, struct error *err)
{
    int fd = openat(proc, "maps", O_RDONLY | O_CLOEXEC);
    struct maps fresh = {0};
    struct mapping first = {0};
    char *line = NULL;
    size_t capacity = 0;
    FILE *file;
    int rc = 0;

    if (fd < 0)
        return error_set(err, "reading its mappings: %s", strerror(errno));
    file = xcheck(fdopen(fd, "r"));
    fresh.arena = arena_create();
    while (getline(&line, &capacity, file) > 0)
        add_line(&fresh, line, &first);
    /* The list just stops when the process ends. The stack comes late in it. */
    if (ferror(file) || !fresh.stack.end)
        rc = error_set(err, "reading its mappings: it has ended");
    else
        compact(&fresh, maps);
    arena_destroy(fresh.arena);
    free(line);
    fclose(file);
    return rc;
}

void maps_clear(struct maps *maps)
{
    for (size_t i = 0; i < maps->code_count; i++)
        module_release(maps->code[i].module);
    arena_destroy(maps->arena);
    *maps = (struct maps){0};
}

/* Both kinds of element start with their range. */
static int compare(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct extent *range = element;

    return address < range->start ? -1 : address >= range->end;
}

struct mapping *maps_code(const struct maps *maps, uint64_t address)
{
    if (maps->code_count == 0)
        return NULL;
    return bsearch(&address, maps->code, maps->code_count, sizeof(*maps->code),
                   compare);
}

const struct region *maps_data(const struct maps *maps, uint64_t address)
{
    if (maps->data_count == 0)
        return NULL;
    return bsearch(&address, maps->data, maps->data_count, sizeof(*maps->data),
                   compare);
}
