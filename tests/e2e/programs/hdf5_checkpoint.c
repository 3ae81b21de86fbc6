/* hdf5_checkpoint.c - checkpoints in HDF5, which are renamed once all ranks
 * have finished. In the third, the last rank misses a broadcast. Each rank has
 * a file of its own, unless there is an argument. */
#include <hdf5.h>

#include "workload.h"

enum {
    CELLS = 16384
};

static bool parallel;

static void write_field(hid_t file)
{
    static double values[CELLS];
    hsize_t count = CELLS;
    hsize_t total = parallel ? count * world_size() : count;
    hsize_t start = parallel ? count * world_rank() : 0;
    hid_t space = H5Screate_simple(1, &total, NULL);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    hid_t field = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space,
                             H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL);
    H5Dwrite(field, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values);
    H5Dclose(field);
    H5Sclose(memory);
    H5Sclose(space);
}

FRAME static void write_checkpoint(int iteration)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    int number = parallel ? 0 : world_rank();
    char draft[80], final[80];
    hid_t file;

    snprintf(draft, sizeof(draft), "checkpoint.chkpt.tmp.it_%d.file_%d.h5",
             iteration, number);
    snprintf(final, sizeof(final), "checkpoint.chkpt.it_%d.file_%d.h5",
             iteration, number);
    if (parallel)
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    file = H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    write_field(file);
    if (iteration < 300 || world_rank() != world_size() - 1)
        MPI_Bcast(&iteration, 1, MPI_INT, world_size() - 1, MPI_COMM_WORLD);
    H5Fclose(file);
    H5Pclose(access);
    MPI_Barrier(MPI_COMM_WORLD);
    if (number == world_rank())
        rename(draft, final);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    parallel = argc > 1;
    for (int iteration = 100; iteration <= 300; iteration += 100)
        write_checkpoint(iteration);
    MPI_Finalize();
    return 0;
}
