/* Looks for an MPI in the two usual ways, and has none. */
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Barrier(int communicator) __attribute__((weak));

int main(void)
{
    printf("error %d\n", dlerror() != NULL);
    printf("weak %d %d\n", MPI_Init != NULL, MPI_Barrier != NULL);
    printf("dlsym %d %d\n", dlsym(RTLD_DEFAULT, "MPI_Init") != NULL,
           dlsym(RTLD_DEFAULT, "PMPI_Finalize") != NULL);
    return 0;
}
