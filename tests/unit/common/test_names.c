#include "common/stack/names.h"
#include "tests/unit/unit.h"

static void every_binding_gives_the_c_name(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"MPI_Bcast", "MPI_Bcast"},
        {"PMPI_Bcast", "MPI_Bcast"},
        {"mpi_bcast_", "MPI_Bcast"},
        {"pmpi_bcast__", "MPI_Bcast"},
        {"MPI_BCAST", "MPI_Bcast"},
        {"pmpi_bcast_f08_", "MPI_Bcast"},
        {"mpi_bcast_f08ts_", "MPI_Bcast"},
        {"ompi_bcast_f", "MPI_Bcast"},
        {"PMPI_Bcast_c", "MPI_Bcast"},
        {"PMPI_Bcast@plt", "MPI_Bcast"},
        {"PMPI_File_write_all", "MPI_File_write_all"},
        {"MPIX_Comm_agree", "MPIX_Comm_agree"},
        {"ompi_mpi_finalize", "MPI_Finalize"},
        {"mpi_wtime_", "MPI_Wtime"},
    };
    char call[NAMES_CALL_SIZE];

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(names_call(cases[i][0], call));
        assert_string_equal(call, cases[i][1]);
    }
}

static void other_functions_are_no_calls(void **state UNUSED)
{
    static const char *const cases[] = {
        NULL,
        "",
        "p",
        "main",
        "MPI_",
        "mpi_exchange",
        "mpi_setup_",
        "MPIR_Bcast",
        "ompi_request_default_wait",
        "MPI_Comm::Bcast",
        "MPI_A_name_that_is_longer_than_any_name_in_the_standard",
    };
    char call[NAMES_CALL_SIZE];

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (names_call(cases[i], call))
            fail_msg("%s was taken for %s", cases[i], call);
    }
}

static void calls_have_classes(void **state UNUSED)
{
    static const struct {
        const char *call;
        enum call_class class;
    } cases[] = {
        {"MPI_Wtime", CALL_LOCAL},
        {"MPI_Info_set", CALL_LOCAL},
        {"MPI_Initialized", CALL_LOCAL},
        {"MPI_Iprobe", CALL_POLL},
        {"MPI_Testall", CALL_POLL},
        {"MPI_Isend", CALL_START},
        {"MPI_Iallreduce", CALL_START},
        {"MPI_Ssend", CALL_PEER},
        {"MPI_Waitall", CALL_PEER},
        {"MPI_Init", CALL_COLLECTIVE},
        {"MPI_Finalize", CALL_COLLECTIVE},
        {"MPI_Alltoallv", CALL_COLLECTIVE},
        {"MPI_File_write_at_all", CALL_COLLECTIVE},
        {"MPI_File_write_at", CALL_FILE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(names_call_class(cases[i].call), cases[i].class);
}

static void tripwire_calls_all_communicate(void **state UNUSED)
{
    size_t count = 0;

    for (; names_tripwire_call(count); count++)
        assert_int_not_equal(names_call_class(names_tripwire_call(count)),
                             CALL_LOCAL);
    assert_true(count > 0);
}

static void modules_have_layers(void **state UNUSED)
{
    static const struct {
        const char *path;
        Pb__Layer layer;
    } cases[] = {
        {NULL, PB__LAYER__APPLICATION},
        {"/home/u/openmpi/app", PB__LAYER__APPLICATION},
        {"libopenblas.so.0", PB__LAYER__APPLICATION},
        {"/usr/lib/libmpi.so.40", PB__LAYER__COMMUNICATION},
        {"libmpichfort.so.12", PB__LAYER__COMMUNICATION},
        {"/usr/lib/ucx/any.so", PB__LAYER__COMMUNICATION},
        {"libgomp.so.1", PB__LAYER__THREADING},
        {"libcuda.so.1", PB__LAYER__ACCELERATOR},
        {"libc.so.6", PB__LAYER__SYSTEM},
        {"[vdso]", PB__LAYER__SYSTEM},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(names_module_layer(cases[i].path), cases[i].layer);
    assert_true(names_is_mpi_library("/lib/libmpich.so.12"));
    assert_false(names_is_mpi_library("libmpi_mpifh.so.40"));
    assert_true(names_is_transport("mca_btl_vader.so"));
    assert_false(names_is_transport("mca_btl_self.so"));
    assert_string_equal(names_interpreter("/usr/bin/python3.11"), "Python");
    assert_null(names_interpreter("pythia"));
}

static void functions_have_roles(void **state UNUSED)
{
    assert_int_equal(names_function_role("__memmove_avx_unaligned"),
                     FUNCTION_COPIES);
    assert_int_equal(names_function_role("___pthread_mutex_lock"),
                     FUNCTION_LOCKS);
    assert_int_equal(names_function_role("__libc_start_main"), FUNCTION_STARTS);
    assert_int_equal(names_function_role("pthread_mutex_unlock"),
                     FUNCTION_OTHER);
    assert_int_equal(names_function_role(NULL), FUNCTION_OTHER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_binding_gives_the_c_name),
        cmocka_unit_test(other_functions_are_no_calls),
        cmocka_unit_test(calls_have_classes),
        cmocka_unit_test(tripwire_calls_all_communicate),
        cmocka_unit_test(modules_have_layers),
        cmocka_unit_test(functions_have_roles),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
