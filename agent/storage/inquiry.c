#include "agent/storage/inquiry.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/arch/arch.h"
#include "agent/storage/filecall.h"
#include "agent/storage/places.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

enum {
    MAX_KERNEL_FRAMES = 32,
    /* Less between two looks is a keep-alive. */
    HOLDER_WORK_BYTES = 512,
};

static char *clean(struct inquiry *inquiry, const char *text)
{
    return text_scrub(arena_strdup(inquiry->arena, text));
}

static void follow_probe(struct stall *stall, struct place *place,
                         const struct probe *probe, int dir)
{
    place->examined = probe->outcome == PROBE_ANSWERS;
    place->special = probe->special;
    if (text_equal(place->path, probe->path))
        return;
    place->path = arena_strdup(stall->arena, probe->path);
    place->mount = mounts_find(dir, place->path, stall->arena);
}

/* Each path is probed until it has answered once, for it may be a link or a
 * FIFO. From then on, one probe speaks for a file system. */
static struct probe probe_place(struct inquiry *inquiry, struct stall *stall,
                                struct place *place, int dir)
{
    const struct scene *scene = inquiry->scene;
    struct probe_view view = {scene->setup->worker_program,
                              scene->sighting->job.uid, stall->pid, dir};
    const struct probe *known = NULL;
    struct probe probe = {.outcome = PROBE_UNKNOWN};

    for (size_t i = 0; i < inquiry->probe_count; i++) {
        if (inquiry->probes[i].mount.device == place->mount.device)
            known = &inquiry->probes[i];
    }
    if (known && (place->examined || known->outcome != PROBE_ANSWERS))
        return *known;
    if (clock_now_ms() >= inquiry->deadline_ms)
        return known ? *known : probe;
    probe = probe_storage(&view, place->path, inquiry->arena);
    follow_probe(stall, place, &probe, dir);
    ARENA_APPEND(inquiry->arena, inquiry->probes, inquiry->probe_count, probe);
    return probe;
}

static void set_place(struct inquiry *inquiry, const struct stall *stall,
                      const struct place *place, Pb__Stall *result)
{
    /* For a call, a guess is no more than some path on the right mount. */
    if (!stall->guessed || stall->call.number < 0)
        result->file = clean(inquiry, place->path);
    result->mount = clean(inquiry, place->mount.point);
    result->file_system = clean(inquiry, place->mount.type);
    result->source = clean(inquiry, place->mount.source);
}

static void add_storage(struct inquiry *inquiry, struct stall *stall, int dir,
                        Pb__Stall *result)
{
    /* The first probe begins a look after the stall was first seen. */
    int64_t lead_ms = inquiry->scene->setup->config->agent.interval_ms;
    size_t answers = 0;

    for (size_t i = 0; i < stall->place_count; i++) {
        struct place *place = &stall->places[i];
        struct probe probe = probe_place(inquiry, stall, place, dir);

        answers += probe.outcome == PROBE_ANSWERS;
        if (!stall->guessed || probe.outcome == PROBE_BLOCKS) {
            set_place(inquiry, stall, place, result);
            result->shortage = probe.shortage;
        }
        if (probe.outcome == PROBE_BLOCKS) {
            result->storage = PB__STORAGE__BLOCKS;
            result->has_stalled_ms = true;
            result->stalled_ms =
                MIN(result->blocked_ms, (uint64_t)(probe.silent_ms + lead_ms));
            return;
        }
    }
    if (answers > 0 && answers == stall->place_count)
        result->storage = PB__STORAGE__ANSWERS;
}

/* Ranks that take turns to write under a lock are not stalled. */
static void follow_holder(struct stall *stall, pid_t holder, int64_t now_ms)
{
    int dir = holder ? procfs_open(holder) : -1;
    struct proc_io io = {0};
    uint64_t bytes;

    if (dir >= 0) {
        procfs_io(dir, 0, &io);
        close(dir);
    }
    bytes = io.read_bytes + io.written_bytes;
    if (!stall->holder_idle_since_ms)
        stall->holder_idle_since_ms = stall->since_ms;
    else if (holder != stall->holder ||
             bytes - stall->holder_bytes >= HOLDER_WORK_BYTES)
        stall->holder_idle_since_ms = now_ms;
    stall->holder = holder;
    stall->holder_bytes = bytes;
}

static void add_lock(struct inquiry *inquiry, struct stall *stall, int dir,
                     Pb__Stall *result)
{
    struct lock_wait wait = {filecall_lock(&stall->call), stall->pid,
                             stall->places->mount.device, 0,
                             stall->places->path};
    int64_t now_ms = clock_now_ms();
    char name[32];
    char info[256];

    if (!wait.kind)
        return;
    snprintf(name, sizeof(name), "fdinfo/%d", (int)stall->call.arguments[0]);
    if (procfs_read(dir, 0, name, info, sizeof(info)) == 0)
        wait.inode = procfs_field(info, "ino:", 10);
    if (!inquiry->locks)
        inquiry->locks = locks_read(inquiry->arena);
    result->lock = locks_holder(inquiry->locks, &wait, inquiry->scene->roster);
    follow_holder(stall, (pid_t)result->lock->holder_pid, now_ms);
    /* Waiting for a lock may be all that a helper is there for. */
    if (result->has_stalled_ms || stall->in_background ||
        stall->holder_idle_since_ms == now_ms)
        return;
    result->has_stalled_ms = true;
    result->stalled_ms = (uint64_t)(now_ms - stall->holder_idle_since_ms);
}

/* Each line of the stack is "[<0>] function+0x1a/0x40". */
void inquiry_add_kernel(int dir, pid_t tid, Pb__Stall *result,
                        struct arena *arena)
{
    char text[4096];
    char *rest = text;

    if (procfs_read(dir, tid, "wchan", text, sizeof(text)) == 0 && text[0] &&
        !text_equal(text, "0"))
        result->wchan = text_scrub(arena_strdup(arena, text));
    if (procfs_read(dir, tid, "stack", text, sizeof(text)) < 0)
        return;
    for (char *line; (line = strsep(&rest, "\n")) && strsep(&line, " ") &&
                     line && result->n_kernel_stack < MAX_KERNEL_FRAMES;)
        ARENA_APPEND(arena, result->kernel_stack, result->n_kernel_stack,
                     text_scrub(arena_strdup(arena, strsep(&line, "+"))));
}

static bool is_child(const struct roster *roster, const struct stall *stall)
{
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->ranks[i]->process.pid == stall->pid)
            return false;
    }
    return true;
}

static bool is_on_storage(const struct stall *stall, const Pb__Stall *result)
{
    /* Drivers, such as a GPU's, sleep in state D too. */
    if (stall->call.number >= 0 && !filecall_of(&stall->call))
        return result->storage == PB__STORAGE__BLOCKS;
    return !stall->located || stall->guessed ||
           (stall->place_count > 0 && !stall->places->special);
}

Pb__Stall *inquire(struct inquiry *inquiry, struct stall *stall)
{
    Pb__Stall *result = codec_new(inquiry->arena, &pb__stall__descriptor);
    const char *call = arch_syscall_name(stall->call.number);
    struct subject process;

    if (subject_open(&process, stall->pid, stall->start_ticks) < 0)
        return NULL;
    result->ranks = arena_printf(inquiry->arena, "%u", stall->rank);
    result->blocked_ms = (uint64_t)(clock_now_ms() - stall->since_ms);
    if (stall->call.number >= 0)
        result->call = call ? (char *)call
                            : arena_printf(inquiry->arena, "system call %ld",
                                           stall->call.number);
    if (is_child(inquiry->scene->roster, stall))
        result->child = clean(inquiry, process.stat.name);
    if (!stall->located && clock_now_ms() < inquiry->deadline_ms)
        places_find(stall, process.dir, inquiry->worker);
    add_storage(inquiry, stall, process.dir, result);
    if (stall->place_count > 0)
        add_lock(inquiry, stall, process.dir, result);
    if (inquiry->in_full)
        inquiry_add_kernel(process.dir, stall->tid, result, inquiry->arena);
    subject_close(&process);
    return is_on_storage(stall, result) ? result : NULL;
}
