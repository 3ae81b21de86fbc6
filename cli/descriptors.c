#include "cli/descriptors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/text.h"

int descriptors_write(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        struct pollfd room = {.fd = fd, .events = POLLOUT};
        ssize_t written = write(fd, bytes, size);

        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&room, 1, -1);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

void descriptors_silence(int fd)
{
    int null = open("/dev/null", O_RDWR);

    if (null < 0 || null == fd)
        return;
    dup2(null, fd);
    close(null);
}

static bool is_among(int fd, const int *keep, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keep[i] == fd)
            return true;
    return false;
}

void descriptors_keep_only(const int *keep, size_t count)
{
    DIR *listing = opendir("/proc/self/fd");
    const struct dirent *entry;

    while (listing && (entry = readdir(listing))) {
        uint64_t fd;

        if (text_to_number(entry->d_name, INT_MAX, &fd) && fd > STDERR_FILENO &&
            (int)fd != dirfd(listing) && !is_among((int)fd, keep, count))
            close((int)fd);
    }
    if (listing)
        closedir(listing);
    descriptors_silence(STDIN_FILENO);
    descriptors_silence(STDOUT_FILENO);
    fcntl(STDERR_FILENO, F_SETFD, 0);
    for (size_t i = 0; i < count; i++)
        fcntl(keep[i], F_SETFD, 0);
}
