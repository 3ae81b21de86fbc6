#include "probe/publish.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/memfile.h"
#include "probe/thread.h"

struct board *board;
const void *publish_library = &board;

static int descriptor = -1;
static struct stat identity;

static void leave_in_child(void)
{
    struct stat now;

    if (descriptor < 0)
        return;
    publish_library = &board;
    /* A callback may have forked, and its wrapper will still write. */
    (void)mmap(board, sizeof(*board), PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (thread.slot)
        thread.slot->tick = 0;
    /* The program may have closed it, and used the number again. */
    if (fstat(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
        now.st_ino == identity.st_ino)
        close(descriptor);
    descriptor = -1;
}

bool publish_create(void)
{
    int fd = memfile_create(BOARD_NAME, sizeof(*board),
                            F_SEAL_SHRINK | F_SEAL_GROW, STDERR_FILENO + 1);
    void *memory = MAP_FAILED;

    if (fd < 0)
        return false;
    if (fstat(fd, &identity) == 0 &&
        pthread_atfork(NULL, NULL, leave_in_child) == 0)
        memory = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED,
                      fd, 0);
    if (memory == MAP_FAILED) {
        close(fd);
        return false;
    }
    board = memory;
    descriptor = fd;
    board->version = BOARD_VERSION;
    board->rank = BOARD_UNKNOWN;
    board->call_count = CALL_COUNT;
    memcpy(board->calls, calls_described, sizeof(calls_described));
    PUBLISH(board->magic, BOARD_MAGIC);
    return true;
}

void publish_flag(enum board_flag flag)
{
    __atomic_fetch_or(&board->flags, flag, __ATOMIC_RELEASE);
}

void publish_count(uint32_t *count, uint32_t at_least)
{
    uint32_t seen = __atomic_load_n(count, __ATOMIC_RELAXED);

    while (seen < at_least &&
           !__atomic_compare_exchange_n(count, &seen, at_least, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}
