#include "agent/death/life.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/alloc.h"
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
    layout_clear(&life->layout);
    forget(&life->handled);
    forget(&life->last);
    forget(&life->parting);
    free(life->directory);
    free(life);
}

void life_exec(struct life *life, const char *name, int64_t at_ns)
{
    snprintf(life->name, sizeof(life->name), "%s", name);
    layout_clear(&life->layout);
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

void life_map(struct life *life, const Pb__CodeMapping *mapping)
{
    layout_add(&life->layout, mapping);
    life->maps_mpi =
        life->maps_mpi || names_is_mpi_library((char *)mapping->path.data);
}

void life_keep(struct snapshot *kept, const struct snapshot *snapshot)
{
    uint8_t *stack = xcalloc(snapshot->sample.stack_bytes + 1, 1);

    if (snapshot->sample.stack_bytes > 0)
        memcpy(stack, snapshot->sample.stack, snapshot->sample.stack_bytes);
    forget(kept);
    *kept = *snapshot;
    kept->sample.stack = stack;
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
