/* moody_fs BACKING CONTROL MOUNT_POINT: a FUSE file system that shows the
 * directory BACKING. While CONTROL/stop exists it answers nothing, and while
 * CONTROL/slow-fsync or CONTROL/slow-write does, it holds back those alone. */
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int backing;
static int control;

static void wait_while(const char *name)
{
    while (faccessat(control, name, F_OK, 0) == 0)
        usleep(10000);
}

/* Begins each request. Returns path relative to the backing directory. */
static const char *admit(const char *path)
{
    wait_while("stop");
    return path && path[1] ? path + 1 : ".";
}

static int result(ssize_t value)
{
    return value < 0 ? -errno : (int)value;
}

static void *on_init(struct fuse_conn_info *link, struct fuse_config *config)
{
    (void)link;
    config->use_ino = 1;
    config->hard_remove = 1;
    return NULL;
}

static int on_getattr(const char *path, struct stat *status,
                      struct fuse_file_info *file)
{
    path = admit(path);
    return result(file ? fstat((int)file->fh, status)
                       : fstatat(backing, path, status, AT_SYMLINK_NOFOLLOW));
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = openat(backing, admit(path), file->flags, mode);

    file->fh = (uint64_t)fd;
    return fd < 0 ? -errno : 0;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    return on_create(path, 0, file);
}

static int on_read(const char *path, char *bytes, size_t size, off_t offset,
                   struct fuse_file_info *file)
{
    admit(path);
    return result(pread((int)file->fh, bytes, size, offset));
}

static int on_write(const char *path, const char *bytes, size_t size,
                    off_t offset, struct fuse_file_info *file)
{
    admit(path);
    wait_while("slow-write");
    return result(pwrite((int)file->fh, bytes, size, offset));
}

static int on_fsync(const char *path, int data_only,
                    struct fuse_file_info *file)
{
    (void)data_only;
    admit(path);
    wait_while("slow-fsync");
    return result(fdatasync((int)file->fh));
}

static int on_flush(const char *path, struct fuse_file_info *file)
{
    (void)file;
    admit(path);
    return 0;
}

static int on_release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return result(close((int)file->fh));
}

static int on_truncate(const char *path, off_t size,
                       struct fuse_file_info *file)
{
    int fd;
    int rc;

    path = admit(path);
    fd = file ? dup((int)file->fh) : openat(backing, path, O_WRONLY);
    if (fd < 0)
        return -errno;
    rc = result(ftruncate(fd, size));
    close(fd);
    return rc;
}

static int on_mkdir(const char *path, mode_t mode)
{
    return result(mkdirat(backing, admit(path), mode));
}

static int on_rmdir(const char *path)
{
    return result(unlinkat(backing, admit(path), AT_REMOVEDIR));
}

static int on_unlink(const char *path)
{
    return result(unlinkat(backing, admit(path), 0));
}

static int on_rename(const char *from, const char *to, unsigned flags)
{
    return result(renameat2(backing, admit(from), backing, admit(to), flags));
}

static int on_statfs(const char *path, struct statvfs *room)
{
    admit(path);
    return result(fstatvfs(backing, room));
}

static int on_readdir(const char *path, void *list, fuse_fill_dir_t add,
                      off_t offset, struct fuse_file_info *file,
                      enum fuse_readdir_flags flags)
{
    DIR *directory = fdopendir(openat(backing, admit(path), O_RDONLY));
    const struct dirent *entry;

    (void)offset, (void)file, (void)flags;
    if (!directory)
        return -errno;
    while ((entry = readdir(directory)))
        add(list, entry->d_name, NULL, 0, 0);
    return closedir(directory);
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .init = on_init,
        .getattr = on_getattr,
        .create = on_create,
        .open = on_open,
        .read = on_read,
        .write = on_write,
        .fsync = on_fsync,
        .flush = on_flush,
        .release = on_release,
        .truncate = on_truncate,
        .mkdir = on_mkdir,
        .rmdir = on_rmdir,
        .unlink = on_unlink,
        .rename = on_rename,
        .statfs = on_statfs,
        .readdir = on_readdir,
    };
    char *words[] = {argv[0], "-f", "-oallow_other,max_threads=64",
                     argv[argc - 1]};

    if (argc != 4)
        return 2;
    backing = open(argv[1], O_PATH);
    control = open(argv[2], O_PATH);
    return fuse_main(4, words, &operations, NULL);
}
