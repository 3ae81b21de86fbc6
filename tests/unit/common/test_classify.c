#include <stdlib.h>
#include <string.h>

#include "common/stack/classify.h"
#include "common/wire/codec.h"
#include "tests/unit/unit.h"

/* text is "function@module ...", innermost first. "-" is no function, "!" marks
 * a signal frame and "~" a guessed one. */
static size_t parse(const char *text, Pb__Frame **frames, struct arena *arena)
{
    char *rest = arena_strdup(arena, text);
    size_t count = 0;

    for (char *word; (word = strsep(&rest, " ")); count++) {
        Pb__Frame *frame = codec_new(arena, &pb__frame__descriptor);

        frame->signal = *word == '!';
        frame->guessed = *word == '~';
        word += frame->signal || frame->guessed;
        frame->function = strsep(&word, "@");
        if (strcmp(frame->function, "-") == 0)
            frame->function = NULL;
        frame->module = word;
        frame->layer = names_module_layer(word);
        frames[count] = frame;
    }
    return count;
}

static const struct {
    const char *stack;
    enum stack_place place;
    const char *call;
    size_t boundary;
    const char *transport;
} cases[] = {
    {"sched_yield@libc.so.6 -@mca_btl_vader.so PMPI_Bcast@libmpi.so.40 "
     "mpi_bcast_@libmpi_mpifh.so.40 load@app main@app",
     PLACE_CALL, "MPI_Bcast", 4, "mca_btl_vader.so"},
    /* MPI-IO makes calls of its own. */
    {"PMPI_Alltoall@libmpi.so.40 -@mca_io_romio321.so "
     "PMPI_File_write_all@libmpi.so.40 save@app",
     PLACE_CALL, "MPI_File_write_all", 3, NULL},
    /* An error handler enters MPI again. */
    {"PMPIX_Comm_shrink@libmpi.so.40 recover@app -@libmpi.so.40 "
     "PMPI_Barrier@libmpi.so.40 main@app",
     PLACE_CALL, "MPIX_Comm_shrink", 1, NULL},
    {"-@libmpich.so.12 main@app", PLACE_CALL, "", 1, NULL},
    /* PyTorch's waits, and its own threads. */
    {"pthread_cond_wait@libc.so.6 c10d::Work::wait@libtorch_cpu.so "
     "-@libtorch_python.so -@python3.11",
     PLACE_CALL, "Work.wait", 2, NULL},
    {"gloo::transport::tcp::UnboundBuffer::waitRecv@libgloo.so.0 "
     "c10d::ProcessGroupGloo::RecvWork::wait@libtorch_cpu.so -@python3.11",
     PLACE_CALL, "recv", 2, NULL},
    {"-@python3.11 c10d::Reducer::finalize_backward@libtorch_cpu.so "
     "-@python3.11",
     PLACE_APPLICATION, "", 0, NULL},
    {"-@libcuda.so.1 c10d::Reducer::finalize_backward@libtorch_cpu.so "
     "-@python3.11",
     PLACE_ACCELERATOR, "", 0, NULL},
    {"-@libcuda.so.1 c10d::ProcessGroupNCCL::WorkNCCL::wait@libtorch_cuda.so "
     "-@python3.11",
     PLACE_CALL, "WorkNCCL.wait", 2, NULL},
    {"epoll_wait@libc.so.6 gloo::transport::tcp::Loop::run@libgloo.so.0 "
     "start_thread@libc.so.6",
     PLACE_HELPER, "", 0, NULL},
    {"-@libcuda.so.1 c10d::ProcessGroupNCCL::Watchdog::run@libtorch_cuda.so",
     PLACE_HELPER, "", 0, NULL},
    {"sched_yield@libc.so.6 ncclProxyProgress@libnccl.so.2", PLACE_HELPER, "",
     0, NULL},
    {"poll@libc.so.6 -@libtorch_cpu.so start_thread@libc.so.6", PLACE_SYSTEM,
     "", 0, NULL},
    {"poll@libc.so.6 MPID_Progress@app PMPI_Recv@app main@app", PLACE_CALL,
     "MPI_Recv", 3, NULL},
    {"PMPI_Finalize@libmpich.so.12 exit@libc.so.6 main@app", PLACE_CALL,
     "MPI_Finalize", 1, NULL},
    {"usleep@libc.so.6 add@app PMPI_Reduce@libmpi.so.40 main@app",
     PLACE_CALLBACK, "MPI_Reduce", 3, NULL},
    {"pump@libvendor.so PMPI_Reduce@libmpi.so.40 main@app", PLACE_FOREIGN,
     "MPI_Reduce", 2, "libvendor.so"},
    /* No function of the user's runs beneath a call that only moves data. */
    {"pump@libvendor.so PMPI_Alltoallv@libmpi.so.40 main@app", PLACE_CALL,
     "MPI_Alltoallv", 2, "libvendor.so"},
    {"PMPI_Wtime@libmpi.so.40 main@app", PLACE_APPLICATION, "", 0, NULL},
    {"ucp_worker_progress@libucp.so.0 main@app", PLACE_APPLICATION, "", 0,
     NULL},
    {"dgemm@libopenblas.so ~PMPI_Bcast@libmpi.so.40 ~main@app",
     PLACE_APPLICATION, "", 0, NULL},
    {"handler@app !-@libc.so.6 PMPI_Bcast@libmpi.so.40 main@app",
     PLACE_APPLICATION, "", 0, NULL},
    {"epoll_wait@libc.so.6 -@libpmix.so.2 start_thread@libc.so.6", PLACE_HELPER,
     "", 0, NULL},
    {"pwrite@libc.so.6 start_thread@libc.so.6", PLACE_SYSTEM, "", 0, NULL},
    {"-@libgomp.so.1 step@app -@libgomp.so.1", PLACE_THREADING, "", 0, NULL},
    {"poll@libc.so.6 -@libcuda.so.1 main@app", PLACE_ACCELERATOR, "", 0, NULL},
};

static void places_and_calls(UNUSED void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena *arena = arena_create();
        Pb__Frame *frames[16];
        size_t count = parse(cases[i].stack, frames, arena);
        struct stack_class class = stack_classify(frames, count);

        print_message("%s\n", cases[i].stack);
        assert_int_equal(class.place, cases[i].place);
        assert_string_equal(class.call, cases[i].call);
        if (stack_in_call(&class))
            assert_int_equal(class.boundary, cases[i].boundary);
        assert_string_equal(class.transport ? class.transport : "",
                            cases[i].transport ? cases[i].transport : "");
        arena_destroy(arena);
    }
}

static void a_callback_keeps_its_layer(UNUSED void **state)
{
    struct arena *arena = arena_create();
    Pb__Frame *frames[16];
    size_t count = parse("pthread_mutex_lock@libc.so.6 add@app qsort@libc.so.6 "
                         "PMPI_Reduce@libmpi.so.40 main@app",
                         frames, arena);

    assert_true(stack_classify(frames, count).locks);
    assert_int_equal(frames[0]->layer, PB__LAYER__SYSTEM);
    assert_int_equal(frames[1]->layer, PB__LAYER__APPLICATION);
    assert_int_equal(frames[2]->layer, PB__LAYER__COMMUNICATION);
    assert_int_equal(frames[4]->layer, PB__LAYER__APPLICATION);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_and_calls),
        cmocka_unit_test(a_callback_keeps_its_layer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
