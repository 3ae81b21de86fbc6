/* saver.c - writes two checkpoints, and meets a fate in the third.
 *
 * saver STYLE FATE [SECONDS]. STYLE is renamed, directory, in_place or shared.
 * FATE is none, hang, quit (exits 0 half-way), linger (advances for SECONDS,
 * half-way), trickle (takes SECONDS), fill (writes until that fails, and goes
 * on to the end), fill_hang, or scratch. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "workload.h"

enum {
    HALF = 32768
};

static const char zeros[HALF];
static const char *style, *fate;
static double seconds;

static bool is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static void advance_for(double length)
{
    double end = now() + length;

    for (int more = 1; more; usleep(20000)) {
        more = now() < end;
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void finish(void)
{
    announce("finished");
    MPI_Finalize();
    exit(0);
}

FRAME static void hang(void)
{
    int word;

    announce("hanging");
    MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
}

static void put(int fd, size_t size, off_t offset)
{
    if (pwrite(fd, zeros, size, offset) < 0)
        abort();
}

static void meet_fate(int fd)
{
    double end = now() + seconds;

    if (is(fate, "hang"))
        hang();
    if (is(fate, "quit"))
        finish();
    if (is(fate, "linger")) {
        announce("lingering");
        for (off_t at = HALF; now() < end; at++) {
            put(fd, 1, at);
            usleep(100000);
        }
    }
    /* Over the same bytes: neither the offset nor the size shows it. */
    while (is(fate, "trickle") && world_rank() == 0 && now() < end) {
        put(fd, 1, 0);
        usleep(300000);
    }
    if (strncmp(fate, "fill", 4) == 0) {
        while (write(fd, zeros, HALF) > 0)
            ;
        close(fd);
        if (is(fate, "fill_hang"))
            hang();
        finish();
    }
}

static void save(int step)
{
    char draft[64], final[64], path[96];
    int rank = world_rank();
    int fd;

    snprintf(draft, sizeof(draft), "step_%d.tmp", step);
    snprintf(final, sizeof(final), "step_%d", step);
    if (is(style, "directory")) {
        mkdir(draft, 0777);
        snprintf(path, sizeof(path), "%s/shard%d.bin", draft, rank);
    } else if (is(style, "in_place")) {
        snprintf(path, sizeof(path), "restart.%c.%d", "ab"[step % 2], rank);
    } else {
        snprintf(path, sizeof(path), "state.tmp.%d", rank);
        snprintf(final, sizeof(final), "state.%d", rank);
    }
    fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    put(fd, HALF, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (step == 3)
        meet_fate(fd);
    put(fd, HALF, HALF);
    close(fd);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is(style, "renamed"))
        rename(path, final);
    if (is(style, "directory") && rank == 0)
        rename(draft, final);
}

/* Rank 1 takes an error path that the others do not. */
static void save_shared(int step)
{
    MPI_File file;
    char path[64];

    snprintf(path, sizeof(path), "ckpt_%d00.dat", step);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at(file, (MPI_Offset)world_rank() * HALF, zeros, HALF,
                      MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (step == 3 && is(fate, "hang") && world_rank() != 1)
        MPI_Bcast(&step, 1, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    style = argv[1];
    fate = argv[2];
    seconds = number_argument(argc, argv, 3);
    signal(SIGXFSZ, SIG_IGN);
    for (int step = 1; step <= 3; step++) {
        advance_for(0.3);
        if (is(style, "shared"))
            save_shared(step);
        else
            save(step);
    }
    if (is(fate, "scratch")) {
        put(open("work.tmp", O_WRONLY | O_CREAT, 0666), 100, 0);
        if (world_rank() == 0)
            put(open("state.tmp.0", O_WRONLY | O_CREAT, 0666), 100, 0);
        advance_for(seconds);
    }
    finish();
}
