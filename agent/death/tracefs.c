#include "agent/death/tracefs.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "agent/bell.h"
#include "common/procfs.h"

#define MOUNT_POINT "/sys/kernel/tracing"

struct query {
    struct tracepoint *points;
    size_t count;
};

void tracefs_parse(const char *format, struct tracepoint *point)
{
    point->id = 0;
    for (size_t i = 0; i < TRACEPOINT_FIELDS && point->fields[i]; i++) {
        char key[64];
        const char *at;

        snprintf(key, sizeof(key), " %s;\toffset:", point->fields[i]);
        at = strstr(format, key);
        if (!at)
            return;
        point->offsets[i] = (unsigned)strtoul(at + strlen(key), NULL, 10);
    }
    point->id = (unsigned)procfs_field(format, "ID:", 10);
}

/* Returns whether there is a tracefs at root that may be read. */
static bool read_all(const char *root, const struct query *query)
{
    bool found = false;

    for (size_t i = 0; i < query->count; i++) {
        char path[128];
        char format[4096];

        snprintf(path, sizeof(path), "%s/events/%s/format", root,
                 query->points[i].name);
        if (procfs_read(AT_FDCWD, 0, path, format, sizeof(format)) < 0)
            continue;
        tracefs_parse(format, &query->points[i]);
        found = true;
    }
    return found;
}

/* The mount namespace is this thread's alone, and ends with it. */
static void *read_privately(void *query)
{
    if (unshare(CLONE_NEWNS) == 0 &&
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
        mount("tracefs", MOUNT_POINT, "tracefs", 0, NULL) == 0)
        read_all(MOUNT_POINT, query);
    return NULL;
}

void tracefs_look_up(struct tracepoint *points, size_t count)
{
    struct query query = {points, count};
    pthread_t thread;

    if (read_all(MOUNT_POINT, &query))
        return;
    if (bell_start_thread(&thread, read_privately, &query) == 0)
        pthread_join(thread, NULL);
}
