#include "probe/last_words/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe/last_words/capture.h"
#include "probe/memfile.h"

#define SECOND_NS INT64_C(1000000000)
#define NAP_NS 2000000
/* The longest wait for an agent, or for another thread. */
#define WAIT_NS (2 * SECOND_NS)
/* An agent that has not come by then is not coming. */
#define AGENT_DUE_NS (10 * SECOND_NS)
/* A handler that ends the process does so within this time. */
#define HANDLER_NS (5 * SECOND_NS)
/* After so many faults, one is recorded in each such pause. */
#define FIRST_FAULTS 4
#define ROUTINE_PAUSE_NS (10 * SECOND_NS)

static struct words *words;
static pid_t owner;
/* The program may close it and reuse the number, so it is never written to. */
static int descriptor;
static ino_t inode;
static _Atomic int64_t awaited_until_ns;
static _Atomic pid_t writer;
static _Atomic pid_t dying;
static _Atomic int64_t next_fault_ns;
static atomic_uint fault_count;

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

/* Returns false at once if the time is up. */
static bool nap(int64_t until_ns)
{
    if (now_ns() >= until_ns)
        return false;
    syscall(SYS_nanosleep, &(struct timespec){0, NAP_NS}, NULL);
    return true;
}

bool record_open(void)
{
    const char *watched = getenv(WORDS_WATCHED);
    void *memory = MAP_FAILED;
    struct stat status;

    if (words)
        return false;
    descriptor = memfile_create(WORDS_NAME, sizeof(*words),
                                F_SEAL_SHRINK | F_SEAL_SEAL, WORDS_DESCRIPTOR);
    if (descriptor < 0)
        return false;
    if (fstat(descriptor, &status) == 0)
        memory = mmap(NULL, sizeof(*words), PROT_READ | PROT_WRITE, MAP_SHARED,
                      descriptor, 0);
    if (memory == MAP_FAILED) {
        close(descriptor);
        return false;
    }
    madvise(memory, sizeof(*words), MADV_DONTDUMP);
    inode = status.st_ino;
    if (watched && strcmp(watched, "1") == 0)
        awaited_until_ns = now_ns() + AGENT_DUE_NS;
    words = memory;
    words->version = WORDS_VERSION;
    words->magic = WORDS_MAGIC;
    owner = getpid();
    return true;
}

static bool is_owner(void)
{
    return owner && owner == getpid();
}

static bool lacks_agent(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    struct stat status;

    return fstat(descriptor, &status) == 0 && status.st_ino == inode &&
           fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

/* The memfd goes with the process, unless an agent has opened it. */
static void await_agent(void)
{
    int64_t until_ns = now_ns() + WAIT_NS;

    if (now_ns() >= awaited_until_ns)
        return;
    while (lacks_agent() && nap(until_ns))
        ;
    awaited_until_ns = 0;
}

/* Running out of descriptors is a common way to crash. */
static void capture_maps_anyhow(void)
{
    struct stat status;

    if (capture_maps(words) == 0 || errno != EMFILE || !dying)
        return;
    await_agent();
    if (fstat(descriptor, &status) == 0 && status.st_ino == inode) {
        syscall(SYS_close, descriptor);
        capture_maps(words);
    }
}

struct event {
    enum words_kind kind;
    bool handled;
    pid_t tid;
    int code;
    const siginfo_t *info;     /* or NULL */
    const ucontext_t *context; /* or NULL, for the writer's own */
};

/* An exit may yet crash, and an abort that was followed by MPI_Finalize has
 * been refused. */
static bool is_news(const struct event *event)
{
    const struct words_moment *last = &words->last;

    return !last->at_ns ||
           (last->kind == WORDS_EXIT && event->kind != WORDS_EXIT) ||
           (words->finalized && last->kind == WORDS_ABORT);
}

/* Such an end must cost nothing. A fault's handler may finalize too. */
static bool is_healthy(const struct event *event)
{
    return event->kind == WORDS_EXIT && words->finalized && !fault_count;
}

static void write_event(const struct event *event, int64_t at_ns)
{
    static ucontext_t here;
    struct words_moment *moment =
        event->handled ? &words->handled : &words->last;

    moment->at_ns = 0;
    atomic_signal_fence(memory_order_seq_cst);
    moment->kind = (int32_t)event->kind;
    moment->tid = event->tid;
    moment->code = event->code;
    moment->signal = event->info ? event->info->si_signo : 0;
    moment->sender = event->info && event->code <= 0 ? event->info->si_pid : 0;
    moment->stack_bytes = 0;
    if (!is_healthy(event)) {
        if (!event->context)
            getcontext(&here);
        capture_thread(event->context ? event->context : &here, moment);
        capture_maps_anyhow();
    }
    atomic_signal_fence(memory_order_seq_cst);
    moment->at_ns = at_ns;
}

/* With signals blocked, no handler can jump out while the lock is held. */
static void record(const struct event *event)
{
    const uint64_t all = UINT64_MAX;
    int64_t at_ns = now_ns();
    uint64_t mask;
    pid_t none;

    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));
    do
        none = 0;
    while (!atomic_compare_exchange_strong(&writer, &none, event->tid) &&
           nap(at_ns + WAIT_NS));
    if (writer == event->tid) {
        if (is_news(event))
            write_event(event, at_ns);
        writer = 0;
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    if (!is_healthy(event))
        await_agent();
}

static struct event event_of(enum words_kind kind, int code)
{
    return (struct event){
        .kind = kind, .tid = (pid_t)syscall(SYS_gettid), .code = code};
}

static struct event signal_event(const siginfo_t *info,
                                 const ucontext_t *context)
{
    struct event event = event_of(WORDS_SIGNAL, info->si_code);

    event.info = info;
    event.context = context;
    return event;
}

void record_finalized(void)
{
    if (is_owner())
        words->finalized = 1;
}

void record_told(int signal)
{
    if (!is_owner())
        return;
    words->told_signal = signal;
    words->told_ns = now_ns();
}

bool record_faults_are_routine(void)
{
    return fault_count >= FIRST_FAULTS;
}

/* A handler that raises a signal may meet a handler in its turn. */
static bool is_echo(const struct event *event)
{
    return event->code <= 0 && event->tid == words->handled.tid &&
           fault_count < FIRST_FAULTS &&
           now_ns() - words->handled.at_ns < HANDLER_NS;
}

void record_handled(const siginfo_t *info, const ucontext_t *context,
                    bool deferred)
{
    int cause = errno;
    struct event event;

    if (!words || (!words->undelivered && now_ns() < next_fault_ns) ||
        !is_owner())
        return;
    event = signal_event(info, context);
    event.handled = true;
    if (words->undelivered == event.tid) {
        words->undelivered = 0;
    } else if (!is_echo(&event) && now_ns() >= next_fault_ns) {
        words->handled_count = ++fault_count;
        if (record_faults_are_routine())
            next_fault_ns = now_ns() + ROUTINE_PAUSE_NS;
        record(&event);
        if (deferred)
            words->undelivered = event.tid;
    }
    errno = cause;
}

/* Another thread's signal would have ended the process by now. */
static void yield_to_the_dying(pid_t tid)
{
    int64_t until_ns = now_ns() + 2 * WAIT_NS;

    while (dying && dying != tid && nap(until_ns))
        ;
}

void record_fatal(const siginfo_t *info, const ucontext_t *context)
{
    int cause = errno;
    struct event event = signal_event(info, context);
    pid_t none = 0;

    if (!is_owner())
        return;
    atomic_compare_exchange_strong(&dying, &none, event.tid);
    yield_to_the_dying(event.tid);
    record(&event);
    errno = cause;
}

void record_end(enum words_kind kind, int code)
{
    int cause = errno;
    struct event event;

    if (!is_owner())
        return;
    event = event_of(kind, code);
    yield_to_the_dying(event.tid);
    record(&event);
    errno = cause;
}
