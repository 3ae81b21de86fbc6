#include "probe/memfile.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int memfile_create(const char *name, size_t size, int seals, int lowest)
{
    struct rlimit limit;
    int moved = -1;
    int fd;

    /* Growing a file past the limit raises SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < size)
        return -1;
    fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, seals) == 0)
        moved = fd >= lowest ? fd : fcntl(fd, F_DUPFD_CLOEXEC, lowest);
    if (moved != fd)
        close(fd);
    return moved;
}
