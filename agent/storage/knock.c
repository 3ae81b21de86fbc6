#include "agent/storage/knock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/quota.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/wire/codec.h"

#ifndef SYS_quotactl_fd
#define SYS_quotactl_fd 443
#endif

enum {
    /* Writes fail while a few blocks are left. */
    SLACK_BYTES = 256 << 10,
    QUOTA_BLOCK_BYTES = 1024,
};

/* How far a path leads. Descriptors are O_PATH, so that nothing is opened. */
struct reach {
    int directory;
    int file; /* -1 if the path names a directory, or nothing */
    mode_t mode;
    char *redirect;
};

/* name is the link's name within path, and rest is what follows it there. */
static char *follow(int link, const char *path, const char *name,
                    const char *rest, struct arena *arena)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof(target) - 1);

    if (length <= 0)
        return NULL;
    target[length] = '\0';
    return arena_printf(arena, "%.*s%s%s",
                        target[0] == '/' ? 0 : (int)(name - path), path, target,
                        rest);
}

/* Asks for no times and no size: for those, NFS and Lustre wait for writes. */
static mode_t mode_of(int fd, int sync)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | sync,
              STATX_TYPE | STATX_MODE | STATX_NLINK, &status) < 0)
        return 0;
    return status.stx_mode;
}

/* Stops at the first symbolic link, which may lead to another file system. */
static struct reach walk(int root, const char *path, struct arena *arena)
{
    struct reach reach = {.directory = root, .file = -1};

    for (const char *at = path + strspn(path, "/"); *at;) {
        size_t length = strcspn(at, "/");
        int fd = openat(reach.directory,
                        arena_printf(arena, "%.*s", (int)length, at),
                        O_PATH | O_NOFOLLOW | O_CLOEXEC);

        if (fd < 0)
            break;
        reach.mode = mode_of(fd, AT_STATX_DONT_SYNC);
        if (!S_ISDIR(reach.mode)) {
            reach.file = fd;
            if (S_ISLNK(reach.mode))
                reach.redirect = follow(fd, path, at, at + length, arena);
            break;
        }
        close(reach.directory);
        reach.directory = fd;
        at += length + strspn(at + length, "/");
    }
    return reach;
}

/* Reads and opens pass through a frozen file system. Removing a directory asks
 * for write access before it finds that there is none of that name. */
static void ask_to_write(int directory)
{
    uint64_t random[2];
    char name[64];

    if (getrandom(random, sizeof(random), 0) != sizeof(random))
        return;
    snprintf(name, sizeof(name), ".jobpulse-probe-%016" PRIx64 "%016" PRIx64,
             random[0], random[1]);
    unlinkat(directory, name, AT_REMOVEDIR);
}

static bool is_spent(uint64_t used, uint64_t soft, uint64_t hard,
                     uint64_t grace_end)
{
    return (hard && used >= hard) || (soft && used >= soft && grace_end &&
                                      grace_end <= (uint64_t)time(NULL));
}

static bool is_over_quota(int fd, const char *source, int type, unsigned id)
{
    int command = (int)QCMD((unsigned)Q_GETQUOTA, type);
    struct dqblk quota = {0};

    if (syscall(SYS_quotactl_fd, fd, command, id, &quota) < 0 &&
        (errno != ENOSYS || !source ||
         quotactl(command, source, (int)id, (char *)&quota) < 0))
        return false;
    return is_spent((quota.dqb_curspace + SLACK_BYTES) / QUOTA_BLOCK_BYTES,
                    quota.dqb_bsoftlimit, quota.dqb_bhardlimit,
                    quota.dqb_btime) ||
           is_spent(quota.dqb_curinodes, quota.dqb_isoftlimit,
                    quota.dqb_ihardlimit, quota.dqb_itime);
}

Pb__Shortage knock_shortage(int fd, const char *source)
{
    struct statfs room;

    /* Read-only images have no room either, and nobody misses it. */
    if (fstatfs(fd, &room) < 0 || (room.f_flags & ST_RDONLY))
        return PB__SHORTAGE__NO_SHORTAGE;
    if (room.f_blocks > 0 && room.f_bsize > 0 &&
        room.f_bavail <= SLACK_BYTES / (uint64_t)room.f_bsize)
        return PB__SHORTAGE__NO_SPACE;
    if (room.f_files > 0 && room.f_ffree == 0)
        return PB__SHORTAGE__NO_INODES;
    if (is_over_quota(fd, source, USRQUOTA, geteuid()) ||
        is_over_quota(fd, source, GRPQUOTA, getegid()))
        return PB__SHORTAGE__OVER_QUOTA;
    return PB__SHORTAGE__NO_SHORTAGE;
}

Pb__ProbeReply *knock(int proc, const Pb__ProbeRequest *request,
                      struct arena *arena, struct error *err)
{
    Pb__ProbeReply *reply = codec_new(arena, &pb__probe_reply__descriptor);
    int root = openat(proc, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct reach reach;

    if (root < 0) {
        error_set(err, "opening its root directory: %s", strerror(errno));
        return NULL;
    }
    reach = walk(root,
                 arena_printf(arena, "%.*s", (int)request->path.len,
                              (const char *)request->path.data),
                 arena);
    if (reach.redirect) {
        reply->has_redirect = true;
        reply->redirect.data = (uint8_t *)reach.redirect;
        reply->redirect.len = strlen(reach.redirect);
    } else {
        int last = reach.file >= 0 ? reach.file : reach.directory;

        reply->special = S_ISFIFO(reach.mode) || S_ISSOCK(reach.mode) ||
                         S_ISCHR(reach.mode) || S_ISBLK(reach.mode);
        mode_of(last, AT_STATX_FORCE_SYNC);
        ask_to_write(reach.directory);
        reply->shortage = knock_shortage(last, request->source);
    }
    if (reach.file >= 0)
        close(reach.file);
    close(reach.directory);
    return reply;
}
