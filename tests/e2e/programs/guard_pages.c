/* Usage: guard_pages SECONDS STATUS
 * Takes SIGSEGV all the time and recovers, as a managed runtime does. Then all
 * ranks finalize and return STATUS, rank 0 after tidying up for a while. */
#include <signal.h>
#include <sys/mman.h>

#include "workload.h"

static volatile char *page;

static void open_page(int number)
{
    (void)number;
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): as runtimes do
    mprotect((void *)page, 1, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv)
{
    double end;
    long faults = 0;
    int rank;

    MPI_Init(&argc, &argv);
    rank = world_rank();
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, open_page);
    announce("running");
    end = now() + number_argument(argc, argv, 1);
    for (int due = 0; !due;) {
        for (int i = 0; i < 1000; i++, faults++) {
            *page = 1;
            mprotect((void *)page, 1, PROT_NONE);
        }
        due = now() >= end;
        MPI_Allreduce(MPI_IN_PLACE, &due, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    if (rank == 0) {
        printf("%ld faults\n", faults);
        sleep_for(0.3);
    }
    return (int)number_argument(argc, argv, 2);
}
