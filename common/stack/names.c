/* The tables hold fnmatch() patterns, separated by spaces. */
#include "common/stack/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/stack/torch.h"

#define MPI_LIBRARIES                                                          \
    "libmpi.so* libmpich.so* libmpi_abi.so* libmpi_cray*.so* libmpi_gnu*.so* " \
    "libmpi_intel*.so* libmpi_ibm.so* libmpi_mt.so* libmpi_nvidia*.so* "       \
    "libmpich_*.so* libmpi_amd*.so* libmpitrampoline.so*"

#define TRANSPORTS                                                             \
    "mca_btl_* mca_mtl_* mca_pml_ucx* libuc[ptc].so* libuct_* libfabric* "     \
    "lib*-fi.so* libpsm* libibverbs* librdmacm* libmlx[45]* libefa* libcxi* "  \
    "libxpmem* libpami* libugni* libportals* libhcoll* libsharp*"

#define PROBE "libjobpulse-probe*"

#define LAUNCHERS                                                              \
    "mpirun mpirun.* mpiexec mpiexec.* orterun prterun srun jsrun aprun"

#define WRAPPERS                                                               \
    "sh bash dash ksh zsh csh tcsh time timeout env nohup stdbuf tee cat "     \
    "sleep numactl taskset flock perf strace ltrace gdb starter* apptainer "   \
    "singularity"

static const struct {
    Pb__Layer layer;
    const char *files;
} layers[] = {
    {PB__LAYER__COMMUNICATION, MPI_LIBRARIES},
    {PB__LAYER__COMMUNICATION, TRANSPORTS},
    {PB__LAYER__COMMUNICATION, PROBE},
    {PB__LAYER__COMMUNICATION,
     "libmpi_mpifh* libmpi_usempi* libmpi_cxx* libmpi_java* libmpifort* "
     "libmpichfort* libmpicxx* libmpichcxx* libopen-pal* libopen-rte* "
     "libprrte* mca_* libmca_* libpmix* libpmi.so* libpmi2* libpals* "
     "libuc[sm].so* libuc[mcs]_* libyaksa* libhwloc* libompitrace*"},
    {PB__LAYER__THREADING, "libgomp* libomp.so* libomp-* libomp5* libiomp5* "
                           "libnvomp* libcraymp* libtbb*"},
    {PB__LAYER__ACCELERATOR, "libcuda.so* libcudart* libamdhip64* "
                             "libhsa-runtime* libze_* libOpenCL* libnvidia-* "
                             "libnccl* librccl*"},
    {PB__LAYER__SYSTEM,
     "libc.so* libc-2.* libpthread* libm.so* libm-2.* libmvec* librt.so* "
     "librt-2.* libdl.so* libdl-2.* ld-linux* ld-2.* ld-musl* libstdc++* "
     "libc++* libgcc_s* libgfortran* libquadmath* libifcore* libintlc* "
     "libevent* libnuma* libjemalloc* libtcmalloc* ?vdso? linux-vdso*"},
};

/* Plug-ins of MPI and its transports, whatever they are called. */
static const char communication_paths[] =
    "*/lib*/openmpi/mca_* */lib*/ucx/* */lib*/ucc/* */lib*/libfabric/*.so* "
    "*/lib*/libibverbs/*";

/* The first row that matches counts. Other calls are local. */
static const struct {
    enum call_class class;
    const char *calls; /* without "MPI_" or "MPIX_" */
} classes[] = {
    {CALL_POLL, "Test Testall Testany Testsome Iprobe Improbe Parrived "
                "Request_get_status* Fetch_and_op Compare_and_swap "
                "Get_accumulate Win_flush* Win_sync Win_test Win_lock* "
                "Win_unlock*"},
    {CALL_COLLECTIVE,
     "Barrier Bcast Allreduce Reduce Reduce_scatter Reduce_scatter_block Scan "
     "Exscan Gather Gatherv Scatter Scatterv Allgather Allgatherv Alltoall "
     "Alltoall[vw] Neighbor_allgather Neighbor_allgatherv Neighbor_alltoall "
     "Neighbor_alltoall[vw] Init Init_thread Finalize Session_init "
     "Session_finalize Comm_dup* Comm_split* Comm_create Comm_create_group "
     "Comm_create_from_group Comm_free Comm_spawn* Comm_disconnect "
     "Comm_shrink Comm_agree Intercomm_* Cart_create Cart_sub Graph_create "
     "Dist_graph_create* Win_create Win_create_dynamic Win_allocate* "
     "Win_fence Win_free File_open File_close File_sync File_set_view "
     "File_set_size File_set_info File_set_atomicity File_preallocate "
     "File_seek_shared File_read*_all* File_write*_all* File_*_ordered*"},
    {CALL_FILE, "File_read* File_write* File_delete File_get_size"},
    {CALL_PEER, "Send [BRS]send Recv Mrecv Sendrecv Sendrecv_replace Probe "
                "Mprobe Wait Waitall Waitany Waitsome Win_start Win_complete "
                "Win_wait Buffer_detach"},
    {CALL_LOCAL, "Info_* Initialized Is_thread_main"},
    {CALL_START, "I* Start Startall Put Get Accumulate Rput Rget* Raccumulate "
                 "Pready* File_i*"},
};

static const char *const tripwire_calls[] = {
    "MPI_Allreduce",   "MPI_Barrier",    "MPI_Send",
    "MPI_Bcast",       "MPI_Isend",      "MPI_Gather",
    "MPI_Allgather",   "MPI_Sendrecv",   "MPI_Iprobe",
    "MPI_Irecv",       "MPI_Test",       "MPI_Recv",
    "MPI_Testall",     "MPI_Startall",   "MPI_Start",
    "MPI_Reduce",      "MPI_Iallreduce", "MPI_Testany",
    "MPI_Testsome",    "MPI_Improbe",    "MPI_Issend",
    "MPI_Ssend",       "MPI_Ibarrier",   "MPI_Ibcast",
    "MPI_Allgatherv",  "MPI_Alltoall",   "MPI_Alltoallv",
    "MPI_Gatherv",     "MPI_Scatter",    "MPI_Scatterv",
    "MPI_Put",         "MPI_Get",        "MPI_Accumulate",
    "MPI_Rput",        "MPI_Rget",       "MPI_Win_fence",
    "MPI_Ireduce",     "MPI_Ialltoall",  "MPI_Ialltoallv",
    "MPI_Iallgather",  "MPI_Igather",    "MPI_Iscatter",
    "MPI_Bsend",       "MPI_Mrecv",      "MPI_Imrecv",
    "MPI_Ibsend",      "MPI_Irsend",     "MPI_Sendrecv_replace",
    "MPI_Iallgatherv", "MPI_Igatherv",   "MPI_Ineighbor_alltoallv",
    "MPI_Iscatterv",   "MPI_Ialltoallw", "MPI_Ineighbor_alltoall",
};

/* Functions that stand for a call whose own frame a tail call has replaced. */
static const struct {
    const char *function;
    const char *call;
} aliases[] = {
    {"ompi_mpi_finalize", "MPI_Finalize"}, {"ompi_mpi_init", "MPI_Init"},
    {"ompi_mpi_abort", "MPI_Abort"},       {"MPII_Finalize", "MPI_Finalize"},
    {"MPII_Init_thread", "MPI_Init"},
};

/* What the bindings append to a name, once trailing underscores are gone. */
static const char *const binding_suffixes[] = {
    "_f08ts_large", "_f08_large", "_f08ts", "_f08", "_fts", "_f", "_c",
};

static const struct {
    enum function_role role;
    const char *functions;
} roles[] = {
    {FUNCTION_COPIES,
     "*memcpy* *memmove* process_vm_readv process_vm_writev opal_*_pack* "
     "opal_*_unpack* opal_pack_* opal_unpack_* opal_datatype_copy* "
     "opal_convertor_raw ompi_datatype_sndrcv ompi_op_base_[23]buff* "
     "ompi_op_avx_* non_overlap_* MPIR_Typerep_* MPIR_Segment_* "
     "MPIR_Localcopy MPIR_Reduce_local MPIR_SUM MPIR_PROD MPIR_MAXF MPIR_MINF "
     "yaksa_ipack yaksa_iunpack yaksuri_* ucp_dt_pack"},
    {FUNCTION_LOCKS, "*pthread_mutex_lock* *pthread_rwlock_*lock* "
                     "*lll_lock_wait*"},
    {FUNCTION_SPINS, "*pthread_spin_lock omp_set_*lock* GOMP_critical_*start"},
    {FUNCTION_ABORTS, "MPI_Abort PMPI_Abort ompi_mpi_abort MPID_Abort"},
    {FUNCTION_STARTS, "_start __libc_start_* start_thread clone clone3 "
                      "__clone* __GI___clone* thread_start"},
};

bool names_match(const char *patterns, const char *name)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " ");
        size_t plain = strcspn(patterns, " *?[");
        char pattern[64];

        /* Most patterns fail on their plain start, which is cheap to check. */
        if (strncmp(patterns, name, plain) == 0) {
            snprintf(pattern, sizeof(pattern), "%.*s", (int)length, patterns);
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

/* Whether it is written as MPI writes a name in C or Fortran. An application's
 * own mpi_exchange or mpi_setup_ is not part of MPI. */
static bool is_standard(const char *function, const char *call)
{
    const char *bare = function + (tolower((unsigned char)*function) == 'p');
    const char *rest = strchr(call, '_') + 1;

    if (names_call_class(call) != CALL_LOCAL)
        return true;
    if (text_starts_with(bare, "MPI") && strchr(bare, '_')[1] == *rest &&
        strpbrk(bare, "abcdefghijklmnopqrstuvwxyz"))
        return true;
    return names_match("Wtime Abort Comm_* Type_* Group_* Pack* Unpack*", rest);
}

bool names_call(const char *function, char call[NAMES_CALL_SIZE])
{
    const char *name = function;
    size_t prefix;
    size_t length;

    if (!function)
        return false;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcmp(function, aliases[i].function) == 0) {
            snprintf(call, NAMES_CALL_SIZE, "%s", aliases[i].call);
            return true;
        }
    }
    length = strcspn(name, "@.");
    /* Open MPI's Fortran entries are also called ompi_NAME_f. */
    if (*name == 'p' || *name == 'P' ||
        (*name == 'o' && length > 2 && !strncmp(name + length - 2, "_f", 2))) {
        name++;
        length--;
    }
    if (strncasecmp(name, "MPI_", 4) != 0 && strncasecmp(name, "MPIX_", 5) != 0)
        return false;
    prefix = strcspn(name, "_") + 1;
    while (length > prefix && name[length - 1] == '_')
        length--;
    for (size_t i = 0; i < COUNT_OF(binding_suffixes); i++) {
        size_t cut = strlen(binding_suffixes[i]);

        if (length > prefix + cut &&
            strncasecmp(name + length - cut, binding_suffixes[i], cut) == 0) {
            length -= cut;
            break;
        }
    }
    if (length <= prefix || length >= NAMES_CALL_SIZE)
        return false;
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)name[i];

        if (!isalnum(letter) && letter != '_')
            return false;
        call[i] = (char)(i <= prefix ? toupper(letter) : tolower(letter));
    }
    call[length] = '\0';
    return is_standard(function, call);
}

enum call_class names_call_class(const char *call)
{
    const char *rest = strchr(call, '_');

    if (!text_starts_with(call, "MPI"))
        return torch_call_class(call);
    for (size_t i = 0; rest && i < COUNT_OF(classes); i++) {
        if (names_match(classes[i].calls, rest + 1))
            return classes[i].class;
    }
    return CALL_LOCAL;
}

bool names_call_only_moves(const char *call)
{
    return names_match("MPI_Barrier MPI_Bcast MPI_Gather* MPI_Scatter* "
                       "MPI_Allgather* MPI_Alltoall* MPI_Neighbor_* MPI_Send* "
                       "MPI_Ssend MPI_Recv",
                       call);
}

bool names_call_follows_poll(const char *call, const char *poll)
{
    if (text_equal(poll, "MPI_Iprobe"))
        return names_match("MPI_Recv MPI_Irecv", call);
    if (text_equal(poll, "MPI_Improbe"))
        return names_match("MPI_Mrecv MPI_Imrecv", call);
    return names_call_class(call) == CALL_START;
}

const char *names_tripwire_call(size_t index)
{
    return index < COUNT_OF(tripwire_calls) ? tripwire_calls[index] : NULL;
}

Pb__Layer names_module_layer(const char *path)
{
    if (!path)
        return PB__LAYER__APPLICATION;
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        if (names_match(layers[i].files, text_basename(path)))
            return layers[i].layer;
    }
    return names_match(communication_paths, path) ? PB__LAYER__COMMUNICATION
                                                  : PB__LAYER__APPLICATION;
}

bool names_is_mpi_library(const char *path)
{
    return path && names_match(MPI_LIBRARIES, text_basename(path));
}

bool names_is_probe(const char *path)
{
    return path && names_match(PROBE, text_basename(path));
}

bool names_is_transport(const char *path)
{
    return path && names_match(TRANSPORTS, text_basename(path)) &&
           !text_starts_with(text_basename(path), "mca_btl_self");
}

const char *names_interpreter(const char *path)
{
    static const char python[] = "python python[23]* libpython* MPI.cpython-* "
                                 "MPI.*.cpython-* MPI.*abi3.so";

    return path && names_match(python, text_basename(path)) ? "Python" : NULL;
}

enum program_role names_program_role(const char *name)
{
    if (names_match(LAUNCHERS, name))
        return PROGRAM_LAUNCHES;
    return names_match(WRAPPERS, name) ? PROGRAM_WRAPS : PROGRAM_OTHER;
}

enum function_role names_function_role(const char *function)
{
    for (size_t i = 0; function && i < COUNT_OF(roles); i++) {
        if (names_match(roles[i].functions, function))
            return roles[i].role;
    }
    return FUNCTION_OTHER;
}

char *names_module(const char *path, struct arena *arena)
{
    char *name = path ? arena_strdup(arena, text_basename(path)) : NULL;
    char *version = name ? strstr(name, ".so.") : NULL;

    if (version) {
        version += strlen(".so.");
        version += strspn(version, "0123456789");
        if (*version == '.' && !version[strspn(version, ".0123456789")])
            *version = '\0';
    }
    return name;
}
