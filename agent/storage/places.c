#include "agent/storage/places.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/storage/filecall.h"
#include "agent/unwind/maps.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* path may be NULL. */
static void add(struct stall *stall, int dir, const char *path)
{
    struct place place = {.path = path};

    if (!path || !filecall_is_stored(path))
        return;
    place.mount = mounts_find(dir, path, stall->arena);
    ARENA_APPEND(stall->arena, stall->places, stall->place_count, place);
}

/* What fd is open on, or the working directory for AT_FDCWD. */
static const char *target_of(int dir, int fd, struct arena *arena)
{
    char link[32] = "cwd";
    char target[PATH_MAX];
    ssize_t length;

    if (fd != AT_FDCWD)
        snprintf(link, sizeof(link), "fd/%d", fd);
    length = readlinkat(dir, link, target, sizeof(target) - 1);
    if (length < 0)
        return NULL;
    target[length] = '\0';
    maps_cut_deleted(target);
    return arena_strdup(arena, target);
}

static const char *make_absolute(const char *base, const char *path,
                                 struct arena *arena)
{
    if (path[0] == '/')
        return path;
    while (text_starts_with(path, "./"))
        path += strlen("./");
    if (!base || !path[0])
        return base;
    return arena_printf(arena, "%s/%s", text_equal(base, "/") ? "" : base,
                        path);
}

/* Adds the path at address, or without one the mapped files. */
static void ask(struct stall *stall, int dir, struct worker *worker,
                const char *base, uint64_t address)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__LocateRequest body = PB__LOCATE_REQUEST__INIT;
    const Pb__WorkerReply *reply;
    struct error err;

    body.has_address = address != 0;
    body.address = address;
    request.task = PB__TASK__LOCATE;
    request.pid = (uint32_t)stall->pid;
    request.locate = &body;
    reply = worker_ask(worker, &request, PROBE_WAIT_MS, stall->arena, &err);
    if (!reply) {
        /* On a busy node, the worker may just have been slow to start. */
        stall->located = errno != ETIMEDOUT;
        log_debug("finding the file of thread %d: %s", stall->tid, err.text);
        return;
    }
    for (size_t i = 0; i < reply->locate->n_paths; i++) {
        const ProtobufCBinaryData *bytes = &reply->locate->paths[i];
        const char *path =
            arena_printf(stall->arena, "%.*s", (int)bytes->len,
                         bytes->len ? (const char *)bytes->data : "");

        add(stall, dir, make_absolute(base, path, stall->arena));
    }
}

void places_find(struct stall *stall, int dir, struct worker *worker)
{
    const struct filecall *file = filecall_of(&stall->call);
    const uint64_t *arguments = stall->call.arguments;
    bool has_fd = file && file->fd != FILECALL_NONE;
    bool has_path =
        file && file->path != FILECALL_NONE && arguments[file->path];
    const char *base = target_of(
        dir, has_fd ? (int)arguments[file->fd] : AT_FDCWD, stall->arena);

    stall->located = true;
    stall->guessed = !has_fd && !has_path;
    if (has_path) {
        ask(stall, dir, worker, base, arguments[file->path]);
        return;
    }
    if (stall->call.number >= 0)
        add(stall, dir, base);
    if (!file)
        ask(stall, dir, worker, NULL, 0);
    /* Asking again would add the same places again. */
    stall->located |= stall->place_count > 0;
}
