/* Enters MPI in several ways, one after the other. */
#include "target.h"

void MPI_Init(void);
void MPI_Barrier(void);
void MPI_Send(void);
void MPI_Finalize(void);

static volatile int rounds = 2;

static KEEP void meet(void)
{
    rounds++;
    MPI_Barrier(); /* at: meet */
}

static KEEP void leave(void)
{
    rounds++;
    MPI_Finalize(); /* at: leave */
}

int main(void)
{
    MPI_Init();
    MPI_Send();
    for (int i = 0; i < rounds; i++)
        MPI_Barrier();
    MPI_Finalize();
    meet();
    leave();
    return 0;
}
