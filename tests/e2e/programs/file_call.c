/* file_call HOW DIRECTORY GO: rank 1 opens a file in DIRECTORY, and the ranks
 * exchange messages until the file GO exists. Rank 1 then uses its file in the
 * way that HOW names, and the others wait for it. With a fourth argument, they
 * compute for that many seconds first. */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "workload.h"

static const char *how;
static int fd;
static char *mapped;
static MPI_File shared;

static bool is(const char *name)
{
    return strcmp(how, name) == 0;
}

static int take_lock(void)
{
    struct flock whole = {.l_type = F_WRLCK};

    if (is("flock"))
        return flock(fd, LOCK_EX);
    return fcntl(fd, is("ofd") ? F_OFD_SETLKW : F_SETLKW, &whole);
}

static FRAME void *save(void *unused)
{
    struct stat status;
    long result = 0;

    if (is("write") || is("thread"))
        result = write(fd, "state", 5);
    else if (is("fsync"))
        result = fsync(fd);
    else if (is("close"))
        result = close(fd);
    else if (is("rename"))
        result = rename("state", "state.old");
    else if (is("link"))
        result = open("link/new", O_WRONLY | O_CREAT, 0644);
    else if (is("stat"))
        result = stat("./missing", &status) == 0 ? -1 : 0;
    else if (is("fault"))
        *(volatile char *)mapped = 1;
    else if (is("child"))
        result = -system("mkdir made"); // NOLINT(cert-env33-c)
    else if (is("fifo"))
        result = mkfifo("fifo", 0600) < 0 ? -1 : open("fifo", O_RDONLY);
    else if (is("mpi-io"))
        MPI_File_write(shared, "state", 5, MPI_BYTE, MPI_STATUS_IGNORE);
    else
        result = take_lock();
    if (result < 0)
        abort();
    return unused;
}

static void prepare(int rank)
{
    bool locks = is("posix") || is("ofd") || is("flock") || is("turns");

    if (rank != 1 && !(rank == 0 && locks))
        return;
    fd = open("state", O_RDWR | O_CREAT, 0644);
    if (fd < 0 || ftruncate(fd, 4096) < 0 || (rank == 0 && take_lock() < 0))
        abort();
    if (is("fault"))
        mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (is("mpi-io"))
        MPI_File_open(MPI_COMM_SELF, "state", MPI_MODE_RDWR, MPI_INFO_NULL,
                      &shared);
}

static void write_and_unlock(double seconds)
{
    static const char block[4096];

    for (double end = now() + seconds; now() < end; usleep(50000)) {
        if (write(fd, block, sizeof(block)) < 0)
            abort();
    }
    close(fd);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int go = 0;

    MPI_Init(&argc, &argv);
    how = argv[1];
    if (chdir(argv[2]) < 0)
        abort();
    prepare(world_rank());
    announce("ready");
    while (!go) {
        go = access(argv[3], F_OK) == 0;
        MPI_Bcast(&go, 1, MPI_INT, 0, MPI_COMM_WORLD);
        usleep(10000);
    }
    if (world_rank() == 0 && is("turns"))
        write_and_unlock(number_argument(argc, argv, 4));
    else if (world_rank() != 1)
        compute_for(number_argument(argc, argv, 4));
    else if (!is("thread"))
        save(NULL);
    else if (pthread_create(&thread, NULL, save, NULL) == 0)
        pthread_join(thread, NULL);
    announce("finished");
    MPI_Finalize();
    return 0;
}
