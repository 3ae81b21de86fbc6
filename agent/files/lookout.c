#include "agent/files/lookout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "agent/files/notify.h"
#include "common/base/text.h"
#include "common/procfs.h"
#include "common/wire/codec.h"

enum {
    /* Between two batches of events, so that a busy directory costs little. */
    REST_MS = 20,
    MAX_WIRES = 1024,
};

/* A one-shot watch on an open file. It shows pread() and pwrite(), which move
 * no offset, and costs the job one event for each look. */
struct wire {
    char *path;
    int watch;
    bool fired;
    pid_t writer;
};

static struct {
    struct arena *arena;
    struct notify *notify;
    int wire_fd;
    struct wire wires[MAX_WIRES];
    size_t wire_count, next_wire;
} lookout;

void lookout_stop(void)
{
    if (!lookout.notify)
        return;
    for (size_t i = 0; i < lookout.wire_count; i++)
        free(lookout.wires[i].path);
    if (lookout.wire_fd >= 0)
        close(lookout.wire_fd);
    notify_destroy(lookout.notify);
    arena_destroy(lookout.arena);
    memset(&lookout, 0, sizeof(lookout));
}

static struct wire *find_wire(const char *path)
{
    for (size_t i = 0; i < lookout.wire_count; i++) {
        if (text_equal(lookout.wires[i].path, path))
            return &lookout.wires[i];
    }
    return NULL;
}

/* A process gives up its memory before the kernel closes its files for it. */
static bool writer_lives(const char *path)
{
    const struct wire *wire = find_wire(path);
    struct proc_stat stat;

    return wire && procfs_stat_of(wire->writer, &stat) == 0 &&
           stat.mapped_bytes > 0;
}

static void start(const Pb__FilesRequest *request)
{
    struct checkpoint_config names = {.names = request->names,
                                      .temporary_names =
                                          request->temporary_names,
                                      .log_names = request->log_names};

    lookout.arena = arena_create();
    lookout.notify = notify_create(
        hints_create(&names, request->directory, lookout.arena), writer_lives);
    lookout.wire_fd = -1;
    notify_watch(lookout.notify, request->directory, request->descend);
}

void lookout_wait(int socket)
{
    struct pollfd ready[2] = {{.fd = socket, .events = POLLIN},
                              {.events = POLLIN}};

    if (!lookout.notify)
        return;
    ready[1].fd = notify_descriptor(lookout.notify);
    while (poll(ready, 2, -1) > 0 && !ready[0].revents) {
        notify_read(lookout.notify);
        poll(ready, 1, REST_MS);
    }
}

static void read_wires(void)
{
    struct inotify_event events[256]; /* those of a file have no name */
    ssize_t size;

    while ((size = read(lookout.wire_fd, events, sizeof(events))) > 0) {
        for (size_t i = 0; i < (size_t)size / sizeof(*events); i++) {
            for (size_t j = 0; j < lookout.wire_count; j++) {
                if (events[i].mask & (IN_ACCESS | IN_MODIFY) &&
                    lookout.wires[j].watch == events[i].wd)
                    lookout.wires[j].fired = true;
            }
        }
    }
}

static struct wire *add_wire(const char *path)
{
    struct wire *wire = &lookout.wires[lookout.next_wire++ % MAX_WIRES];

    if (wire->path)
        inotify_rm_watch(lookout.wire_fd, wire->watch);
    else
        lookout.wire_count++;
    free(wire->path);
    *wire = (struct wire){.path = xstrdup(path)};
    return wire;
}

/* Returns whether the file was read or written since the last call. */
static bool rearm(const Pb__FileQuery *query, const char *handle)
{
    struct wire *wire = find_wire(query->path);
    bool fired = wire && wire->fired;

    if (!wire)
        wire = add_wire(query->path);
    if (lookout.wire_fd < 0)
        lookout.wire_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    wire->watch = inotify_add_watch(lookout.wire_fd, handle,
                                    IN_ACCESS | IN_MODIFY | IN_ONESHOT);
    wire->fired = false;
    wire->writer = (pid_t)query->pid;
    return fired;
}

static bool is_link_to(const char *handle, const char *path)
{
    char target[PATH_MAX] = "";

    return readlink(handle, target, sizeof(target) - 1) > 0 &&
           text_equal(text_scrub(target), path);
}

static Pb__FileAnswer *look_up(const Pb__FileQuery *query, struct arena *arena)
{
    Pb__FileAnswer *answer = codec_new(arena, &pb__file_answer__descriptor);
    char handle[64];

    if (!query->has_pid) {
        errno = 0;
        answer->status = notify_status(query->path, AT_SYMLINK_NOFOLLOW, arena);
        answer->missing = errno == ENOENT;
        return answer;
    }
    /* This reaches a file in a container, and one that has no name left. */
    snprintf(handle, sizeof(handle), "/proc/%u/fd/%u", query->pid,
             query->descriptor);
    answer->status = notify_status(handle, 0, arena);
    answer->touched = answer->status && rearm(query, handle);
    /* The descriptor may have been used again for another file. */
    if (!is_link_to(handle, query->path))
        *answer = (Pb__FileAnswer)PB__FILE_ANSWER__INIT;
    return answer;
}

Pb__FilesReply *lookout_answer(const Pb__FilesRequest *request,
                               struct arena *arena)
{
    Pb__FilesReply *reply = codec_new(arena, &pb__files_reply__descriptor);

    if (!lookout.notify)
        start(request);
    for (size_t i = 0; i < request->n_watch; i++)
        notify_watch(lookout.notify, request->watch[i], 0);
    read_wires();
    for (size_t i = 0; i < request->n_queries; i++)
        ARENA_APPEND(arena, reply->answers, reply->n_answers,
                     look_up(request->queries[i], arena));
    /* Last, so that an event explains each file that was found missing. */
    notify_read(lookout.notify);
    if (request->thorough)
        notify_catch_up(lookout.notify);
    notify_take(lookout.notify, reply, arena);
    return reply;
}
