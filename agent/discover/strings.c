#include "agent/discover/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/proc/errand.h"
#include "common/base/alloc.h"

enum {
    FIRST_BYTES = 16 << 10,
    MAX_BYTES = 4 << 20,
    TIMEOUT_MS = 1000,
};

struct reading {
    char path[48];
    struct strings strings;
    int error;
};

static void read_all(void *task)
{
    struct reading *reading = task;
    struct strings *strings = &reading->strings;
    int fd = open(reading->path, O_RDONLY | O_CLOEXEC);
    size_t capacity = 0;

    if (fd < 0) {
        reading->error = errno;
        return;
    }
    while (strings->size < MAX_BYTES) {
        ssize_t length;

        if (strings->size == capacity) {
            capacity = capacity ? capacity * 2 : FIRST_BYTES;
            strings->bytes = xreallocarray(strings->bytes, capacity + 1, 1);
        }
        length =
            read(fd, strings->bytes + strings->size, capacity - strings->size);
        strings->size += length > 0 ? length : 0;
        strings->bytes[strings->size] = '\0';
        if (length <= 0)
            break;
    }
    close(fd);
}

static void discard(void *task)
{
    struct reading *reading = task;

    free(reading->strings.bytes);
    free(reading);
}

int strings_read(pid_t pid, const char *file, struct strings *strings)
{
    struct reading *reading = xcalloc(1, sizeof(*reading));
    int error = ETIMEDOUT;

    *strings = (struct strings){0};
    snprintf(reading->path, sizeof(reading->path), "/proc/%d/%s", pid, file);
    if (errand_run(read_all, discard, reading, TIMEOUT_MS) == 0) {
        *strings = reading->strings;
        error = reading->error;
        free(reading);
    }
    errno = error;
    return error ? -1 : 0;
}

const char *strings_variable(const struct strings *strings, const char *name)
{
    size_t length = strlen(name);

    for (size_t at = 0; at < strings->size;
         at += strlen(strings->bytes + at) + 1) {
        const char *entry = strings->bytes + at;

        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

static const char *get_variable(const void *strings, const char *name)
{
    return strings_variable(strings, name);
}

struct variables strings_as_variables(const struct strings *strings)
{
    return (struct variables){get_variable, strings};
}

const char *strings_option(const struct strings *strings, const char *option)
{
    for (size_t at = 0; at < strings->size;) {
        const char *entry = strings->bytes + at;

        at += strlen(entry) + 1;
        if (strcmp(entry, option) == 0 && at < strings->size)
            return strings->bytes + at;
    }
    return NULL;
}
