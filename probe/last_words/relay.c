#include "probe/last_words/relay.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/last_words/record.h"

/* The program's own handlers may come to run on it, so it is as large as a
 * thread's. Pages that are never touched cost nothing. */
#define SPARE_STACK_BYTES (8 << 20)
#define GUARD_BYTES (64 << 10)

/* Past this many handlers, further ones go without. */
#define RELAYS 32

typedef void (*handler_fn)(int, siginfo_t *, void *);

/* libc's own, which no other library stands in front of. */
int kernel_action(int number, const struct sigaction *action,
                  struct sigaction *old) __asm__("__sigaction");

struct route {
    handler_fn handler; /* NULL for the default action */
    int flags;          /* the program's */
    /* A handler without SA_ONSTACK cannot start on a stack that has overflowed.
     * A scout goes first, on the spare stack, and has the kernel deliver the
     * signal again as the program asked. */
    bool scouts;
    atomic_bool ready;
};

static struct route routes[RELAYS];
static atomic_uint route_count;
static atomic_bool started;

static handler_fn hear(const struct route *route, int number, siginfo_t *info,
                       ucontext_t *context);

/* A tail call, so that the trace which a handler prints has no frame of ours.
 */
#define DEFINE_RELAY(high, low)                                                \
    static void relay_##high##low(int number, siginfo_t *info, void *context)  \
    {                                                                          \
        hear(&routes[(high)*8 + (low)], number, info, context)(number, info,   \
                                                               context);       \
    }
#define LIST_RELAY(high, low) relay_##high##low,
/* clang-format off */
#define EIGHT(DO, n) \
    DO(n, 0) DO(n, 1) DO(n, 2) DO(n, 3) DO(n, 4) DO(n, 5) DO(n, 6) DO(n, 7)
#define EACH_RELAY(DO) EIGHT(DO, 0) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3)

EACH_RELAY(DEFINE_RELAY)
static const handler_fn relays[RELAYS] = {EACH_RELAY(LIST_RELAY)};
/* clang-format on */

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
           number == SIGILL || number == SIGABRT || number == SIGTRAP ||
           number == SIGSYS || number == SIGXFSZ;
}

static bool is_request(int number)
{
    return number == SIGTERM || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGXCPU;
}

/* NULL unless handler is a relay. */
static const struct route *route_of(handler_fn handler)
{
    for (size_t i = 0; i < RELAYS; i++) {
        if (relays[i] == handler)
            return &routes[i];
    }
    return NULL;
}

/* NULL if none is left. */
static handler_fn relay_for(const struct sigaction *action, bool scouts)
{
    unsigned fresh;

    for (size_t i = 0; i < RELAYS; i++) {
        if (routes[i].ready && routes[i].handler == action->sa_sigaction &&
            routes[i].flags == action->sa_flags && routes[i].scouts == scouts)
            return relays[i];
    }
    if (route_count >= RELAYS || (fresh = route_count++) >= RELAYS)
        return NULL;
    routes[fresh].handler = action->sa_sigaction;
    routes[fresh].flags = action->sa_flags;
    routes[fresh].scouts = scouts;
    routes[fresh].ready = true;
    return relays[fresh];
}

void relay_hide(struct sigaction *action)
{
    const struct route *route = route_of(action->sa_sigaction);

    if (!route)
        return;
    action->sa_sigaction = route->handler;
    /* siginterrupt() changes this one flag behind our back. */
    action->sa_flags =
        (route->flags & ~SA_RESTART) | (action->sa_flags & SA_RESTART);
}

/* Puts a relay into the program's action, if that is to have one. */
static void reroute(int number, struct sigaction *action, bool may_scout)
{
    bool fatal = action->sa_handler == SIG_DFL;
    bool scouts = may_scout && !fatal && number == SIGSEGV &&
                  !(action->sa_flags & SA_ONSTACK);
    handler_fn relay;

    if (action->sa_handler == SIG_IGN || (fatal && !is_fault(number)))
        return;
    relay = relay_for(action, scouts);
    if (!relay)
        return;
    action->sa_sigaction = relay;
    action->sa_flags |= SA_SIGINFO;
    if (fatal || scouts) {
        action->sa_flags &= ~(int)(SA_RESETHAND | SA_NODEFER | SA_ONSTACK);
        action->sa_flags |= number == SIGSEGV ? SA_ONSTACK : 0;
    }
}

static void install(int number, bool may_scout)
{
    struct sigaction expected;
    struct sigaction action;

    if (kernel_action(number, NULL, &action) < 0)
        return;
    for (expected = action;;) {
        struct sigaction found;

        relay_hide(&action);
        reroute(number, &action, may_scout);
        /* Setting SIG_IGN anew would discard a pending signal. */
        if ((action.sa_handler == expected.sa_handler &&
             (action.sa_flags == expected.sa_flags)) ||
            kernel_action(number, &action, &found) < 0 ||
            found.sa_handler == expected.sa_handler)
            return;
        /* Another thread has just set an action, which must prevail. */
        expected = action;
        action = found;
    }
}

void relay_insert(int number)
{
    int cause = errno;

    if (started && (is_fault(number) || is_request(number)))
        install(number, !record_faults_are_routine());
    errno = cause;
}

/* It arrives as the relay returns, with the same siginfo and registers. */
static void send_again(int number, siginfo_t *info, ucontext_t *context)
{
    long tid = syscall(SYS_gettid);

    if (context)
        sigdelset(&context->uc_sigmask, number);
    if (!info ||
        syscall(SYS_rt_tgsigqueueinfo, getpid(), tid, number, info) < 0)
        syscall(SYS_tgkill, getpid(), tid, number);
}

/* If not, another handler has called the relay, and would do so again each time
 * that the signal was sent anew. */
static bool is_current(const struct route *route, int number)
{
    struct sigaction action;
    const struct route *current = kernel_action(number, NULL, &action) == 0
                                      ? route_of(action.sa_sigaction)
                                      : NULL;

    return current && current->handler == route->handler;
}

static void do_nothing(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    (void)context;
}

/* Returns what is left to run. Such a caller may pass no info or context. */
static handler_fn hear(const struct route *route, int number, siginfo_t *info,
                       ucontext_t *context)
{
    static const struct sigaction by_default = {.sa_handler = SIG_DFL};
    handler_fn rest = route->handler;
    bool informed = info && context;
    int cause = errno;

    if (!route->handler) {
        if (informed)
            record_fatal(info, context);
        kernel_action(number, &by_default, NULL);
        send_again(number, info, context);
        rest = do_nothing;
    } else if (is_request(number)) {
        record_told(number);
    } else if (informed && route->scouts && is_current(route, number)) {
        record_handled(info, context, true);
        install(number, false);
        send_again(number, info, context);
        rest = do_nothing;
    } else if (informed && is_fault(number)) {
        record_handled(info, context, false);
        if (route->flags & SA_RESETHAND)
            install(number, false);
    }
    errno = cause;
    return rest;
}

static void add_spare_stack(void)
{
    const size_t size = GUARD_BYTES + SPARE_STACK_BYTES;
    stack_t stack;
    char *memory;

    if (sigaltstack(NULL, &stack) < 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    memory =
        mmap(NULL, size, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return;
    stack =
        (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = SPARE_STACK_BYTES};
    if (mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE) < 0 ||
        sigaltstack(&stack, NULL) < 0)
        munmap(memory, size);
}

void relay_start(void)
{
    add_spare_stack();
    started = true;
    for (int number = 1; number < NSIG; number++)
        relay_insert(number);
}
