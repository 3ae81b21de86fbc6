/* Each process is examined when it appears, and again at growing intervals,
 * since a launcher's child has no rank until it has called exec. */
#include "agent/discover/census.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/discover/examine.h"
#include "agent/discover/mark.h"
#include "agent/discover/rations.h"
#include "agent/discover/tally.h"
#include "common/base/clock.h"
#include "common/stack/names.h"
#include "common/wire/codec.h"

enum {
    RELIST_MS = 10000,
    MAX_RECHECK_MS = 60000,
    SELDOM_RECHECK_MS = 600000,
    SETTLED_MS = 10000,
    STUCK_RECHECK_MS = 30000,
    LONE_LAUNCHER_MS = 3000,
    /* A rank with one thread takes 5, so one user gets a third of them. */
    DESCRIPTORS_PER_RANK = 16,
};

struct census {
    struct arena *arena;
    struct processes processes;
    struct rations rations;
    struct log_gate rationing;
    struct tally tally;
    uint64_t digest;  /* of the last result */
    pid_t *witnesses; /* the oldest process of each job */
    size_t witness_count;
    bool may_be_lone;
};

struct census *census_create(pid_t root, const Pb__JobKey *job,
                             const char *node)
{
    struct census *census = xcalloc(1, sizeof(*census));

    census->arena = arena_create();
    census->tally.job = job ? codec_copy(census->arena, &job->base) : NULL;
    census->tally.node = arena_strdup(census->arena, node);
    if (!job)
        census->tally.max_ranks = sysconf(_SC_OPEN_MAX) / DESCRIPTORS_PER_RANK;
    census->processes.root = root;
    census->may_be_lone = job != NULL;
    return census;
}

void census_follow_mark(struct census *census, const char *slurm_job)
{
    census->processes.slurm_job = arena_strdup(census->arena, slurm_job);
}

void census_destroy(struct census *census)
{
    if (!census)
        return;
    processes_clear(&census->processes);
    rations_clear(&census->rations);
    free(census->witnesses);
    arena_destroy(census->arena);
    free(census);
}

/* The log of one job's agent is that job's standard error, so it keeps quiet.
 */
static void spend_ration(struct census *census, uid_t uid)
{
    if (rations_spend(&census->rations, uid) && !census->tally.job)
        log_seldom(&census->rationing, LOG_LEVEL_WARNING,
                   "uid %u has many new processes: only %d a second are "
                   "examined, so its ranks may be found late",
                   uid, RATIONS_EXAMINATIONS * 1000 / RATIONS_PERIOD_MS);
}

static void visit(struct census *census, struct process *process,
                  int64_t now_ms)
{
    int64_t age_ms = now_ms - process->seen_ms;
    int64_t most_ms =
        census_is_idle(census) ? SELDOM_RECHECK_MS : MAX_RECHECK_MS;
    struct rations *rations = &census->rations;

    /* The uid is 0 until it has been read. */
    if (process->uid && !rations_allow(rations, process->uid, now_ms))
        return;
    /* Whatever program a rank goes on to run, it is seldom another rank. */
    process->due_ms = now_ms + (process->is_member && age_ms >= SETTLED_MS
                                    ? SELDOM_RECHECK_MS
                                    : MIN(age_ms / 2, most_ms));
    if (!examine_is_needed(&census->processes, process))
        return;
    if (!rations_allow(rations, process->uid, now_ms)) {
        process->due_ms = now_ms;
    } else if (examine(&census->processes, process, !census->tally.job) < 0) {
        process->due_ms += STUCK_RECHECK_MS;
        rations_note_stuck(rations, process->uid, clock_now_ms());
    } else {
        spend_ration(census, process->uid);
        census->may_be_lone &= !process->is_member;
    }
}

/* A task of Slurm's is root's, and unmarked, until it has called exec. */
static void visit_stranger(struct census *census, struct process *process,
                           int64_t now_ms)
{
    process->due_ms =
        now_ms + MIN((now_ms - process->seen_ms) / 2, MAX_RECHECK_MS);
    if (mark_examine(&census->processes, process, census->tally.job->id) < 0)
        process->due_ms += STUCK_RECHECK_MS;
    if (process->in_scope)
        process->due_ms = now_ms;
}

/* Parents were learnt before their children, and so are examined first. */
static void visit_due(struct census *census, int64_t now_ms)
{
    struct processes *processes = &census->processes;

    processes->due_ms = INT64_MAX;
    for (struct process *p = processes->table; p; p = p->hh.next) {
        if (!p->in_scope && !processes->slurm_job)
            continue;
        if (!p->in_scope && p->due_ms <= now_ms)
            visit_stranger(census, p, now_ms);
        if (p->in_scope && p->due_ms <= now_ms)
            visit(census, p, now_ms);
        processes->due_ms = MIN(processes->due_ms, p->due_ms);
    }
}

static const char *find_lone_launcher(struct census *census, int64_t now_ms)
{
    struct proc_stat stat;

    for (struct process *p = census->processes.table; p; p = p->hh.next) {
        if (p->in_scope && now_ms - p->seen_ms >= LONE_LAUNCHER_MS &&
            names_program_role(p->stat.name) == PROGRAM_LAUNCHES &&
            procfs_stat_of(p->pid, &stat) == 0 && stat.state == 'S') {
            census->may_be_lone = false;
            return p->stat.name;
        }
    }
    return NULL;
}

/* An exit uses no pid, yet the end of a job should be noticed at once. */
static bool suspects_exit(const struct census *census, int64_t now_ms)
{
    if (!census_is_idle(census) &&
        now_ms - census->processes.listed_ms >= RELIST_MS)
        return true;
    for (size_t i = 0; i < census->witness_count; i++) {
        if (getpgid(census->witnesses[i]) < 0)
            return true;
    }
    return false;
}

bool census_is_idle(const struct census *census)
{
    return !census->tally.job && census->witness_count == 0;
}

static void choose_witnesses(struct census *census,
                             const struct census_result *result)
{
    census->witnesses =
        xreallocarray(census->witnesses, result->job_count + 1, sizeof(pid_t));
    census->witness_count = result->job_count;
    for (size_t i = 0; i < result->job_count; i++)
        census->witnesses[i] = result->jobs[i].oldest;
}

static struct census_result *make_result(struct census *census,
                                         const char *lone)
{
    struct processes *processes = &census->processes;
    uint64_t before = census->digest;
    struct census_result *result;
    struct arena *arena;

    if (!processes->changed && !lone)
        return NULL;
    processes->changed = false;
    arena = arena_create();
    result = arena_alloc(arena, 1, sizeof(*result));
    result->arena = arena;
    result->lone_launcher = arena_strdup(arena, lone);
    census->digest = tally_up(&census->tally, processes, result);
    choose_witnesses(census, result);
    if (census->digest != before || lone)
        return result;
    census_result_destroy(result);
    return NULL;
}

struct census_result *census_scan(struct census *census, int64_t now_ms)
{
    struct processes *processes = &census->processes;
    const char *lone = NULL;

    processes_refresh(processes, suspects_exit(census, now_ms), now_ms);
    if (now_ms >= processes->due_ms)
        visit_due(census, now_ms);
    if (census->may_be_lone)
        lone = find_lone_launcher(census, now_ms);
    return make_result(census, lone);
}

/* Its owner can only be taken to be its parent's, which under slurmstepd it is
 * not. */
static void examine_dead(struct census *census, const struct lead *lead,
                         int64_t now_ms)
{
    struct processes *processes = &census->processes;
    bool with_job = !census->tally.job;
    const struct process *parent;
    struct process *process;

    processes_prompt(processes, lead->parent, now_ms);
    visit_due(census, now_ms);
    parent = processes_find(processes, lead->parent);
    if (!parent || !parent->in_scope || (with_job && parent->uid == 0))
        return;
    process = processes_get_dead(processes, lead->pid, parent);
    if (!process->is_member)
        examine_with(processes, process, &lead->remains, with_job);
}

struct census_result *census_check(struct census *census,
                                   const struct lead *leads, size_t count,
                                   int64_t now_ms)
{
    for (size_t i = 0; i < count; i++) {
        if (leads[i].remains.size > 0)
            examine_dead(census, &leads[i], now_ms);
        else
            processes_prompt(&census->processes, leads[i].pid, now_ms);
    }
    visit_due(census, now_ms);
    return make_result(census, NULL);
}

void census_result_destroy(struct census_result *result)
{
    for (size_t i = 0; i < result->job_count; i++)
        profile_destroy(result->jobs[i].profile);
    arena_destroy(result->arena);
}
