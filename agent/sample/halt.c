/* Each stop is an errand: when its thread ends, the kernel detaches from a
 * thread that never came to a stop, which no request could do. */
#include "agent/sample/halt.h"

#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "agent/proc/errand.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

enum {
    STACK_BYTES = 16 << 10,
    GRACE_MS = 1000,
};

struct halt {
    pid_t tid;
    int timeout_ms;
    bool taken;
    struct sample sample;
    uint8_t stack[STACK_BYTES];
};

static bool await_stop(const struct halt *halt, int *status)
{
    const struct timespec pause = {.tv_nsec = 200000};
    int64_t deadline_ms = clock_now_ms() + halt->timeout_ms;
    pid_t changed;

    while ((changed = waitpid(halt->tid, status, __WALL | WNOHANG)) == 0 &&
           clock_now_ms() < deadline_ms)
        nanosleep(&pause, NULL);
    return changed == halt->tid && WIFSTOPPED(*status);
}

static void copy_stack(struct halt *halt)
{
    uintptr_t sp = halt->sample.registers.value[arch.sp];
    struct iovec to = {halt->stack, sizeof(halt->stack)};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    struct iovec from = {(void *)sp, sizeof(halt->stack)};
    ssize_t length = process_vm_readv(halt->tid, &to, 1, &from, 1, 0);

    halt->sample.stack = halt->stack;
    halt->sample.stack_bytes = length > 0 ? (size_t)length : 0;
}

static void stop_and_copy(void *task)
{
    struct halt *halt = task;
    long signal_number;
    int status;

    if (ptrace(PTRACE_SEIZE, halt->tid, 0L, 0L) < 0 ||
        ptrace(PTRACE_INTERRUPT, halt->tid, 0L, 0L) < 0 ||
        !await_stop(halt, &status))
        return;
    halt->taken =
        arch_registers_from_ptrace(halt->tid, &halt->sample.registers) == 0;
    if (halt->taken)
        copy_stack(halt);
    /* The stop may be for a signal, which the thread must still get. */
    signal_number = status >> 16 ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_DETACH, halt->tid, 0L, signal_number);
}

void halt_run(const struct sampling *sampling)
{
    for (size_t i = 0; i < sampling->thread_count; i++) {
        struct halt *halt = xcalloc(1, sizeof(*halt));

        halt->tid = sampling->tids[i];
        halt->timeout_ms = sampling->timeout_ms;
        if (errand_run(stop_and_copy, free, halt,
                       sampling->timeout_ms + GRACE_MS) < 0)
            continue;
        if (halt->taken)
            sampling->on_sample(sampling->owner, i, &halt->sample);
        free(halt);
    }
}
