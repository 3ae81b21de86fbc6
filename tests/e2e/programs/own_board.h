/* own_board.h - lets a test program read the probe's board of a process. */
#ifndef OWN_BOARD_H
#define OWN_BOARD_H

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../probe/board.h"

/* Of a pid, or of "self". NULL if it has none. */
static inline const struct board *board_of(const char *process)
{
    const struct board *board = NULL;
    char pattern[64];
    glob_t found;

    snprintf(pattern, sizeof(pattern), "/proc/%s/fd/*", process);
    if (glob(pattern, 0, NULL, &found) != 0)
        return NULL;
    for (size_t i = 0; i < found.gl_pathc && !board; i++) {
        char target[256] = "";
        int fd;

        if (readlink(found.gl_pathv[i], target, sizeof(target) - 1) < 0 ||
            !strstr(target, "memfd:" BOARD_NAME))
            continue;
        fd = open(found.gl_pathv[i], O_RDONLY);
        board = mmap(NULL, sizeof(*board), PROT_READ, MAP_SHARED, fd, 0);
        close(fd);
    }
    globfree(&found);
    return board == MAP_FAILED ? NULL : board;
}

#endif
