#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/descriptors.h"
#include "common/base/text.h"

#define OPEN_FLAGS (O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY)

static bool is_writable(int fd)
{
    int flags = fcntl(fd, F_GETFL);

    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

/* The standard descriptor that path leads to, or -1. Opening /dev/stdout anew
 * would truncate a log file, and fails on a socket. */
static int standard_descriptor(const char *path)
{
    struct stat named, opened;

    if (text_equal(path, "-"))
        return STDOUT_FILENO;
    if (stat(path, &named) < 0)
        return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (is_writable(fd) && fstat(fd, &opened) == 0 &&
            opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
            return fd;
    return -1;
}

bool output_is_stdout(const char *path)
{
    return path && standard_descriptor(path) == STDOUT_FILENO;
}

bool output_may_block(const char *path)
{
    int fd = standard_descriptor(path);
    struct stat info;

    return (fd >= 0 ? fstat(fd, &info) : stat(path, &info)) == 0 &&
           !S_ISREG(info.st_mode);
}

static int fail(const char *path, int code, struct error *err)
{
    return error_set(err, "cannot write the JSON to '%s': %s", path,
                     strerror(code));
}

static int check_creation(const char *path, struct error *err)
{
    int fd = open(path, OPEN_FLAGS | O_EXCL, 0666);

    if (fd >= 0)
        unlink(path);
    else if (errno == EEXIST) /* a link to a file that is yet to be made */
        fd = open(path, OPEN_FLAGS | O_NONBLOCK, 0666);
    if (fd < 0)
        return fail(path, errno, err);
    close(fd);
    return 0;
}

int output_check(const char *path, struct error *err)
{
    int fd = standard_descriptor(path);
    struct stat info;

    if (fd >= 0)
        return is_writable(fd) ? 0 : fail(path, EBADF, err);
    if (stat(path, &info) < 0)
        return check_creation(path, err);
    if (S_ISDIR(info.st_mode))
        return fail(path, EISDIR, err);
    /* Opening a FIFO to try it would end its reader's input. */
    return access(path, W_OK) < 0 ? fail(path, errno, err) : 0;
}

/* Returns 0, or the errno of the failure. */
static int write_through(const char *path, const char *text)
{
    int standard = standard_descriptor(path);
    int fd = standard >= 0 ? standard : open(path, OPEN_FLAGS | O_TRUNC, 0666);
    int code = 0;

    if (fd < 0 || descriptors_write(fd, text, strlen(text)) < 0)
        code = errno;
    if (standard < 0 && fd >= 0 && close(fd) < 0 && code == 0)
        code = errno;
    return code;
}

int output_write(const char *path, const json_t *value, struct error *err)
{
    char *json = xcheck(json_dumps(value, JSON_INDENT(2)));
    char *text = xasprintf("%s\n", json);
    int code = write_through(path, text);

    free(text);
    free(json);
    return code ? fail(path, code, err) : 0;
}

int output_write_page(const char *path, const char *page, struct error *err)
{
    int code = write_through(path, page);

    return code ? error_set(err, "cannot write the page to '%s': %s", path,
                            strerror(code))
                : 0;
}
