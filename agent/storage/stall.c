#include "agent/storage/stall.h"

#include <stdlib.h>
#include <string.h>

#include "agent/proc/freezer.h"
#include "agent/watch/blocking.h"

enum {
    MAX_MEMBERS = 16, /* of a rank, beside the program */
    /* A long call that gets on uses more CPU between two looks than this. */
    WORK_NS = 1000000,
};

struct search {
    struct stalls *before;
    struct stalls found;
    int64_t now_ms;
};

static bool is_same(const struct stall *old, const struct stall *now)
{
    return old->start_ticks == now->start_ticks &&
           old->call.number == now->call.number &&
           old->call.sp == now->call.sp && old->call.pc == now->call.pc &&
           memcmp(old->call.arguments, now->call.arguments,
                  sizeof(now->call.arguments)) == 0 &&
           old->io.read_bytes == now->io.read_bytes &&
           old->io.written_bytes == now->io.written_bytes &&
           now->run_ns - old->run_ns < WORK_NS;
}

static struct stall *carry_over(struct search *search, const struct stall *now)
{
    struct arena *arena;
    struct stall *stall;

    for (size_t i = 0; i < search->before->count; i++) {
        stall = search->before->list[i];
        if (stall && stall->tid == now->tid && is_same(stall, now)) {
            search->before->list[i] = NULL;
            stall->run_ns = now->run_ns;
            stall->in_background = now->in_background;
            return stall;
        }
    }
    arena = arena_create();
    stall = arena_copy(arena, now, sizeof(*now));
    stall->arena = arena;
    stall->since_ms = search->now_ms;
    return stall;
}

static void search_thread(struct search *search, const struct rank *rank,
                          const struct subject *process, pid_t tid)
{
    struct stall now = {.rank = rank->number, .pid = process->pid, .tid = tid};
    struct stalls *found = &search->found;
    struct proc_schedstat times;
    struct proc_stat stat;
    int dir = process->dir;

    if (procfs_stat(dir, tid, &stat) < 0 ||
        (stat.state != 'D' && stat.state != 'S') ||
        procfs_syscall(dir, tid, &now.call) < 0 ||
        blocking_of(dir, tid, stat.state, &now.call) != BLOCKING_FILE ||
        procfs_schedstat(dir, tid, &times) < 0 || freezer_holds(dir))
        return;
    procfs_io(dir, tid, &now.io);
    now.start_ticks = process->stat.start_ticks;
    now.run_ns = times.run_ns;
    now.in_background =
        tid != rank->process.pid && rank->process.stat.state == 'R';
    if (!found->list)
        found->list = xcalloc(STALLS_MAX, sizeof(void *));
    if (found->count < STALLS_MAX)
        found->list[found->count++] = carry_over(search, &now);
}

static void search_process(struct search *search, const struct rank *rank,
                           const struct subject *process)
{
    int tids[RANK_MAX_THREADS];
    size_t count = procfs_list(process->dir, "task", tids, COUNT_OF(tids));

    for (size_t i = 0; i < count && i < COUNT_OF(tids); i++)
        search_thread(search, rank, process, tids[i]);
}

static void search_rank(struct search *search, const struct rank *rank)
{
    if (!rank_is_gone(rank))
        search_process(search, rank, &rank->process);
    for (size_t i = 0; i < rank->member_count && i <= MAX_MEMBERS; i++) {
        const struct member *member = &rank->members[i];
        struct subject other;

        if (member->pid == rank->process.pid ||
            subject_open(&other, member->pid, member->start_ticks) < 0)
            continue;
        search_process(search, rank, &other);
        subject_close(&other);
    }
}

void stalls_update(struct stalls *stalls, const struct roster *roster,
                   int64_t now_ms)
{
    struct search search = {.before = stalls, .now_ms = now_ms};

    for (size_t i = 0; i < roster->count; i++)
        search_rank(&search, roster->ranks[i]);
    stalls_clear(stalls);
    *stalls = search.found;
}

void stalls_clear(struct stalls *stalls)
{
    for (size_t i = 0; i < stalls->count; i++) {
        if (stalls->list[i])
            arena_destroy(stalls->list[i]->arena);
    }
    free(stalls->list);
    *stalls = (struct stalls){0};
}
