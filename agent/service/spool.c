/* An event's number is the wall time of its arrival in microseconds, made to
 * rise, so that no number is used twice across restarts. Files are not synced:
 * the jobs that they speak of do not outlast their node either. */
#include "agent/service/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

#define NAME_SIZE 24
#define PARTIAL_NAME "partial"

struct entry {
    uint64_t number;
    int64_t added_ms; /* monotonic */
    struct entry *prev;
    struct entry *next;
    bool unsaved;
    size_t size;
    uint8_t bytes[];
};

struct spool {
    char *path;
    int dir;
    struct entry *entries; /* by number */
    size_t count;
    size_t bytes;
    uint64_t last_number;
    size_t unsaved;
    bool told_of_disk; /* and not yet that it is well again */
    struct log_gate overflows;
    struct log_gate failures;
};

static char *name_of(uint64_t number, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%020" PRIu64, number);
    return name;
}

static void remove_entry(struct spool *spool, struct entry *entry)
{
    char name[NAME_SIZE];

    unlinkat(spool->dir, name_of(entry->number, name), 0);
    DL_DELETE(spool->entries, entry);
    spool->count--;
    spool->unsaved -= entry->unsaved;
    spool->bytes -= entry->size;
    free(entry);
}

static struct entry *append(struct spool *spool, uint64_t number, size_t size)
{
    int64_t age_ms = clock_wall_ms() - (int64_t)(number / 1000);
    struct entry *entry = xcalloc(1, sizeof(*entry) + size);

    while (spool->entries && (spool->count >= SPOOL_MAX_EVENTS ||
                              spool->bytes + size > SPOOL_MAX_BYTES)) {
        log_seldom(&spool->overflows, LOG_LEVEL_WARNING,
                   "the spool is full: dropping the oldest event that "
                   "jobpulsed has not acknowledged");
        remove_entry(spool, spool->entries);
    }
    entry->number = spool->last_number = number;
    entry->added_ms = clock_now_ms() - MAX(age_ms, 0);
    entry->size = size;
    DL_APPEND(spool->entries, entry);
    spool->count++;
    spool->bytes += size;
    return entry;
}

static void load(struct spool *spool, const char *name)
{
    struct arena *arena = arena_create();
    int fd = openat(spool->dir, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    uint64_t number;

    if (fd >= 0 && text_to_number(name, INT64_MAX, &number) &&
        fstat(fd, &status) == 0 && status.st_size <= SPOOL_MAX_BYTES) {
        struct entry *entry = append(spool, number, status.st_size);

        if (read(fd, entry->bytes, entry->size) != status.st_size ||
            !codec_decode(arena, &pb__spooled__descriptor, entry->bytes,
                          entry->size)) {
            log_warning("dropping the damaged event %s from the spool", name);
            remove_entry(spool, entry);
        }
    }
    if (fd >= 0)
        close(fd);
    arena_destroy(arena);
}

struct spool *spool_open(const char *directory, struct error *err)
{
    struct spool *spool = xcalloc(1, sizeof(*spool));
    struct dirent **names = NULL;
    int count = -1;

    spool->path = xstrdup(directory);
    spool->dir = -1;
    if (mkdir(directory, 0700) == 0 || errno == EEXIST)
        spool->dir = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (spool->dir >= 0 && flock(spool->dir, LOCK_EX | LOCK_NB) == 0)
        count = scandirat(spool->dir, ".", &names, NULL, alphasort);
    if (count < 0) {
        error_set(err, "opening the spool %s: %s", directory,
                  errno == EWOULDBLOCK ? "another agent is using it"
                                       : strerror(errno));
        spool_close(spool);
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        load(spool, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    return spool;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    while (spool->entries) {
        struct entry *next = spool->entries->next;

        free(spool->entries);
        spool->entries = next;
    }
    if (spool->dir >= 0)
        close(spool->dir);
    free(spool->path);
    free(spool);
}

static int save(const struct spool *spool, const struct entry *entry)
{
    int fd = openat(spool->dir, PARTIAL_NAME,
                    O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    char name[NAME_SIZE];
    bool whole;

    if (fd < 0)
        return -1;
    errno = ENOSPC; /* for a short write */
    whole = write(fd, entry->bytes, entry->size) == (ssize_t)entry->size;
    if (close(fd) < 0 || !whole)
        return -1;
    return renameat(spool->dir, PARTIAL_NAME, spool->dir,
                    name_of(entry->number, name));
}

bool spool_save_rest(struct spool *spool)
{
    for (struct entry *each = spool->entries; spool->unsaved;
         each = each->next) {
        if (each->unsaved && save(spool, each) < 0) {
            log_seldom(&spool->failures, LOG_LEVEL_WARNING,
                       "writing to the spool %s: %s; events wait in memory, "
                       "and a restart would lose them",
                       spool->path, strerror(errno));
            spool->told_of_disk |= spool->failures.held == 0;
            return false;
        }
        spool->unsaved -= each->unsaved;
        each->unsaved = false;
    }
    if (spool->told_of_disk)
        log_warning("no event waits in memory alone any more");
    spool->told_of_disk = false;
    return true;
}

bool spool_add(struct spool *spool, Pb__Spooled *event)
{
    struct entry *entry;

    event->number =
        MAX((uint64_t)clock_wall_ms() * 1000, spool->last_number + 1);
    entry = append(spool, event->number, pb__spooled__get_packed_size(event));
    pb__spooled__pack(event, entry->bytes);
    entry->unsaved = true;
    spool->unsaved++;
    return spool_save_rest(spool);
}

Pb__Spooled *spool_next(const struct spool *spool, uint64_t after,
                        struct arena *arena)
{
    for (const struct entry *each = spool->entries; each; each = each->next) {
        Pb__Spooled *event;

        if (each->number <= after)
            continue;
        event = xcheck(codec_decode(arena, &pb__spooled__descriptor,
                                    each->bytes, each->size));
        event->number = each->number;
        event->age_ms = clock_now_ms() - each->added_ms;
        return event;
    }
    return NULL;
}

void spool_remove(struct spool *spool, uint64_t number)
{
    struct entry *entry;

    DL_SEARCH_SCALAR(spool->entries, entry, number, number);
    if (entry)
        remove_entry(spool, entry);
}
