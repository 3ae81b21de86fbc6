#include "agent/pmix/launcher.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/text.h"
#include "common/procfs.h"

#define FIRST_WORLD "@1"

enum {
    /* The server's socket is among the first that a launcher opens. */
    MAX_DESCRIPTORS = 1024,
    INODE_COLUMN = 9, /* of /proc/net/tcp, from 0 */
};

static bool read_link(int dir, const char *name, char *target, size_t size)
{
    ssize_t length = readlinkat(dir, name, target, size - 1);

    target[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

bool launcher_is_prrte(int dir)
{
    char path[PATH_MAX];

    return read_link(dir, "exe", path, sizeof(path)) &&
           (text_equal(text_basename(path), "prte") ||
            text_equal(text_basename(path), "prterun"));
}

bool launcher_world_is_first(const char *world)
{
    return text_equal(strrchr(world, '@'), FIRST_WORLD);
}

bool launcher_runs_as(int dir, uid_t uid, gid_t gid)
{
    char status[1024];
    char ids[128];

    snprintf(ids, sizeof(ids), "\nUid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\n",
             uid, uid, uid, uid, gid, gid, gid, gid);
    return procfs_read(dir, 0, "status", status, sizeof(status)) == 0 &&
           strstr(status, ids);
}

bool launcher_is_neighbour(int dir)
{
    static const char *const spaces[] = {"ns/net", "ns/pid", "ns/user"};

    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        char path[32];
        char ours[64];
        char theirs[64];

        snprintf(path, sizeof(path), "/proc/self/%s", spaces[i]);
        read_link(AT_FDCWD, path, ours, sizeof(ours));
        read_link(dir, spaces[i], theirs, sizeof(theirs));
        if (!text_equal(ours, theirs))
            return false;
    }
    return true;
}

bool launcher_is_awake(int dir)
{
    struct proc_status status;
    struct proc_stat stat;

    return procfs_stat(dir, 0, &stat) == 0 &&
           (stat.state == 'R' || stat.state == 'S') &&
           procfs_status(dir, &status) == 0 && status.tracer == 0;
}

uint16_t launcher_port(const char *uri, const char *world)
{
    static const char middle[] = "@0.0;tcp4://127.0.0.1:";
    size_t stem = strlen(world) - strlen(FIRST_WORLD);
    uint64_t port;

    if (!launcher_world_is_first(world) || strncmp(uri, world, stem) != 0 ||
        !text_starts_with(uri + stem, middle) ||
        !text_to_number(uri + stem + strlen(middle), UINT16_MAX, &port))
        return 0;
    return (uint16_t)port;
}

static bool holds_socket(int dir, const char *inode)
{
    int fds[MAX_DESCRIPTORS];
    size_t count = procfs_list(dir, "fd", fds, COUNT_OF(fds));
    char wanted[64];
    char target[64];

    snprintf(wanted, sizeof(wanted), "socket:[%s]", inode);
    for (size_t i = 0; i < count && i < COUNT_OF(fds); i++) {
        if (procfs_descriptor(dir, fds[i], target, sizeof(target)) == 0 &&
            text_equal(target, wanted))
            return true;
    }
    return false;
}

static const char *inode_of(char *row)
{
    char *rest;
    const char *column = strtok_r(row, " ", &rest);

    for (int i = 0; i < INODE_COLUMN && column; i++)
        column = strtok_r(NULL, " ", &rest);
    return column ? column : "";
}

bool launcher_listens(int dir, uint16_t port)
{
    int fd = openat(dir, "net/tcp", O_RDONLY | O_CLOEXEC);
    bool found = false;
    char listener[64];
    char row[256];
    FILE *table;

    if (fd < 0)
        return false;
    table = xcheck(fdopen(fd, "r"));
    snprintf(listener, sizeof(listener), ": %08X:%04X 00000000:0000 0A ",
             htonl(INADDR_LOOPBACK), port);
    while (!found && fgets(row, sizeof(row), table))
        found = strstr(row, listener) != NULL;
    fclose(table);
    return found && holds_socket(dir, inode_of(row));
}
