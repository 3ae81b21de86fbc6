#include "agent/death/life.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/stack/names.h"

/* The longest from one thread's exit_group to another's SIGKILL. */
#define TAKEN_ALONG_NS INT64_C(1000000000)

int64_t life_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

struct life *life_create(pid_t pid, pid_t parent, int64_t born_ns)
{
    struct life *life = xcalloc(1, sizeof(*life));

    life->pid = life->global_pid = pid;
    life->parent = parent;
    life->born_ns = born_ns;
    life->pidfd = life->words = -1;
    life->status = LIFE_NO_STATUS;
    return life;
}

static void forget(struct snapshot *snapshot)
{
    free((void *)snapshot->sample.stack);
    *snapshot = (struct snapshot){0};
}

void life_destroy(struct life *life)
{
    if (!life)
        return;
    if (life->pidfd >= 0)
        close(life->pidfd);
    if (life->words >= 0)
        close(life->words);
    arena_destroy(life->arena);
    forget(&life->handled);
    forget(&life->last);
    forget(&life->parting);
    free(life->directory);
    free(life);
}

void life_exec(struct life *life, const char *name, int64_t at_ns)
{
    snprintf(life->name, sizeof(life->name), "%s", name);
    arena_destroy(life->arena);
    life->arena = NULL;
    life->mappings = NULL;
    life->mapping_count = 0;
    life->maps_mpi = false;
    life->handled_count = 0;
    if (life->words >= 0)
        close(life->words);
    life->words = -1;
    forget(&life->handled);
    forget(&life->last);
    forget(&life->parting);
    life->doomed_ns = 0;
    /* Another source may have told of later events already. */
    if (life->first_thread_born_ns < at_ns)
        life->first_thread = 0;
    /* An exec by another thread ends the main one. */
    if (life->exited_ns < at_ns) {
        life->exited_ns = 0;
        life->status = LIFE_NO_STATUS;
    }
}

/* A library that is loaded again and again tends to return to its place. */
static Pb__CodeMapping *take_out_alike(struct life *life,
                                       const Pb__CodeMapping *mapping)
{
    for (size_t i = 0; i < life->mapping_count; i++) {
        Pb__CodeMapping *old = life->mappings[i];

        if (old->start != mapping->start || old->end != mapping->end ||
            old->inode != mapping->inode || old->offset != mapping->offset ||
            old->device != mapping->device)
            continue;
        memmove(life->mappings + i, life->mappings + i + 1,
                (--life->mapping_count - i) * sizeof(void *));
        return old;
    }
    return NULL;
}

void life_map(struct life *life, const Pb__CodeMapping *mapping)
{
    Pb__CodeMapping *copy = take_out_alike(life, mapping);

    if (life->mapping_count == LIFE_MAX_MAPPINGS)
        return;
    if (!life->arena)
        life->arena = arena_create();
    if (!copy) {
        copy = arena_copy(life->arena, mapping, sizeof(*mapping));
        copy->path.data =
            arena_copy(life->arena, mapping->path.data, mapping->path.len + 1);
        life->maps_mpi |= names_is_mpi_library((char *)copy->path.data);
        life->mappings = arena_grow(life->arena, life->mappings,
                                    life->mapping_count, sizeof(void *));
    }
    life->mappings[life->mapping_count++] = copy;
}

void life_keep(struct snapshot *kept, const struct snapshot *snapshot)
{
    uint8_t *stack = xcalloc(snapshot->sample.stack_bytes + 1, 1);

    forget(kept);
    *kept = *snapshot;
    kept->sample.stack =
        memcpy(stack, snapshot->sample.stack, snapshot->sample.stack_bytes);
}

bool life_is_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGILL || signal == SIGABRT || signal == SIGTRAP ||
           signal == SIGSYS || signal == SIGXFSZ;
}

void life_note_handled(struct life *life, const struct snapshot *snapshot)
{
    if (!life_is_fault(snapshot->signal)) {
        life->told_signal = snapshot->signal;
        life->told_ns = snapshot->at_ns;
        return;
    }
    /* A handler's call of abort() may meet a handler in its turn. */
    if (snapshot->signal == SIGABRT && life->handled_count == 1 &&
        life->handled.tid == snapshot->tid &&
        snapshot->at_ns - life->handled.at_ns < INT64_C(5000000000))
        return;
    life_keep(&life->handled, snapshot);
    life->handled_count++;
}

/* Each thread of an ending process takes SIGKILL, which says the least. */
static int worth_of(const struct life *life, const struct snapshot *snapshot)
{
    if (!snapshot->at_ns)
        return 0;
    if (snapshot->signal != SIGKILL)
        return 4;
    if (snapshot->tid == life->handled.tid)
        return 3;
    return snapshot->tid == life->pid ? 2 : 1;
}

void life_note_last(struct life *life, const struct snapshot *snapshot)
{
    if (snapshot->signal == SIGKILL && !life->doomed_ns)
        life->doomed_ns = snapshot->at_ns;
    if (worth_of(life, snapshot) > worth_of(life, &life->last))
        life_keep(&life->last, snapshot);
}

/* The C library ends single threads with code 0. */
void life_note_parting(struct life *life, const struct snapshot *snapshot)
{
    if (snapshot->code != 0 || life->parting.code == 0)
        life_keep(&life->parting, snapshot);
}

/* The record of the thread that did may be lost, since the others' ends fill
 * the ring. That leaves the record of one that had merely finished before. */
static bool parting_ended_all(const struct life *life, int status)
{
    const struct snapshot *parting = &life->parting;
    const struct snapshot *last = &life->last;

    if (!parting->at_ns || (status != LIFE_NO_STATUS &&
                            status != W_EXITCODE(parting->code & 0xff, 0)))
        return false;
    if (parting->tid == life->pid || parting->code != 0)
        return true;
    if (status == LIFE_NO_STATUS)
        return false;
    return parting->at_ns >= life->exited_ns ||
           (last->tid == life->pid && last->signal == SIGKILL &&
            last->at_ns - parting->at_ns < TAKEN_ALONG_NS);
}

void life_settle_parting(struct life *life, int status)
{
    struct snapshot parting = life->parting;

    if (!parting_ended_all(life, status))
        return;
    /* The threads that it took along may have overtaken it. */
    if (life->doomed_ns && life->doomed_ns < parting.at_ns)
        parting.at_ns = life->doomed_ns;
    life_note_last(life, &parting);
}

void life_start_thread(struct life *life, pid_t tid, int64_t at_ns)
{
    if (life->first_thread &&
        (!life->first_thread_ended_ns || at_ns < life->first_thread_ended_ns) &&
        at_ns >= life->first_thread_born_ns)
        return;
    life->first_thread = tid;
    life->first_thread_born_ns = at_ns;
    life->first_thread_ended_ns = 0;
    life->first_thread_status = LIFE_NO_STATUS;
}

static void note_end(int64_t *ended_ns, int *known, int64_t at_ns, int status)
{
    if (!*ended_ns || at_ns < *ended_ns)
        *ended_ns = at_ns;
    if (status != LIFE_NO_STATUS)
        *known = status;
}

void life_end_thread(struct life *life, pid_t tid, int status, int64_t at_ns)
{
    if (tid == life->pid)
        note_end(&life->exited_ns, &life->status, at_ns, status);
    else if (tid == life->first_thread)
        note_end(&life->first_thread_ended_ns, &life->first_thread_status,
                 at_ns, status);
}

bool life_is_program(const struct life *life)
{
    return life->maps_mpi && names_program_role(life->name) != PROGRAM_WRAPS;
}
