/* Stacks of several shapes, chosen by the argument. */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "target.h"

void bare_block(void);
void bare_spin(void);

static volatile size_t room_bytes = 20000;
static volatile int depth = 5000;

static KEEP void leaf(void)
{
    BLOCK(); /* at: leaf */
}

INLINE void inner_inline(void)
{
    leaf(); /* at: inner_inline */
    STAY();
}

INLINE void outer_inline(void)
{
    inner_inline(); /* at: outer_inline */
    STAY();
}

static KEEP void plain(void)
{
    outer_inline(); /* at: plain */
    STAY();
}

static KEEP void large(void)
{
    char array[300000];

    USE(array);
    leaf();
    USE(array);
}

/* Leaves a chain of dead frames on the stack. */
static KEEP void litter(int levels)
{
    static void (*volatile again)(int) = litter;

    if (levels > 0)
        again(levels - 1);
    STAY();
}

static KEEP void grow(void)
{
    char *room;

    litter(20);
    room = alloca(room_bytes);
    USE(room);
    BLOCK();
    USE(room);
}

static KEEP void dynamic(void)
{
    grow();
    STAY();
}

static KEEP void recurse(void)
{
    if (depth-- > 0)
        recurse();
    else
        leaf();
    STAY();
}

static KEEP void handler(int number)
{
    (void)number;
    leaf();
    STAY();
}

static KEEP void fault(void)
{
    static char stack[1 << 17];
    static int *volatile nowhere;
    stack_t other = {.ss_sp = stack, .ss_size = sizeof(stack)};
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};

    sigaltstack(&other, NULL);
    sigaction(SIGSEGV, &action, NULL);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): on purpose */
    *nowhere = 1; /* at: fault */
}

static KEEP void *thread_main(void *argument)
{
    leaf();
    STAY();
    return argument;
}

static KEEP void thread(void)
{
    pthread_t other;

    pthread_create(&other, NULL, thread_main, NULL);
    pthread_join(other, NULL);
}

static KEEP void tick(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    READY();
    while (clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        STAY();
}

static KEEP void bare(void)
{
    litter(20);
    bare_block();
    STAY();
}

static KEEP void pointer(void)
{
    static void (*volatile kernel)(void) = bare_spin;

    kernel();
    STAY();
}

static KEEP void plugin(void)
{
    void (*barrier)(void);

    leaf();
    *(void **)&barrier =
        dlsym(dlopen("./libmpi.so.7.1", RTLD_NOW), "MPI_Barrier");
    if (barrier)
        barrier();
    STAY();
}

static KEEP void secret(void)
{
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    leaf();
    STAY();
}

#define MODE(name)                                                             \
    if (strcmp(argv[1], #name) == 0)                                           \
    name()

int main(int argc, char **argv)
{
    if (argc != 2)
        return 1;
    MODE(plain); /* at: main */
    MODE(large);
    MODE(dynamic);
    MODE(recurse);
    MODE(fault);
    MODE(thread);
    MODE(tick);
    MODE(bare);
    MODE(pointer);
    MODE(plugin);
    MODE(secret);
    return 0;
}
