/* write_barrier.c - for write_barrier SECONDS, notices writes to its heap by
 * handling SIGSEGV, as garbage collectors do. Healthy. */
#include <signal.h>
#include <sys/mman.h>

#include "workload.h"

enum {
    HEAP_BYTES = 65536
};

static char *heap;
static volatile sig_atomic_t dirty;

static void note_write(int number)
{
    (void)number;
    dirty = mprotect(heap, HEAP_BYTES, PROT_READ | PROT_WRITE) == 0;
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_handler = note_write};
    double end;
    int done = 0;

    MPI_Init(&argc, &argv);
    heap = mmap(NULL, HEAP_BYTES, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (heap == MAP_FAILED || sigaction(SIGSEGV, &action, NULL) != 0)
        abort();
    end = now() + number_argument(argc, argv, 1);
    while (!done) {
        dirty = 0;
        mprotect(heap, HEAP_BYTES, PROT_READ);
        *(volatile char *)heap = 1;
        if (!dirty)
            abort();
        done = now() > end;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
