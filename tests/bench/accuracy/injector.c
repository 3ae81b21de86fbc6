/* injector.c - a preloaded library that records when each rank last began an
 * MPI call, and makes one rank fail on command. ledger.py is the other end.
 *
 * Each wrapper ends in a tail call, so it leaves no frame: a stack shows the
 * application calling MPI, or calling the fault. That needs -O2. */
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum fault {
    NONE,
    LOOP,
    SLEEP,
    SKIP_COLLECTIVE,
    LOSE_MESSAGE
};

/* One for each rank. Times are nanoseconds of CLOCK_MONOTONIC. */
struct entry {
    int64_t pid, last_call, fault, fired;
    char call[32];
};

typedef int fault_function(void);

static volatile struct entry *own;

static void open_ledger(void)
{
    const char *path = getenv("INJECTOR_LEDGER");
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    struct entry *entries;
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

    if (!rank)
        rank = getenv("PMI_RANK");
    entries = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE,
                   MAP_SHARED, fd, 0);
    if (!rank || entries == MAP_FAILED) {
        fputs("injector: no rank, or no file in INJECTOR_LEDGER\n", stderr);
        abort();
    }
    close(fd);
    own = &entries[strtol(rank, NULL, 10)];
    own->pid = getpid();
}

static int iterate_for_ever(void)
{
    for (volatile double root = 1; root > 0;)
        root = (root + 2 / root) / 2;
    return MPI_SUCCESS;
}

static int sleep_for_ever(void)
{
    while (own->fired)
        sleep(3600);
    return MPI_SUCCESS;
}

static int skip(void)
{
    return MPI_SUCCESS;
}

/* Records a call, and returns the fault that strikes it. Beside a loop or a
 * sleep, that can only be `possible`. */
__attribute__((noinline)) static enum fault begin(const char *call,
                                                  enum fault possible)
{
    struct timespec now;
    enum fault fault;

    if (!own)
        open_ledger();
    clock_gettime(CLOCK_MONOTONIC, &now);
    own->last_call = now.tv_sec * 1000000000 + now.tv_nsec;
    fault = (enum fault)own->fault;
    if (fault == NONE || own->fired ||
        (fault != LOOP && fault != SLEEP && fault != possible))
        return NONE;
    snprintf((char *)own->call, sizeof(own->call), "%s", call);
    own->fired = own->last_call;
    return fault;
}

/* What runs in place of the call, if anything. */
static fault_function *volatile const replacements[LOSE_MESSAGE + 1] = {
    [LOOP] = iterate_for_ever,
    [SLEEP] = sleep_for_ever,
    [SKIP_COLLECTIVE] = skip,
};

/* The next definition is the probe's, if that is loaded. */
#define WRAP(name, possible, lose, parameters, arguments)                      \
    int name parameters                                                        \
    {                                                                          \
        static __typeof__(name) *next;                                         \
        enum fault fault = begin(#name, possible);                             \
                                                                               \
        if (replacements[fault])                                               \
            return replacements[fault]();                                      \
        if (fault == LOSE_MESSAGE)                                             \
            (lose);                                                            \
        if (!next)                                                             \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                \
        return next arguments;                                                 \
    }
#define OTHER(name, ...) WRAP(name, NONE, (void)0, __VA_ARGS__)
#define COLLECTIVE(name, ...) WRAP(name, SKIP_COLLECTIVE, (void)0, __VA_ARGS__)
#define SEND(name, ...)                                                        \
    WRAP(name, dest == MPI_PROC_NULL ? NONE : LOSE_MESSAGE,                    \
         dest = MPI_PROC_NULL, __VA_ARGS__)

#define OUT const void *out, int out_count, MPI_Datatype out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define OUT_ARGUMENTS out, out_count, out_type
#define IN_ARGUMENTS in, in_count, in_type
#define REDUCTION const void *out, IN, MPI_Op op

COLLECTIVE(MPI_Barrier, (MPI_Comm comm), (comm))
COLLECTIVE(MPI_Bcast, (IN, int root, MPI_Comm comm), (IN_ARGUMENTS, root, comm))
COLLECTIVE(MPI_Allreduce, (REDUCTION, MPI_Comm comm),
           (out, IN_ARGUMENTS, op, comm))
COLLECTIVE(MPI_Reduce, (REDUCTION, int root, MPI_Comm comm),
           (out, IN_ARGUMENTS, op, root, comm))
COLLECTIVE(MPI_Allgather, (OUT, IN, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, comm))
COLLECTIVE(MPI_Alltoall, (OUT, IN, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, comm))
COLLECTIVE(MPI_Gather, (OUT, IN, int root, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, root, comm))
COLLECTIVE(MPI_Scatter, (OUT, IN, int root, MPI_Comm comm),
           (OUT_ARGUMENTS, IN_ARGUMENTS, root, comm))

SEND(MPI_Send, (OUT, int dest, int tag, MPI_Comm comm),
     (OUT_ARGUMENTS, dest, tag, comm))
SEND(MPI_Ssend, (OUT, int dest, int tag, MPI_Comm comm),
     (OUT_ARGUMENTS, dest, tag, comm))
SEND(MPI_Isend, (OUT, int dest, int tag, MPI_Comm comm, MPI_Request *request),
     (OUT_ARGUMENTS, dest, tag, comm, request))
SEND(MPI_Issend, (OUT, int dest, int tag, MPI_Comm comm, MPI_Request *request),
     (OUT_ARGUMENTS, dest, tag, comm, request))
SEND(MPI_Sendrecv,
     (OUT, int dest, int out_tag, IN, int source, int in_tag, MPI_Comm comm,
      MPI_Status *status),
     (OUT_ARGUMENTS, dest, out_tag, IN_ARGUMENTS, source, in_tag, comm, status))

OTHER(MPI_Recv, (IN, int source, int tag, MPI_Comm comm, MPI_Status *status),
      (IN_ARGUMENTS, source, tag, comm, status))
OTHER(MPI_Irecv, (IN, int source, int tag, MPI_Comm comm, MPI_Request *request),
      (IN_ARGUMENTS, source, tag, comm, request))
OTHER(MPI_Wait, (MPI_Request * request, MPI_Status *status), (request, status))
