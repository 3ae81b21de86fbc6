#include "agent/files/notify.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/storage/knock.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

enum {
    MAX_DIRECTORIES = 256,
    MAX_OLD_SUBDIRECTORIES = 32,
    NEW_DEPTH = 3,
    MAX_LISTED = 2048, /* entries of one directory */
    BUSY_MS = 200,     /* that one call may spend on listing or reading */
    MAX_EVENT_BYTES = 1 << 20,
    EVENT_BYTES = 64, /* besides its paths */
    /* Without IN_MODIFY, so that the job's writes queue nothing. */
    MASK = IN_CREATE | IN_OPEN | IN_CLOSE_WRITE | IN_MOVE | IN_DELETE |
           IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK,
};

struct directory {
    char *path; /* NULL if the slot is free */
    int watch;  /* -1 without one */
    int64_t active_ms;
};

struct notify {
    const struct hints *hints;
    bool (*writer_lives)(const char *path);
    int fd;
    struct directory directories[MAX_DIRECTORIES];
    int64_t deadline_ms;
    bool missed;
    char *leaving; /* the first half of a rename */
    uint32_t cookie;
    struct arena *arena;
    Pb__FileEvent **events;
    size_t event_count;
    size_t event_bytes;
};

struct notify *notify_create(const struct hints *hints,
                             bool (*writer_lives)(const char *path))
{
    struct notify *notify = xcalloc(1, sizeof(*notify));

    notify->hints = hints;
    notify->writer_lives = writer_lives;
    notify->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    notify->arena = arena_create();
    return notify;
}

void notify_destroy(struct notify *notify)
{
    if (!notify)
        return;
    for (size_t i = 0; i < MAX_DIRECTORIES; i++)
        free(notify->directories[i].path);
    if (notify->fd >= 0)
        close(notify->fd);
    arena_destroy(notify->arena);
    free(notify->leaving);
    free(notify);
}

int notify_descriptor(const struct notify *notify)
{
    return notify->fd;
}

Pb__FileStatus *notify_status(const char *path, int flags, struct arena *arena)
{
    Pb__FileStatus *status;
    struct statx file;

    /* A synchronous answer would make NFS flush the job's dirty pages. */
    if (statx(AT_FDCWD, path, flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT,
              STATX_TYPE | STATX_SIZE | STATX_MTIME, &file) < 0 ||
        !S_ISREG(file.stx_mode))
        return NULL;
    status = codec_new(arena, &pb__file_status__descriptor);
    status->bytes = file.stx_size;
    status->modified_ms =
        file.stx_mtime.tv_sec * 1000 + file.stx_mtime.tv_nsec / 1000000;
    return status;
}

/* NULL if there is no room. */
static Pb__FileEvent *add_event(struct notify *notify, Pb__FileChange change,
                                const char *path, const char *to)
{
    Pb__FileEvent *event;

    if (notify->event_count == NOTIFY_MAX_EVENTS ||
        notify->event_bytes > MAX_EVENT_BYTES) {
        notify->missed = true;
        return NULL;
    }
    event = codec_new(notify->arena, &pb__file_event__descriptor);
    event->change = change;
    event->path = arena_strdup(notify->arena, path);
    event->to = arena_strdup(notify->arena, to);
    event->at_ms = clock_wall_ms();
    notify->event_bytes += EVENT_BYTES + strlen(path) + (to ? strlen(to) : 0);
    ARENA_APPEND(notify->arena, notify->events, notify->event_count, event);
    return event;
}

static Pb__Shortage shortage_at(const char *path)
{
    int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    Pb__Shortage shortage;

    if (fd < 0)
        return PB__SHORTAGE__NO_SHORTAGE;
    shortage = knock_shortage(fd, NULL);
    close(fd);
    return shortage;
}

static void add_file(struct notify *notify, Pb__FileChange change,
                     const char *path)
{
    struct hint hint = hints_judge(notify->hints, path);
    bool hinted = hint.temporary || hint.checkpoint;
    Pb__FileEvent *event;

    if (hint.ignored || (change == PB__FILE_CHANGE__FILE_OPENED && !hinted))
        return;
    event = add_event(notify, change, path, NULL);
    if (!event || change == PB__FILE_CHANGE__FILE_OPENED ||
        change == PB__FILE_CHANGE__FILE_REMOVED)
        return;
    event->status = notify_status(path, AT_SYMLINK_NOFOLLOW, notify->arena);
    if (hinted && change == PB__FILE_CHANGE__FILE_CLOSED) {
        event->writer_lives = notify->writer_lives(path);
        event->shortage = shortage_at(path);
    }
}

static struct directory *find_path(struct notify *notify, const char *path)
{
    for (size_t i = 0; i < MAX_DIRECTORIES; i++) {
        if (text_equal(notify->directories[i].path, path))
            return &notify->directories[i];
    }
    return NULL;
}

/* Returns whether it is new. The first directory is never given up. */
static bool add_directory(struct notify *notify, const char *path)
{
    struct directory *slot = &notify->directories[0];

    if (find_path(notify, path))
        return false;
    for (size_t i = 1; i < MAX_DIRECTORIES && slot->path; i++) {
        if (i == 1 || notify->directories[i].active_ms < slot->active_ms)
            slot = &notify->directories[i];
    }
    if (slot->path)
        inotify_rm_watch(notify->fd, slot->watch);
    free(slot->path);
    *slot = (struct directory){xstrdup(path),
                               inotify_add_watch(notify->fd, path, MASK),
                               clock_now_ms()};
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): depth bounds it */
static void list(struct notify *notify, const char *path, int depth)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME);
    DIR *listing = fd < 0 ? NULL : xcheck(fdopendir(fd));
    size_t subdirectories = 0;
    const struct dirent *entry;

    if (!listing)
        return;
    for (size_t i = 0; i < MAX_LISTED && clock_now_ms() < notify->deadline_ms &&
                       (entry = readdir(listing));
         i++) {
        char *child = xasprintf("%s/%s", path[1] ? path : "", entry->d_name);

        if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN)
            add_file(notify, PB__FILE_CHANGE__FILE_FOUND, child);
        else if (entry->d_type == DT_DIR && depth > 0 &&
                 entry->d_name[0] != '.' &&
                 !hints_judge(notify->hints, child).ignored &&
                 subdirectories++ < MAX_OLD_SUBDIRECTORIES &&
                 add_directory(notify, child))
            list(notify, child, depth - 1);
        free(child);
    }
    closedir(listing);
}

void notify_watch(struct notify *notify, const char *directory, int depth)
{
    notify->deadline_ms = clock_now_ms() + BUSY_MS;
    if (add_directory(notify, directory))
        list(notify, directory, depth);
}

void notify_catch_up(struct notify *notify)
{
    bool missed = notify->missed;

    notify->missed = false;
    notify->deadline_ms = clock_now_ms() + BUSY_MS;
    for (size_t i = 0; i < MAX_DIRECTORIES; i++) {
        const struct directory *directory = &notify->directories[i];

        if (directory->path && (missed || directory->watch < 0))
            list(notify, directory->path, 0);
    }
}

/* path once from has become to, or NULL if that does not concern it. */
static char *moved(const char *path, const char *from, const char *to)
{
    size_t length = strlen(from);

    if (!path || strncmp(path, from, length) != 0 ||
        (path[length] && path[length] != '/'))
        return NULL;
    return xasprintf("%s%s", to, path + length);
}

static void move_directory(struct notify *notify, const char *from,
                           const char *to)
{
    size_t first = notify->event_count;

    for (size_t i = 0; i < MAX_DIRECTORIES; i++) {
        struct directory *directory = &notify->directories[i];
        char *path = moved(directory->path, from, to);

        if (!path)
            continue;
        free(directory->path);
        directory->path = path;
        /* It may have moved before it could be watched or listed. */
        directory->watch = inotify_add_watch(notify->fd, path, MASK);
        list(notify, path, NEW_DEPTH);
    }
    /* Its files were written under the old name. */
    for (size_t i = first; i < notify->event_count; i++)
        notify->events[i]->path =
            arena_take(notify->arena, moved(notify->events[i]->path, to, from));
}

static void finish_rename(struct notify *notify, const char *to, bool directory)
{
    Pb__FileEvent *event;

    if (!notify->leaving)
        return;
    if (directory)
        move_directory(notify, notify->leaving, to);
    event =
        add_event(notify, PB__FILE_CHANGE__FILE_RENAMED, notify->leaving, to);
    if (event && to)
        event->status = notify_status(to, AT_SYMLINK_NOFOLLOW, notify->arena);
    free(notify->leaving);
    notify->leaving = NULL;
}

static void take_change(struct notify *notify, uint32_t mask, const char *path)
{
    if (mask & IN_ISDIR) {
        if (mask & (IN_CREATE | IN_MOVED_TO) &&
            !hints_judge(notify->hints, path).ignored &&
            add_directory(notify, path))
            list(notify, path, NEW_DEPTH);
    } else if (mask & IN_CREATE) {
        add_file(notify, PB__FILE_CHANGE__FILE_CREATED, path);
    } else if (mask & IN_OPEN) {
        add_file(notify, PB__FILE_CHANGE__FILE_OPENED, path);
    } else if (mask & IN_CLOSE_WRITE) {
        add_file(notify, PB__FILE_CHANGE__FILE_CLOSED, path);
    } else if (mask & IN_MOVED_TO) {
        add_file(notify, PB__FILE_CHANGE__FILE_FOUND, path);
    } else if (mask & IN_DELETE) {
        add_file(notify, PB__FILE_CHANGE__FILE_REMOVED, path);
    }
}

static void take_event(struct notify *notify, const struct inotify_event *event)
{
    struct directory *directory = NULL;
    char *path;

    notify->missed |= (event->mask & IN_Q_OVERFLOW) != 0;
    for (size_t i = 0; i < MAX_DIRECTORIES && !directory; i++) {
        if (notify->directories[i].path && event->wd >= 0 &&
            notify->directories[i].watch == event->wd)
            directory = &notify->directories[i];
    }
    if (directory && event->mask & IN_IGNORED) {
        free(directory->path);
        *directory = (struct directory){0};
        return;
    }
    if (!directory || event->len == 0)
        return;
    directory->active_ms = clock_now_ms();
    path = xasprintf("%s/%s", directory->path[1] ? directory->path : "",
                     event->name);
    if (event->mask & IN_MOVED_FROM) {
        finish_rename(notify, NULL, false);
        notify->leaving = xstrdup(path);
        notify->cookie = event->cookie;
    } else if (event->mask & IN_MOVED_TO && notify->leaving &&
               event->cookie == notify->cookie) {
        finish_rename(notify, path, event->mask & IN_ISDIR);
    } else {
        if (text_equal(path, notify->leaving))
            finish_rename(notify, NULL, false);
        take_change(notify, event->mask, path);
    }
    free(path);
}

void notify_read(struct notify *notify)
{
    _Alignas(struct inotify_event) char bytes[16384];
    ssize_t size;

    notify->deadline_ms = clock_now_ms() + BUSY_MS;
    while (clock_now_ms() < notify->deadline_ms &&
           (size = read(notify->fd, bytes, sizeof(bytes))) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct inotify_event *event = (void *)(bytes + at);

            take_event(notify, event);
            at += (ssize_t)(sizeof(*event) + event->len);
        }
    }
}

void notify_take(struct notify *notify, Pb__FilesReply *reply,
                 struct arena *arena)
{
    finish_rename(notify, NULL, false);
    for (size_t i = 0; i < notify->event_count; i++)
        ARENA_APPEND(arena, reply->events, reply->n_events,
                     codec_copy(arena, &notify->events[i]->base));
    arena_destroy(notify->arena);
    notify->arena = arena_create();
    notify->events = NULL;
    notify->event_count = notify->event_bytes = 0;
}
