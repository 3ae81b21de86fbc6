/* chatter.c - a deadlock in which a timer thread logs and polls a file, while
 * a data file is open. With an argument, rank 0 instead reads that file slowly
 * for so many seconds, and the job is healthy. */
#include <fcntl.h>
#include <pthread.h>

#include "workload.h"

static void *chatter(void *unused)
{
    FILE *log = fopen("timer.log", "a");

    for (;;) {
        FILE *flag = fopen("flag", "r");

        fputs("still here\n", log);
        fflush(log);
        fputs("still here\n", stderr);
        fgetc(flag);
        usleep(200000);
        fclose(flag);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static char bytes[8192];
    double seconds = number_argument(argc, argv, 1);
    pthread_t thread;
    int fd, level;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    fd = open("field.dat", O_RDWR | O_CREAT, 0666);
    if (pwrite(fd, bytes, sizeof(bytes), 0) < 0)
        abort();
    pthread_create(&thread, NULL, chatter, NULL);
    announce("running");
    if (seconds == 0)
        MPI_Recv(bytes, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    seconds += now();
    for (off_t at = 0; world_rank() == 0 && now() < seconds; at++) {
        if (pread(fd, bytes, 1, at) < 0)
            abort();
        usleep(300000);
    }
    announce("finished");
    MPI_Finalize();
    return 0;
}
