#include "common/stack/clues.h"

#include <string.h>

#include "common/base/text.h"
#include "common/stack/names.h"

static const struct {
    Pb__Layer layer;
    const char *functions;
    const char *files;
} sources[] = {
    {PB__LAYER__COMMUNICATION,
     "ompi_* opal_* orte_* mca_* pmix_* PMIx_* PMI_* PMI2_* PMIU_* MPIR_* "
     "MPID* MPII_* MPIC_* MPIU_* MPL_* MPI_SGI_* ADIO_* ADIOI_* MPIOI_* "
     "I_MPI_* uc[ptsmc]_* ofi_* psm[23]_* psmi_* ibv_* mlx5_* hcoll_* PAMI*",
     "*/ompi/mca/* */opal/mca/* */opal/runtime/* *src/mpid/* *src/mpi/coll/* "
     "*src/binding/c/*"},
    {PB__LAYER__THREADING,
     "GOMP_* gomp_* __kmp* kmp_flag* omp_set_*lock* tbb::*", "*/libgomp/*"},
    {PB__LAYER__ACCELERATOR,
     "cuda[A-Z]* cu[A-Z][a-z]*Synchronize hip[A-Z]* hsa_* nccl[A-Z]*", ""},
    {PB__LAYER__SYSTEM,
     "__GI_* __libc_* __pthread_* ___pthread_* pthread_* __lll_* lll_* "
     "__futex_* futex_wait* _IO_* _int_malloc _int_free malloc malloc_printerr "
     "free cfree calloc realloc raise gsignal abort exit __run_exit_handlers "
     "__assert_fail* __mem* __str* memcpy memmove memset strlen syscall "
     "sched_yield __sched_yield clock_gettime __clock_gettime __vdso_* "
     "gettimeofday _gfortran* for__* for_[a-z]*_seq* __cxa_* __cxxabiv1::* "
     "__gnu_cxx::__verbose* std::terminate _Unwind_* event_base_loop "
     "epoll_dispatch poll_dispatch start_thread clone clone3 __clone* "
     "__syscall_cancel* __internal_syscall_cancel",
     "*/sysdeps/* ./nptl/* ./malloc/* ./stdlib/* ./libio/* ../csu/* "
     "*/libgfortran/*"},
};

Pb__Layer clues_layer(const char *function, const char *file)
{
    char call[NAMES_CALL_SIZE];

    if (names_call(function, call))
        return PB__LAYER__COMMUNICATION;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if ((function && names_match(sources[i].functions, function)) ||
            (file && names_match(sources[i].files, file)))
            return sources[i].layer;
    }
    return PB__LAYER__APPLICATION;
}

const char *clues_transport(const char *function)
{
    static const char *const transports[][2] = {
        {"UCX", "uc[pt]_*"},
        {"libfabric", "ofi_* fi_cq_read*"},
        {"PSM", "psm[23]_* psmi_*"},
        {"verbs", "ibv_* mlx5_*"},
        {"PAMI", "PAMI*"},
        {"btl_tcp", "mca_btl_tcp_*"},
        {"btl_vader", "mca_btl_vader_*"},
        {"btl_sm", "mca_btl_sm_*"},
        {"btl_openib", "mca_btl_openib_* btl_openib_*"},
    };

    for (size_t i = 0; function && i < COUNT_OF(transports); i++) {
        if (names_match(transports[i][1], function))
            return transports[i][0];
    }
    return NULL;
}

enum function_hint clues_hint(const char *function)
{
    static const char *const hints[] = {
        [HINT_PARKS] = "*pthread_cond_*wait* *pthread_*join* *futex_*wait* "
                       "*pthread_barrier_wait sem_wait sem_timedwait "
                       "__new_sem_wait*",
        [HINT_SLEEPS] = "nanosleep clock_nanosleep sleep usleep pause poll "
                        "ppoll select pselect epoll_wait epoll_pwait waitpid "
                        "wait4 sigwait sigsuspend accept recv recvfrom recvmsg "
                        "__semwait_signal",
        [HINT_FILE] = "read write pread pread64 pwrite pwrite64 readv writev "
                      "open open64 openat close fsync fdatasync fcntl fcntl64 "
                      "flock lockf",
        [HINT_TRAMPOLINE] = "__restore_rt killpg __funlockfile __sigaction "
                            "_sigtramp __kernel_rt_sigreturn _L_unlock_*",
        [HINT_REPORTS] =
            "for__signal_handl* for__issue_diagno* tbk_* ucs_handle_error "
            "ucs_debug_* ucs_error_signal_handler opal_backtrace_* "
            "show_stackframe _gfortran*backtrace* backtrace_handler "
            "MPL_backtrace_show Foam::error::printStack Foam::*::sigHandler "
            "amrex::BLBackTrace::* c10::Error::Error c10::detail::torchCheck* "
            "PetscSignalHandlerDefault",
        [HINT_ABORTS] = "abort __GI_abort",
        [HINT_MAIN] = "main MAIN__ _start __libc_start_* <module>",
        [HINT_NO_RANK] = "orterun orte_daemon prun prun_common HYD_* HYDU_* "
                         "HYDT_* slurm_step_launch_wait_finish "
                         "_worker_loop launch_agent",
    };
    static const char *const prefixes[] = {"__GI_", "__libc_", "__"};
    const char *bare = function;

    if (!function)
        return HINT_NONE;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(bare, prefixes[i]))
            bare += strlen(prefixes[i]);
    }
    for (size_t i = HINT_NONE + 1; i < COUNT_OF(hints); i++) {
        if (names_match(hints[i], function) ||
            (i <= HINT_FILE && names_match(hints[i], bare)))
            return (enum function_hint)i;
    }
    return HINT_NONE;
}
