#include "agent/discover/tally.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/hash.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A process with the job that it counts for. */
struct entry {
    const struct process *process;
    Pb__JobKey job;
    enum scheduler scheduler;
    bool knows_attempt;
};

/* The same on each of the world's nodes, and unlike any scheduler's. */
static char *id_of_world(const struct tally *tally,
                         const struct identity *identity, struct arena *arena)
{
    uint64_t hash = hash_text(identity->salt, identity->world);

    if (identity->local)
        hash = hash_text(hash, tally->node);
    return arena_printf(arena, "mpi-%012" PRIx64,
                        (hash ^ hash >> 48) & UINT64_C(0xffffffffffff));
}

static bool make_entry(const struct tally *tally, const struct process *process,
                       struct entry *entry, struct arena *arena)
{
    const struct placement *placement = &process->placement;
    enum scheduler scheduler = placement->job.scheduler;

    *entry = (struct entry){process, PB__JOB_KEY__INIT, SCHEDULER_NONE, true};
    entry->job.uid = process->uid;
    if (scheduler && (placement->contained || !tally->confines[scheduler])) {
        entry->scheduler = scheduler;
        entry->job.id = (char *)placement->job.id;
        entry->job.attempt = placement->job.attempt;
        entry->knows_attempt = placement->knows_attempt;
        return true;
    }
    if (tally->job)
        entry->job = *tally->job;
    else if (process->is_member)
        entry->job.id = id_of_world(tally, &process->identity, arena);
    return process->is_member;
}

static int compare_ids(const struct entry *a, const struct entry *b)
{
    return a->job.uid != b->job.uid ? ORDER(a->job.uid, b->job.uid)
                                    : strcmp(a->job.id, b->job.id);
}

static int compare_jobs(const struct entry *a, const struct entry *b)
{
    int order = compare_ids(a, b);

    return order ? order : ORDER(a->job.attempt, b->job.attempt);
}

static int compare_ages(const struct process *a, const struct process *b)
{
    return a->stat.start_ticks != b->stat.start_ticks
               ? ORDER(a->stat.start_ticks, b->stat.start_ticks)
               : ORDER(a->pid, b->pid);
}

/* Within a job, those that know the attempt come first. */
static int by_id(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = compare_ids(a, b);

    return order ? order : ORDER(b->knows_attempt, a->knows_attempt);
}

/* Within a job, members come last: by world, by rank, and oldest first. */
static int by_rank(const void *left, const void *right)
{
    const struct process *a = ((const struct entry *)left)->process;
    const struct process *b = ((const struct entry *)right)->process;
    int order = compare_jobs(left, right);

    if (!order)
        order = ORDER(a->is_member, b->is_member);
    if (!order && a->is_member)
        order = strcmp(a->identity.world, b->identity.world);
    if (!order && a->is_member)
        order = ORDER(a->identity.rank, b->identity.rank);
    return order ? order : compare_ages(a, b);
}

/* A process that only its cgroup places, such as an adopted login, takes the
 * attempt from the job's others. Alone it is left out, unless it is a rank.
 * Returns the new count. */
static size_t settle_attempts(struct entry *entries, size_t count)
{
    size_t kept = 0;

    qsort(entries, count, sizeof(*entries), by_id);
    for (size_t i = 0; i < count; i++) {
        struct entry entry = entries[i];

        if (!entry.knows_attempt && kept > 0 &&
            compare_ids(&entries[kept - 1], &entry) == 0)
            entry.job.attempt = entries[kept - 1].job.attempt;
        else if (!entry.knows_attempt && !entry.process->is_member)
            continue;
        entries[kept++] = entry;
    }
    return kept;
}

static struct sighting new_sighting(const struct processes *processes,
                                    const Pb__JobKey *job,
                                    const struct process *first,
                                    struct arena *arena)
{
    const struct process *launcher = processes_find(processes, first->launcher);
    struct sighting world = {
        .job = *job,
        .world = arena_strdup(arena, first->identity.world),
        .size = first->identity.size,
        .elsewhere = first->identity.elsewhere,
        .digest = hash_text(HASH_START, first->identity.world),
    };

    /* Of a marked rank it is slurmstepd, which is not in scope. */
    if (processes->slurm_job && launcher && launcher->pid != processes->root)
        world.launchers[0] = launcher->pid;
    for (int i = 0; i < SIGHTING_LAUNCHERS && launcher && launcher->in_scope;
         i++) {
        world.launchers[i] = launcher->pid;
        launcher = processes_find(processes, launcher->stat.parent);
    }
    return world;
}

static void add_worlds(const struct processes *processes,
                       const struct entry *entries, size_t count,
                       struct census_result *result)
{
    struct arena *arena = result->arena;
    struct sighting *world = NULL;
    Pb__JobKey job = entries->job;

    job.id = arena_strdup(arena, job.id);
    for (size_t i = 0; i < count; i++) {
        const struct process *p = entries[i].process;
        struct member member = {p->identity.rank, p->pid, p->stat.parent,
                                p->stat.start_ticks};

        if (!p->is_member)
            continue;
        if (!world || strcmp(world->world, p->identity.world) != 0) {
            ARENA_APPEND(arena, result->worlds, result->world_count,
                         new_sighting(processes, &job, p, arena));
            world = &result->worlds[result->world_count - 1];
        }
        if (member.rank < world->size)
            ARENA_APPEND(arena, world->members, world->member_count, member);
        world->digest = hash_number(hash_number(world->digest, p->pid),
                                    p->stat.image + member.rank);
    }
}

static void add_job(const struct entry *entries, size_t count,
                    struct census_result *result)
{
    struct presence job = {.job = entries->job,
                           .scheduler = entries->scheduler};
    const struct process *oldest = entries->process;
    const struct process *top = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct process *p = entries[i].process;

        job.contained |= p->placement.contained;
        job.opted_out |= p->opted_out;
        job.first_node |= p->is_member && p->identity.rank == 0;
        if (compare_ages(p, oldest) < 0)
            oldest = p;
        if (p->profile && (!top || compare_ages(p, top) < 0))
            top = p;
    }
    job.job.id = arena_strdup(result->arena, job.job.id);
    job.oldest = oldest->pid;
    job.start_ticks = oldest->stat.start_ticks;
    job.profile = top ? profile_copy(top->profile) : NULL;
    if (top && job.scheduler && top->profile->facts->has_first_node)
        job.first_node = top->profile->facts->first_node;
    ARENA_APPEND(result->arena, result->jobs, result->job_count, job);
}

static bool is_same_rank(const struct process *a, const struct process *b)
{
    return a->is_member && a->identity.rank == b->identity.rank &&
           strcmp(a->identity.world, b->identity.world) == 0;
}

/* How many of a job's entries fit, as *ranks of its user are counted up. */
static size_t count_fitting(struct tally *tally, const struct entry *entries,
                            size_t count, size_t *ranks)
{
    for (size_t i = 0; i < count && tally->max_ranks; i++) {
        const struct process *p = entries[i].process;

        if (!p->is_member || (i > 0 && is_same_rank(entries[i - 1].process, p)))
            continue;
        if (++*ranks <= tally->max_ranks)
            continue;
        log_seldom(&tally->excess, LOG_LEVEL_WARNING,
                   "uid %u has more than %zu ranks on this node, and the rest "
                   "are not watched",
                   entries->job.uid, tally->max_ranks);
        return i;
    }
    return count;
}

static void add_all(struct tally *tally, const struct processes *processes,
                    const struct entry *entries, size_t count,
                    struct census_result *result)
{
    size_t of_user = 0;
    size_t ranks = 0;

    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct entry *job = &entries[first];

        while (end < count && compare_jobs(job, &entries[end]) == 0)
            end++;
        if (first > 0 && job->job.uid != job[-1].job.uid)
            of_user = ranks = 0;
        if (!job->process->placement.contained &&
            ++of_user > CENSUS_MAX_JOBS_OF_USER) {
            log_seldom(&tally->crowding, LOG_LEVEL_WARNING,
                       "uid %u has more than %d jobs outside a scheduler's "
                       "cgroups, and the rest are not watched",
                       job->job.uid, CENSUS_MAX_JOBS_OF_USER);
            continue;
        }
        add_worlds(processes, job,
                   count_fitting(tally, job, end - first, &ranks), result);
        if (!tally->job)
            add_job(job, end - first, result);
    }
}

static uint64_t digest_of(const struct census_result *result)
{
    uint64_t digest = HASH_START;

    for (size_t i = 0; i < result->world_count; i++)
        digest = hash_number(digest, result->worlds[i].digest);
    for (size_t i = 0; i < result->job_count; i++) {
        const struct presence *job = &result->jobs[i];
        const uint64_t numbers[] = {job->job.uid,   job->job.attempt,
                                    job->contained, job->opted_out,
                                    job->oldest,    job->profile != NULL};

        digest = hash_bytes(hash_text(digest, job->job.id), numbers,
                            sizeof(numbers));
    }
    return digest;
}

uint64_t tally_up(struct tally *tally, const struct processes *processes,
                  struct census_result *result)
{
    struct arena *scratch = arena_create();
    struct entry *entries = arena_alloc(
        scratch, HASH_COUNT(processes->table) + 1, sizeof(*entries));
    size_t count = 0;

    for (const struct process *p = processes->table; p; p = p->hh.next)
        tally->confines[p->placement.job.scheduler] |= p->placement.contained;
    for (const struct process *p = processes->table; p; p = p->hh.next)
        count += make_entry(tally, p, &entries[count], scratch);
    count = settle_attempts(entries, count);
    qsort(entries, count, sizeof(*entries), by_rank);
    add_all(tally, processes, entries, count, result);
    arena_destroy(scratch);
    return digest_of(result);
}
