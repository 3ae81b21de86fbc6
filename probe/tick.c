#include "probe/tick.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SEARCHED_WORDS = 512,
    TRIES = 3, /* it may tick during one */
};

static const uint64_t standing[2] = {1, 1};

const volatile uint64_t *tick_words = standing;

static const uint64_t *kernel_page(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    word start = 0;
    char *line = NULL;
    size_t size = 0;

    if (!maps)
        return NULL;
    while (!start && getline(&line, &size, maps) > 0) {
        if (strstr(line, " [vvar]\n") && !strchr(line, '/'))
            start = strtoull(line, NULL, 16);
    }
    free(line);
    fclose(maps);
    return (const uint64_t *)start;
}

/* Through a pipe, which fails where a load would raise a signal. */
static const uint64_t *search(const uint64_t *page, const int *ends)
{
    uint64_t copy[SEARCHED_WORDS];
    struct timespec now;

    if (write(ends[1], page, sizeof(copy)) != sizeof(copy) ||
        read(ends[0], copy, sizeof(copy)) != sizeof(copy) ||
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now) < 0 || !now.tv_nsec)
        return NULL;
    for (int i = 0; i + 1 < SEARCHED_WORDS; i++) {
        if (copy[i] == (uint64_t)now.tv_sec &&
            copy[i + 1] == (uint64_t)now.tv_nsec)
            return page + i;
    }
    return NULL;
}

void tick_find(void)
{
    const uint64_t *page = kernel_page(), *found = NULL;
    int ends[2];

    if (!page || pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return;
    for (int i = 0; i < TRIES && !found; i++)
        found = search(page, ends);
    close(ends[0]);
    close(ends[1]);
    if (found)
        tick_words = found;
}

uint64_t tick_read_ns(uint64_t *tick)
{
    struct timespec now;

    *tick = tick_words == standing ? 0 : tick_now();
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
