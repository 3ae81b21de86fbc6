#include "probe/abi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION_SIZE = 8192, /* the larger MPI_MAX_LIBRARY_VERSION_STRING */
    /* Open MPI's Fortran handles */
    FORTRAN_WORLD = 0,
    FORTRAN_SELF = 1,
    FORTRAN_NO_COMMUNICATOR = 2,
    FORTRAN_NO_REQUEST = 0,
    FORTRAN_EMPTY_REQUEST = 1,
};

struct abi abi;

static word (*comm_f2c)(int);
static word (*request_f2c)(int);

static const struct abi open_mpi = {
    .wide = true,
    .mask = UINTPTR_MAX,
    .any_source = -1,
    .no_process = -2,
    .done_mask = UINTPTR_MAX,
};

static const struct abi mpich = {
    .mask = UINT32_MAX,
    .any_source = -2,
    .no_process = -1,
    .world = 0x44000000,
    .self = 0x44000001,
    .no_communicator = 0x04000000,
    .no_request = 0x2c000000,
    .done = 0x6c000000, /* the built-in requests */
    .done_mask = 0xfc000000,
};

/* The number after ".so." in the name of the function's file, or 0. */
static long major_version(void *function)
{
    Dl_info info;
    char *path = dladdr(function, &info) ? realpath(info.dli_fname, 0) : NULL;
    const char *suffix = path ? strstr(strrchr(path, '/'), ".so.") : NULL;
    long major = suffix ? strtol(suffix + strlen(".so."), NULL, 10) : 0;

    free(path);
    return major;
}

/* The name alone is not enough: MPICH can be built with another ABI. */
static const struct abi *identify(const struct scope *scope)
{
    static char text[VERSION_SIZE + 1];
    void *describe = scope_symbol(scope, "PMPI_Get_library_version");
    long major = describe ? major_version(describe) : 0;
    int length;

    if ((major != 40 && major != 12) ||
        ((int (*)(char *, int *))describe)(text, &length) != ABI_SUCCESS)
        return NULL;
    if (major == 40)
        return strstr(text, "Open MPI v4.") || strstr(text, "Open MPI v5.")
                   ? &open_mpi
                   : NULL;
    return strstr(text, "MPICH") || strstr(text, "MVAPICH") ||
                   strstr(text, "Intel(R) MPI")
               ? &mpich
               : NULL;
}

#define FIND(pointer, name)                                                    \
    ((pointer) = (__typeof__(pointer))scope_symbol(scope, "PMPI_" name))

bool abi_recognize(const struct scope *scope)
{
    const struct abi *known = scope->library ? identify(scope) : NULL;

    if (!known)
        return false;
    abi = *known;
    if (abi.wide &&
        !(FIND(comm_f2c, "Comm_f2c") && FIND(request_f2c, "Request_f2c")))
        return false;
    return FIND(abi.query_thread, "Query_thread") &&
           FIND(abi.comm_rank, "Comm_rank") &&
           FIND(abi.comm_size, "Comm_size") &&
           FIND(abi.comm_test_inter, "Comm_test_inter") &&
           FIND(abi.comm_group, "Comm_group") &&
           FIND(abi.comm_remote_group, "Comm_remote_group") &&
           FIND(abi.group_size, "Group_size") &&
           FIND(abi.group_translate_ranks, "Group_translate_ranks") &&
           FIND(abi.group_free, "Group_free");
}

/* Open MPI's handles are addresses of variables, which the program may have
 * copies of. Only the library knows which are in use. */
void abi_learn_handles(void)
{
    if (!abi.wide)
        return;
    abi.world = comm_f2c(FORTRAN_WORLD);
    abi.self = comm_f2c(FORTRAN_SELF);
    abi.no_communicator = comm_f2c(FORTRAN_NO_COMMUNICATOR);
    abi.no_request = request_f2c(FORTRAN_NO_REQUEST);
    abi.done = request_f2c(FORTRAN_EMPTY_REQUEST);
}
