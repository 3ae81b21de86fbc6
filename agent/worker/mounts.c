#include "agent/worker/mounts.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

enum {
    MOUNT_POINT_FIELD = 5
};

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

/* Returns the mount point, or NULL. Both results point into line. */
static const char *parse(char *line, const char **type)
{
    char *rest = strstr(line, " - ");

    if (!rest)
        return NULL;
    *rest = '\0';
    rest += strlen(" - ");
    rest[strcspn(rest, " ")] = '\0';
    *type = rest;
    for (int i = 1; i < MOUNT_POINT_FIELD; i++) {
        line += strcspn(line, " ");
        line += *line == ' ';
    }
    line[strcspn(line, " ")] = '\0';
    unescape(line);
    return line;
}

static bool holds(const char *point, const char *path)
{
    size_t length = strlen(point);

    return text_equal(point, "/") ||
           (text_starts_with(path, point) &&
            (path[length] == '/' || path[length] == '\0'));
}

char *mounts_type(int proc, const char *path, struct arena *arena)
{
    int fd = openat(proc, "mountinfo", O_RDONLY | O_CLOEXEC);
    char *found = NULL;
    size_t longest = 0;
    char *line = NULL;
    size_t capacity = 0;
    FILE *file;

    if (fd < 0)
        return NULL;
    file = xcheck(fdopen(fd, "r"));
    while (getline(&line, &capacity, file) > 0) {
        const char *type;
        const char *point = parse(line, &type);

        /* Of two mounts in one place, the later hides the earlier. */
        if (point && holds(point, path) && strlen(point) >= longest) {
            longest = strlen(point);
            found = arena_strdup(arena, type);
        }
    }
    free(line);
    fclose(file);
    return found;
}
