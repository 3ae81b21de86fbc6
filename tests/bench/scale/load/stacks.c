#include "tests/bench/scale/load/stacks.h"

#include "common/base/hash.h"
#include "common/wire/codec.h"

struct frame {
    const char *function;
    const char *module;
    const char *file;
    Pb__Layer layer;
};

#define MPI(function, module)                                                  \
    {                                                                          \
        function, module, NULL, PB__LAYER__COMMUNICATION                       \
    }
#define LIBC(function)                                                         \
    {                                                                          \
        function, "libc.so.6", NULL, PB__LAYER__SYSTEM                         \
    }
#define OWN(function, file)                                                    \
    {                                                                          \
        function, "solver", "/home/user/solver/src/" file,                     \
            PB__LAYER__APPLICATION                                             \
    }

static const struct frame progress[] = {
    MPI("uct_mm_iface_progress", "libuct.so.0"),
    MPI("ucp_worker_progress", "libucp.so.0"),
    MPI("opal_progress", "libopen-pal.so.40"),
    MPI("ompi_request_default_wait", "libmpi.so.40"),
    {0},
};
static const struct frame reduction[] = {
    MPI("ompi_coll_base_sendrecv_actual", "libmpi.so.40"),
    MPI("ompi_coll_base_allreduce_intra_recursivedoubling", "libmpi.so.40"),
    MPI("ompi_coll_tuned_allreduce_intra_dec_fixed", "mca_coll_tuned.so"),
    MPI("MPI_Allreduce", "libmpi.so.40"),
    OWN("solver::Krylov::dot(solver::Field const&)", "krylov.cpp"),
    {0},
};
static const struct frame halo[] = {
    MPI("MPI_Waitall", "libmpi.so.40"),
    OWN("solver::Halo::finish(solver::Field&)", "halo.cpp"),
    OWN("solver::Stencil::apply(solver::Field&)", "stencil.cpp"),
    {0},
};
static const struct frame coarse[] = {
    MPI("MPI_Wait", "libmpi.so.40"),
    OWN("solver::Multigrid::restrict_to(int)", "multigrid.cpp"),
    OWN("solver::Multigrid::cycle(solver::Field&)", "multigrid.cpp"),
    {0},
};
static const struct frame kernel[] = {
    OWN("solver::Stencil::interior(solver::Field&)", "stencil.cpp"),
    OWN("solver::Stencil::apply(solver::Field&)", "stencil.cpp"),
    {0},
};
static const struct frame trunk[] = {
    OWN("solver::Krylov::solve(solver::Field&, double)", "krylov.cpp"),
    OWN("solver::Pressure::project()", "pressure.cpp"),
    OWN("solver::Stepper::advance(double)", "stepper.cpp"),
    OWN("solver::Simulation::run()", "simulation.cpp"),
    OWN("main", "main.cpp"),
    LIBC("__libc_start_call_main"),
    LIBC("__libc_start_main"),
    {"_start", "solver", NULL, PB__LAYER__APPLICATION},
    {0},
};
static const struct frame event_loop[] = {
    MPI("epoll_wait", "libc.so.6"),
    MPI("event_base_loop", "libevent_core-2.1.so.7"),
    MPI("progress_engine", "libopen-pal.so.40"),
    {0},
};
static const struct frame async_loop[] = {
    MPI("epoll_wait", "libc.so.6"),
    MPI("ucs_event_set_wait", "libucs.so.0"),
    MPI("ucs_async_thread_func", "libucs.so.0"),
    {0},
};
static const struct frame thread_start[] = {
    LIBC("start_thread"), LIBC("clone3"), {0}};

enum place {
    IN_REDUCTION,
    IN_HALO,
    IN_COARSE,
    IN_KERNEL,
    PLACES
};

static const struct path {
    const char *call;
    const struct frame *parts[3]; /* innermost first */
} paths[PLACES] =
    {
        [IN_REDUCTION] = {"MPI_Allreduce", {progress, reduction, trunk}},
        [IN_HALO] = {"MPI_Waitall", {progress, halo, trunk}},
        [IN_COARSE] = {"MPI_Wait", {progress, coarse, trunk}},
        [IN_KERNEL] = {NULL, {kernel, trunk}},
},
  helpers[] = {
      {NULL, {event_loop, thread_start}},
      {NULL, {async_loop, thread_start}},
};

static void add_frame(Pb__Group *group, const struct frame *from,
                      struct arena *arena)
{
    Pb__Frame *frame = codec_new(arena, &pb__frame__descriptor);

    frame->function = (char *)from->function;
    frame->module = (char *)from->module;
    frame->file = (char *)from->file;
    frame->layer = from->layer;
    frame->offset = hash_text(HASH_START, from->function) % 0x100000;
    frame->line = from->file ? 1 + frame->offset % 900 : 0;
    ARENA_APPEND(arena, group->frames, group->n_frames, frame);
}

static Pb__Group *make_group(const struct path *path, Pb__State state,
                             char *ranks, struct arena *arena)
{
    Pb__Group *group = codec_new(arena, &pb__group__descriptor);

    group->ranks = ranks;
    group->state = state;
    group->call = (char *)path->call;
    group->transport = path->call ? "libuct.so.0" : NULL;
    for (size_t i = 0; i < COUNT_OF(path->parts) && path->parts[i]; i++) {
        for (const struct frame *each = path->parts[i]; each->function; each++)
            add_frame(group, each, arena);
    }
    return group;
}

/* Scattered, so that the sets of ranks are far from one range each. */
static enum place place_of(const struct slot *slot, uint32_t rank)
{
    uint64_t lot = (hash_number(HASH_START, rank) >> 16) % 100;

    if (rank == slot->culprit)
        return IN_KERNEL;
    if (lot < 10)
        return lot < 2 ? IN_COARSE : IN_HALO;
    return IN_REDUCTION;
}

void stacks_add(Pb__Report *report, const struct slot *slot, uint32_t node,
                struct arena *arena)
{
    struct rankset sets[PLACES] = {0};

    for (uint32_t i = 0; i < PLAN_RANKS_PER_NODE; i++) {
        uint32_t rank = plan_rank(slot, node, i);

        rankset_add(&sets[place_of(slot, rank)], rank);
    }
    for (enum place place = 0; place < PLACES; place++) {
        Pb__State state =
            place == IN_KERNEL ? PB__STATE__STOPPED : PB__STATE__WAITING;

        if (sets[place].range_count > 0)
            ARENA_APPEND(arena, report->groups, report->n_groups,
                         make_group(&paths[place], state,
                                    rankset_text(&sets[place], arena), arena));
        rankset_clear(&sets[place]);
    }
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        ARENA_APPEND(
            arena, report->threads, report->n_threads,
            make_group(&helpers[i], PB__STATE__SLEEPING, report->ranks, arena));
}
