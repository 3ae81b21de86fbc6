/* long_write.c - the ranks write interleaved records through a tiny collective
 * buffer, in one MPI_File_write_all that takes long_write SECONDS. Healthy. */
#include "workload.h"

enum {
    RECORD = 16
};

static double write_records(int count)
{
    char *records = allocate(count, RECORD);
    MPI_Datatype record, slot;
    MPI_File file;
    MPI_Info hints;
    double start, took;

    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", "32");
    MPI_Info_set(hints, "romio_cb_write", "enable");
    MPI_Type_contiguous(RECORD, MPI_BYTE, &record);
    MPI_Type_create_resized(record, 0, (MPI_Aint)world_size() * RECORD, &slot);
    MPI_Type_commit(&record);
    MPI_Type_commit(&slot);
    MPI_File_open(MPI_COMM_WORLD, "records.dat",
                  MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file);
    MPI_File_set_view(file, (MPI_Offset)world_rank() * RECORD, MPI_BYTE, slot,
                      "native", hints);
    start = now();
    MPI_File_write_all(file, records, count, record, MPI_STATUS_IGNORE);
    took = now() - start;
    MPI_File_close(&file);
    MPI_Type_free(&slot);
    MPI_Type_free(&record);
    MPI_Info_free(&hints);
    free(records);
    return took;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    stretch(write_records, number_argument(argc, argv, 1));
    announce("finished");
    MPI_Finalize();
    return 0;
}
