#include "agent/watch/rank.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/death/status.h"
#include "common/base/hash.h"

enum {
    MAX_CANDIDATES = 16,
    EAGER_SEARCHES = 20, /* at every refresh; after that, now and then */
    SEARCH_MS = 5000,
};

void rank_forget(struct rank *rank)
{
    for (size_t i = 0; rank->now.touched && i < rank->thread_count; i++)
        thread_forget(&rank->threads[i]);
    arena_destroy(rank->now.regions_arena);
    rank->now = (struct rank_memory){0};
}

static void forget_program(struct rank *rank)
{
    rank_forget(rank);
    free(rank->threads);
    rank->threads = NULL;
    rank->thread_count = 0;
    arena_destroy(rank->program_arena);
    rank->program_arena = NULL;
    rank->program = NULL;
    rank->searches = 0;
    rank->searched = 0;
    rank->mark = 0;
    tap_close(&rank->tap);
    pulse_clear(&rank->pulse);
}

void rank_release(struct rank *rank)
{
    forget_program(rank);
    if (!rank_is_gone(rank) && rank->exit_fd >= 0)
        close(rank->exit_fd);
    subject_close(&rank->process);
}

static void adopt(struct rank *rank, struct subject *candidate)
{
    if (candidate->pid != rank->process.pid) {
        rank_release(rank);
        rank->exit_fd = status_open_pidfd(candidate->pid);
        rank->exit_listed = false;
    } else {
        subject_close(&rank->process);
    }
    rank->process = *candidate;
}

static bool adopt_if_mpi(struct rank *rank, struct lens *lens,
                         struct subject *candidate)
{
    struct arena *arena = arena_create();
    const Pb__WorkerReply *reply =
        lens_ask(lens, candidate, PB__TASK__INSPECT, NULL, arena);

    if (reply)
        rank->lacks_probe = !reply->inspect->probed;
    else
        rank->searched = 0;
    if (!reply || !reply->inspect->uses_mpi) {
        arena_destroy(arena);
        return false;
    }
    adopt(rank, candidate);
    rank->program_arena = arena;
    rank->program = reply->inspect;
    return true;
}

bool rank_member_descends(const struct rank *rank, size_t index, pid_t ancestor)
{
    pid_t parent = rank->members[index].parent;

    while (parent != ancestor && index-- > 0) {
        if (rank->members[index].pid == parent)
            parent = rank->members[index].parent;
    }
    return parent == ancestor;
}

/* The program is the oldest process with MPI loaded. Shells do not count, as a
 * preloaded tool brings MPI into them too; nor do a dead program's children,
 * which have it from a fork. Until there is one, the oldest process stands for
 * the rank. */
static void search(struct rank *rank, struct lens *lens)
{
    rank->starved = false;
    for (size_t i = 0; i < rank->member_count && i < MAX_CANDIDATES; i++) {
        const struct member *member = &rank->members[i];
        struct subject candidate;

        /* A parent outside the PID namespace is 0 too. */
        if (rank->ended_pid && rank_member_descends(rank, i, rank->ended_pid))
            continue;
        if (subject_open(&candidate, member->pid, member->start_ticks) < 0) {
            rank->starved |= procfs_is_shortage(errno);
            continue;
        }
        if (candidate.pid == rank->process.pid)
            candidate.shunned_until_ms = rank->process.shunned_until_ms;
        if (names_program_role(candidate.stat.name) != PROGRAM_WRAPS &&
            adopt_if_mpi(rank, lens, &candidate))
            return;
        if (rank_is_gone(rank) ? !rank->ended_pid
                               : candidate.pid == rank->process.pid)
            adopt(rank, &candidate);
        else
            subject_close(&candidate);
    }
}

/* Changes when one of its processes comes, goes, or loads other code. */
static uint64_t digest_code(const struct rank *rank)
{
    uint64_t digest = HASH_START;

    for (size_t i = 0; i < rank->member_count && i < MAX_CANDIDATES; i++) {
        pid_t pid = rank->members[i].pid;
        struct proc_stat stat = {0};

        if (pid == rank->process.pid)
            stat = rank->process.stat;
        else
            procfs_stat_of(pid, &stat);
        digest = hash_number(hash_number(digest, stat.image),
                             procfs_library_kb(pid));
    }
    return digest;
}

/* A search makes the worker read all of a process's mappings. */
static void search_if_changed(struct rank *rank, struct lens *lens)
{
    uint64_t digest = digest_code(rank);

    if (digest == rank->searched && !rank_is_gone(rank) && !rank->starved)
        return;
    rank->searched = digest;
    search(rank, lens);
}

bool rank_is_unsettled(const struct rank *rank)
{
    if (rank->program)
        return rank->program->probed && !rank->tap.found;
    return rank->searches < EAGER_SEARCHES || rank->search_ms == 0;
}

bool rank_is_unprobed(const struct rank *rank)
{
    return rank->lacks_probe && !rank_is_unsettled(rank);
}

void rank_refresh(struct rank *rank, struct lens *lens, int64_t now_ms)
{
    uint64_t image = rank->process.stat.image;
    uint64_t cpu_ticks = rank->process.stat.cpu_ticks;

    if (!rank_is_gone(rank) && subject_refresh(&rank->process) < 0) {
        if (rank->program)
            rank->ended_pid = rank->process.pid;
        rank_release(rank);
    } else if (rank->process.stat.image != image) {
        forget_program(rank);
    }
    if (!rank_is_stopped(rank))
        rank->stopped_ms = 0;
    else if (!rank->stopped_ms || rank->process.stat.cpu_ticks != cpu_ticks)
        rank->stopped_ms = now_ms;
    if (!rank->program &&
        (rank->searches < EAGER_SEARCHES || now_ms >= rank->search_ms)) {
        search_if_changed(rank, lens);
        rank->searches += rank->searches < EAGER_SEARCHES;
        rank->search_ms = now_ms + SEARCH_MS;
    }
    if (rank->program && rank->program->probed)
        tap_search(&rank->tap, rank->process.dir, now_ms);
}

static int compare_tids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

void rank_list_threads(struct rank *rank)
{
    int tids[RANK_MAX_THREADS];
    size_t count = procfs_list(rank->process.dir, "task", tids, COUNT_OF(tids));
    struct thread *threads;
    size_t old = 0;

    rank->now.touched = true;
    rank->now.too_many_threads = count > COUNT_OF(tids);
    count -= rank->now.too_many_threads;
    qsort(tids, count, sizeof(*tids), compare_tids);
    threads = xcalloc(count, sizeof(*threads));
    for (size_t i = 0; i < count; i++) {
        while (old < rank->thread_count && rank->threads[old].tid < tids[i])
            thread_forget(&rank->threads[old++]);
        if (old < rank->thread_count && rank->threads[old].tid == tids[i]) {
            threads[i] = rank->threads[old++];
            continue;
        }
        threads[i].tid = tids[i];
        threads[i].is_main = tids[i] == rank->process.pid;
        threads[i].hunt.place = rank->number;
    }
    while (old < rank->thread_count)
        thread_forget(&rank->threads[old++]);
    free(rank->threads);
    rank->threads = threads;
    rank->thread_count = count;
}

bool rank_check_wires(struct rank *rank, int64_t now_ms)
{
    bool progress = false;

    for (size_t i = 0; rank->now.touched && i < rank->thread_count; i++)
        progress |=
            thread_check_wires(&rank->threads[i], rank->program, now_ms);
    return progress;
}

bool rank_has_processes(const struct rank *rank)
{
    struct proc_stat stat;

    for (size_t i = 0; i < rank->member_count && rank_is_gone(rank); i++) {
        if (procfs_stat_of(rank->members[i].pid, &stat) == 0 &&
            stat.start_ticks == rank->members[i].start_ticks &&
            !procfs_exited(&stat))
            return true;
    }
    return !rank_is_gone(rank) || rank->starved;
}
