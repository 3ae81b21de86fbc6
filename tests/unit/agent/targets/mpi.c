/* A library with the names and tail calls of an MPI, and no launcher. */
#include "target.h"

#define CALL(name)                                                             \
    void MPI_##name(void) __attribute__((weak, alias("PMPI_" #name)));         \
    KEEP void PMPI_##name(void)

static volatile int calls;

static KEEP void progress(void)
{
    /* Real ones are deep enough to have saved all of their caller's. */
    __builtin_unwind_init();
    BLOCK();
}

CALL(Init)
{
    calls = 0;
}

CALL(Barrier)
{
    progress();
    calls++;
}

CALL(Send)
{
    calls += 2;
}

CALL(Bcast)
{
    calls += 3;
}

CALL(Finalize)
{
    calls += 4;
    progress();
}
