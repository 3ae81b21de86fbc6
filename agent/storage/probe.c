#include "agent/storage/probe.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "agent/worker/worker.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/procfs.h"

enum {
    MAX_LINKS = 8,
    /* An answer that nobody came for in this time is out of date. */
    ABANDONED_MS = 10000,
};

/* A probe under way. */
struct slot {
    struct worker *worker; /* NULL if the slot is free */
    uid_t uid;
    uint64_t device;
    int64_t began_ms;
    int64_t wanted_ms; /* when it was last asked about */
    bool taken;        /* by a thread, which alone may use worker and path */
    char *path;        /* NULL until the request is sent */
};

static struct slot slots[PROBE_MAX_PER_NODE];
static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;

static void empty(struct slot *slot)
{
    worker_destroy(slot->worker);
    free(slot->path);
    *slot = (struct slot){0};
}

void probe_sweep(void)
{
    pthread_mutex_lock(&slots_lock);
    for (struct slot *slot = slots; slot < slots + COUNT_OF(slots); slot++) {
        if (slot->worker && !slot->taken &&
            clock_now_ms() - slot->wanted_ms > ABANDONED_MS &&
            worker_wait(slot->worker, 0))
            empty(slot);
    }
    pthread_mutex_unlock(&slots_lock);
}

static struct slot *find_or_add(const struct probe_view *view, uint64_t device)
{
    struct slot *vacant = NULL;
    size_t own = 0;

    for (struct slot *slot = slots; slot < slots + COUNT_OF(slots); slot++) {
        if (!slot->worker)
            vacant = slot;
        else if (slot->uid == view->uid && slot->device == device)
            return slot;
        else
            own += slot->uid == view->uid;
    }
    if (!vacant || own >= PROBE_MAX_PER_USER)
        return NULL;
    *vacant =
        (struct slot){.worker = worker_create(view->worker_program, view->uid),
                      .uid = view->uid,
                      .device = device,
                      .began_ms = clock_now_ms()};
    return vacant;
}

/* Sets the outcome that holds unless the slot yields an answer. Returns NULL if
 * there is no slot, or another thread has it. */
static struct slot *take(const struct probe_view *view, struct probe *probe)
{
    struct slot *slot;
    bool got;

    pthread_mutex_lock(&slots_lock);
    slot = find_or_add(view, probe->mount.device);
    got = slot && !slot->taken;
    if (slot) {
        slot->taken = true;
        slot->wanted_ms = clock_now_ms();
        probe->silent_ms = slot->wanted_ms - slot->began_ms;
        probe->outcome =
            probe->silent_ms >= PROBE_BLOCKS_MS ? PROBE_BLOCKS : PROBE_PENDING;
    }
    pthread_mutex_unlock(&slots_lock);
    return got ? slot : NULL;
}

static void give_back(struct slot *slot, bool done)
{
    pthread_mutex_lock(&slots_lock);
    slot->taken = false;
    if (done)
        empty(slot);
    pthread_mutex_unlock(&slots_lock);
}

static int send_request(struct slot *slot, const struct probe_view *view,
                        const struct probe *probe, struct arena *arena,
                        struct error *err)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__ProbeRequest body = PB__PROBE_REQUEST__INIT;

    slot->path = xstrdup(probe->path);
    body.path.data = (uint8_t *)slot->path;
    body.path.len = strlen(slot->path);
    body.source = probe->mount.source;
    request.task = PB__TASK__PROBE;
    request.pid = (uint32_t)view->pid;
    request.probe = &body;
    return worker_post(slot->worker, &request, arena, err);
}

/* Returns whether probe->path is to be probed anew. */
static bool take_reply(const Pb__ProbeReply *reply, bool same_path,
                       struct probe *probe, struct arena *arena)
{
    if (reply->has_redirect) {
        if (same_path)
            probe->path = arena_printf(arena, "%.*s", (int)reply->redirect.len,
                                       (const char *)reply->redirect.data);
        probe->outcome = PROBE_UNKNOWN;
        return true;
    }
    probe->outcome = PROBE_ANSWERS;
    probe->shortage = reply->shortage;
    probe->special = same_path && reply->special;
    return false;
}

static bool probe_once(const struct probe_view *view, struct probe *probe,
                       int64_t deadline_ms, struct arena *arena)
{
    struct slot *slot = take(view, probe);
    const Pb__WorkerReply *reply = NULL;
    bool again = false;
    struct error err;
    int wait_ms;

    if (!slot)
        return false;
    wait_ms = slot->path ? 0 : (int)MAX(deadline_ms - clock_now_ms(), 0);
    if (slot->path || send_request(slot, view, probe, arena, &err) == 0) {
        if (!worker_wait(slot->worker, wait_ms)) {
            give_back(slot, false);
            return false;
        }
        reply = worker_collect(slot->worker, PB__TASK__PROBE, arena, &err);
    }
    if (reply) {
        again = take_reply(reply->probe, text_equal(slot->path, probe->path),
                           probe, arena);
    } else {
        log_debug("probing storage for process %d: %s", view->pid, err.text);
        probe->outcome = PROBE_UNKNOWN;
    }
    give_back(slot, true);
    return again;
}

struct probe probe_storage(const struct probe_view *view, const char *path,
                           struct arena *arena)
{
    int64_t deadline_ms = clock_now_ms() + PROBE_WAIT_MS;
    struct probe probe = {.path = arena_strdup(arena, path)};

    probe_sweep();
    for (int links = 0; links < MAX_LINKS; links++) {
        probe.mount = mounts_find(view->dir, probe.path, arena);
        if (!probe.mount.point || !probe_once(view, &probe, deadline_ms, arena))
            break;
    }
    return probe;
}

uint64_t probe_size_limit(int dir)
{
    static const char key[] = "\nMax file size";
    char text[4096];
    const char *line;
    char *end;
    uint64_t bytes;

    if (procfs_read(dir, 0, "limits", text, sizeof(text)) < 0)
        return UINT64_MAX;
    line = strstr(text, key);
    if (!line)
        return UINT64_MAX;
    line += strlen(key);
    bytes = strtoull(line, &end, 10);
    return end == line ? UINT64_MAX : bytes;
}
