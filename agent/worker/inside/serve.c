/* The worker's side: answers requests until the agent closes the socket. */
#include "agent/worker/worker.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "agent/files/lookout.h"
#include "agent/proc/footprint.h"
#include "agent/python/pyspy.h"
#include "agent/storage/knock.h"
#include "agent/storage/locate.h"
#include "agent/unwind/frames.h"
#include "agent/worker/inside/inspect.h"
#include "agent/worker/inside/mark.h"
#include "agent/worker/inside/memo.h"
#include "agent/worker/inside/remains.h"
#include "agent/worker/packet.h"
#include "agent/worker/reply.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/wire/codec.h"

enum {
    /* A library may have been replaced by another at the same address. */
    DUMP_MAPS_AGE_MS = 1000,
    SNAPSHOT_BYTES = 4096,
    IDLE_MS = 20,
};

static struct registers registers_of(const Pb__UnwindRequest *request)
{
    struct registers registers = {.pc = request->pc};

    for (unsigned i = 0; i < ARCH_MAX_REGISTERS && i < request->n_registers;
         i++) {
        if (request->known >> i & 1)
            registers_set(&registers, i, request->registers[i]);
    }
    return registers;
}

static struct walk walk_afresh_if_need_be(struct cursor cursor,
                                          struct arena *arena)
{
    struct walk walk = walk_stack(cursor, arena);

    if (walk.puzzled && process_doubt(cursor.process)) {
        walk = walk_stack(cursor, arena);
        if (walk.puzzled)
            cursor.process->futile_ms = clock_now_ms();
    }
    return walk;
}

static Pb__UnwindReply *unwind(struct process *process,
                               const Pb__UnwindRequest *request,
                               struct arena *arena, struct error *err)
{
    struct memory memory;
    struct cursor cursor = {process, &memory, registers_of(request),
                            !request->call};
    ProtobufCBinaryData stack = request->stack;
    Pb__UnwindReply *reply;
    struct walk walk;

    if (!registers_has(&cursor.registers, arch.sp)) {
        error_set(err, "the stack pointer is unknown");
        return NULL;
    }
    if (request->lines && clock_now_ms() - process->read_ms > DUMP_MAPS_AGE_MS)
        process_refresh(process, NULL);
    memory_init(&memory, &process->maps, process->memory);
    /* The thread may wake at any time, so read its stack at once, and once. */
    if (stack.len == 0) {
        stack.data = arena_alloc(arena, SNAPSHOT_BYTES, 1);
        stack.len = memory_read(&memory, cursor_sp(&cursor), stack.data,
                                SNAPSHOT_BYTES);
    }
    memory_set_copy(&memory, cursor_sp(&cursor), stack.data, stack.len);
    walk = walk_afresh_if_need_be(cursor, arena);
    walk.call = request->call;
    reply = frames_describe(process, &memory, &walk, request->lines, arena);
    reply->has_stack = request->stack.len == 0;
    reply->stack = stack;
    /* Templates' names could otherwise outgrow a packet. */
    for (size_t i = 0; i < reply->n_frames; i++)
        reply_cut(reply->frames[i]->frame->function, REPLY_MAX_NAME_BYTES);
    return reply;
}

static Pb__RegionsReply *list_regions(const struct maps *maps,
                                      struct arena *arena)
{
    Pb__RegionsReply *reply = codec_new(arena, &pb__regions_reply__descriptor);

    reply->bounds = arena_alloc(arena, 2 * maps->data_count, sizeof(uint64_t));
    for (size_t i = 0; i < maps->data_count; i++) {
        reply->bounds[reply->n_bounds++] = maps->data[i].range.start;
        reply->bounds[reply->n_bounds++] = maps->data[i].range.end;
    }
    return reply;
}

static Pb__MarkReply *mark(struct process *process, struct arena *arena)
{
    Pb__MarkReply *reply = codec_new(arena, &pb__mark_reply__descriptor);

    reply->has_mark = mark_stack(process, &reply->mark);
    if (!reply->has_mark && process_doubt(process)) {
        reply->has_mark = mark_stack(process, &reply->mark);
        if (!reply->has_mark)
            process->futile_ms = clock_now_ms();
    }
    return reply;
}

static int perform(const Pb__WorkerRequest *request, struct process *process,
                   Pb__WorkerReply *reply, struct arena *arena,
                   struct error *err)
{
    bool cached = process->maps.arena && (request->task == PB__TASK__UNWIND ||
                                          request->task == PB__TASK__MARK);

    if (request->task == PB__TASK__FILES && request->files) {
        reply->files = lookout_answer(request->files, arena);
        return 0;
    }
    if (request->task == PB__TASK__PYTHON && request->python) {
        reply->python = pyspy_dump(request->python, arena, err);
        return reply->python ? 0 : -1;
    }
    if (request->task == PB__TASK__MEMO && request->memo)
        return memo_write(request->memo, arena, err);
    if (request->task == PB__TASK__PROBE && request->probe) {
        reply->probe = knock(process->proc, request->probe, arena, err);
        return reply->probe ? 0 : -1;
    }
    if (request->task == PB__TASK__LOCATE && request->locate) {
        reply->locate =
            locate((struct packet_fds){process->proc, process->memory},
                   request->locate, arena);
        return 0;
    }
    if (request->task == PB__TASK__UNWIND_DEAD)
        process = remains_get(request, process->proc);
    else if (!cached && process_refresh(process, err) < 0)
        return -1;
    switch (request->task) {
    case PB__TASK__INSPECT:
        reply->inspect = inspect_process(process, arena);
        return 0;
    case PB__TASK__REGIONS:
        reply->regions = list_regions(&process->maps, arena);
        return 0;
    case PB__TASK__MARK:
        if (process->memory < 0)
            return error_set(err, "its memory cannot be read");
        reply->mark = mark(process, arena);
        return 0;
    default:
        if (!request->unwind)
            return error_set(err, "the request holds no registers");
        reply->unwind = unwind(process, request->unwind, arena, err);
        return reply->unwind ? 0 : -1;
    }
}

static int answer(const Pb__WorkerRequest *request, struct packet_fds fds,
                  struct arena *arena)
{
    struct process *process = process_get(request->pid, request->identity);
    Pb__WorkerReply reply = PB__WORKER_REPLY__INIT;
    struct error err;

    process->proc = fds.proc;
    process->memory = fds.memory;
    if (perform(request, process, &reply, arena, &err) < 0)
        reply.error = err.text;
    return packet_send(PACKET_WORKER_FD, &reply.base,
                       (struct packet_fds){-1, -1}, PACKET_NO_DEADLINE, arena);
}

/* Returns 0, or the errno that ends the service. */
static int serve_one(void)
{
    struct arena *arena = arena_create();
    struct packet_fds fds;
    const Pb__WorkerRequest *request =
        packet_receive(PACKET_WORKER_FD, &pb__worker_request__descriptor, &fds,
                       PACKET_NO_DEADLINE, arena);
    int cause = !request || answer(request, fds, arena) < 0 ? errno : 0;

    packet_fds_close(&fds);
    arena_destroy(arena);
    return cause;
}

static void trim_if_idle(void)
{
    struct pollfd request = {.fd = PACKET_WORKER_FD, .events = POLLIN};

    if (!footprint_is_due(clock_now_ms()) || poll(&request, 1, IDLE_MS) != 0)
        return;
    footprint_trim_files();
    footprint_trim();
}

int worker_main(void)
{
    int cause;

    /* The exec has undone this, and has named the process after a number. */
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    prctl(PR_SET_NAME, "jobpulse-worker", 0, 0, 0);
    while ((cause = serve_one()) == 0) {
        trim_if_idle();
        lookout_wait(PACKET_WORKER_FD);
    }
    lookout_stop();
    process_forget_all();
    if (cause == EPIPE)
        return EXIT_SUCCESS;
    log_error("a worker needs the socket that the agent gives it: %s",
              strerror(cause));
    return EXIT_FAILURE;
}
