#include "agent/worker/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "common/base/text.h"

/* The kernel writes blanks and backslashes in octal, as in "\040". */
static void unescape(char *text)
{
    char *to = text;

    for (const char *at = text; *at; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *to++ =
                (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else {
            *to++ = *at;
        }
    }
    *to = '\0';
}

/* The texts of mount point into line. */
static bool parse(char *line, struct mount *mount)
{
    char *rest = strstr(line, " - ");
    char *device;
    unsigned long major;

    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" - ");
    mount->type = strsep(&rest, " ");
    mount->source = strsep(&rest, " ");
    strsep(&line, " "); /* its id */
    strsep(&line, " "); /* its parent's */
    device = strsep(&line, " ");
    strsep(&line, " "); /* the root within the file system */
    mount->point = strsep(&line, " ");
    if (!mount->point || !mount->source)
        return false;
    major = strtoul(device, &device, 10);
    mount->device =
        makedev(major, strtoul(device + (*device == ':'), NULL, 10));
    unescape(mount->point);
    unescape(mount->source);
    return true;
}

static bool holds(const char *point, const char *path)
{
    size_t length = strlen(point);

    return text_equal(point, "/") ||
           (text_starts_with(path, point) &&
            (path[length] == '/' || path[length] == '\0'));
}

struct mount mounts_find(int proc, const char *path, struct arena *arena)
{
    int fd = openat(proc, "mountinfo", O_RDONLY | O_CLOEXEC);
    struct mount found = {0};
    size_t longest = 0;
    char *line = NULL;
    size_t capacity = 0;
    FILE *file;

    if (fd < 0)
        return found;
    file = xcheck(fdopen(fd, "r"));
    while (getline(&line, &capacity, file) > 0) {
        struct mount mount;

        /* Of two mounts in one place, the later hides the earlier. */
        if (parse(line, &mount) && holds(mount.point, path) &&
            strlen(mount.point) >= longest) {
            longest = strlen(mount.point);
            found =
                (struct mount){arena_strdup(arena, mount.point),
                               arena_strdup(arena, mount.type),
                               arena_strdup(arena, mount.source), mount.device};
        }
    }
    free(line);
    fclose(file);
    return found;
}

char *mounts_type(int proc, const char *path, struct arena *arena)
{
    return mounts_find(proc, path, arena).type;
}
