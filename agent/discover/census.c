/* Each process is examined when it appears, and again at growing intervals,
 * since a launcher's child has no rank until it has called exec. While the
 * kernel hands out no new pid, a scan costs one small read. */
#include "agent/discover/census.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "agent/proc/procfs.h"
#include "common/base/text.h"
#include "common/stack/names.h"
#include "common/wire/codec.h"

enum {
    RELIST_MS = 10000, /* notices exits, which use no pid */
    MAX_RECHECK_MS = 60000,
    STUCK_RECHECK_MS = 30000,
    LONE_LAUNCHER_MS = 3000,
    MAX_DEPTH = 64,
};

struct process {
    pid_t pid;
    ino_t inode;           /* changes if the pid is used again */
    struct proc_stat stat; /* but parent stays as first seen */
    bool listed;
    bool in_scope;
    bool is_member;
    bool examined;
    struct identity identity;
    pid_t launcher;
    int64_t seen_ms;
    int64_t due_ms;
    UT_hash_handle hh;
};

struct census {
    struct arena *arena;
    const Pb__JobKey *job;
    pid_t root;
    struct process *processes;
    char last_pid[16];
    int64_t listed_ms;
    int64_t due_ms;
    bool changed;
    bool may_be_lone;
};

struct census *census_create(pid_t root, const Pb__JobKey *job)
{
    struct census *census = xcalloc(1, sizeof(*census));

    census->arena = arena_create();
    census->job = codec_copy(census->arena, &job->base);
    census->root = root;
    census->may_be_lone = true;
    return census;
}

static void forget(struct census *census, struct process *process)
{
    census->changed |= process->is_member;
    HASH_DEL(census->processes, process);
    free(process);
}

void census_destroy(struct census *census)
{
    struct process *process;

    if (!census)
        return;
    process = census->processes;
    HASH_CLEAR(hh, census->processes);
    while (process) {
        struct process *next = process->hh.next;

        free(process);
        process = next;
    }
    arena_destroy(census->arena);
    free(census);
}

static struct process *find(const struct census *census, pid_t pid)
{
    struct process *process;

    HASH_FIND_INT(census->processes, &pid, process);
    return process;
}

static struct process *learn(struct census *census, pid_t pid, int64_t now_ms,
                             int depth)
{
    struct process *process = find(census, pid);
    const struct process *parent;
    struct proc_stat stat;

    if (process || depth > MAX_DEPTH || procfs_stat_of(pid, &stat) < 0)
        return process;
    parent = learn(census, stat.parent, now_ms, depth + 1);
    /* Its parent has just exited: the next scan finds who adopted it. */
    if (!parent && procfs_stat_of(pid, &stat) == 0)
        parent = learn(census, stat.parent, now_ms, depth + 1);
    process = xcalloc(1, sizeof(*process));
    process->pid = pid;
    process->stat = stat;
    process->listed = true;
    process->in_scope =
        stat.parent == census->root || (parent && parent->in_scope);
    process->seen_ms = now_ms;
    HASH_ADD_INT(census->processes, pid, process);
    census->due_ms = now_ms;
    return process;
}

static void note_entry(struct census *census, pid_t pid, ino_t inode,
                       int64_t now_ms)
{
    struct process *process = find(census, pid);
    struct proc_stat stat;

    if (process && process->inode && process->inode != inode &&
        (procfs_stat_of(pid, &stat) < 0 ||
         stat.start_ticks != process->stat.start_ticks))
        forget(census, process);
    process = learn(census, pid, now_ms, 0);
    if (process) {
        process->inode = inode;
        process->listed = true;
    }
}

static void list_processes(struct census *census, int64_t now_ms)
{
    DIR *proc = opendir("/proc");
    const struct dirent *entry;
    struct process *process;
    struct process *next;

    if (!proc)
        return;
    while ((entry = readdir(proc))) {
        uint64_t pid;

        if (text_to_number(entry->d_name, INT_MAX, &pid))
            note_entry(census, (pid_t)pid, entry->d_ino, now_ms);
    }
    closedir(proc);
    HASH_ITER (hh, census->processes, process, next) {
        if (process->listed)
            process->listed = false;
        else
            forget(census, process);
    }
    census->listed_ms = now_ms;
}

static bool pids_were_used(struct census *census)
{
    char text[128];
    const char *last;

    if (procfs_read(AT_FDCWD, 0, "/proc/loadavg", text, sizeof(text)) < 0 ||
        !(last = strrchr(text, ' ')))
        return true;
    if (strcmp(last, census->last_pid) == 0)
        return false;
    snprintf(census->last_pid, sizeof(census->last_pid), "%s", last);
    return true;
}

static void name_after_launcher(struct process *process)
{
    struct strings arguments;

    strings_read(process->launcher, "cmdline", &arguments);
    identity_from_launcher(&arguments, process->launcher, &process->identity);
    free(arguments.bytes);
}

/* Whether own is just what a member's child inherits from it. */
static bool is_inherited(const struct identity *own,
                         const struct identity *parent)
{
    return own->rank == parent->rank && own->size == parent->size &&
           (!own->world[0] || strcmp(own->world, parent->world) == 0);
}

static void identify(struct census *census, struct process *process,
                     const struct strings *environment)
{
    const struct process *parent = find(census, process->stat.parent);
    struct identity own;
    bool is_rank = identity_from_environment(environment, &own);

    if (parent && parent->is_member &&
        (!is_rank || is_inherited(&own, &parent->identity))) {
        process->identity = parent->identity;
        process->launcher = parent->launcher;
    } else {
        /* An orphan's world can no longer be told from its launcher. */
        if (!is_rank ||
            (!own.world[0] && process->stat.parent == census->root) ||
            (process->is_member && is_inherited(&own, &process->identity)))
            return;
        process->identity = own;
        process->launcher = process->stat.parent;
        if (!own.world[0])
            name_after_launcher(process);
    }
    process->is_member = true;
    census->changed = true;
    census->may_be_lone = false;
}

static void examine(struct census *census, struct process *process,
                    int64_t now_ms)
{
    int64_t age_ms = now_ms - process->seen_ms;
    struct strings environment;
    struct proc_stat stat;

    process->due_ms =
        now_ms + (age_ms / 2 < MAX_RECHECK_MS ? age_ms / 2 : MAX_RECHECK_MS);
    if (procfs_stat_of(process->pid, &stat) < 0 || procfs_exited(&stat) ||
        (process->examined && stat.image == process->stat.image))
        return;
    if (strings_read(process->pid, "environ", &environment) < 0 &&
        errno == ETIMEDOUT) {
        process->due_ms += STUCK_RECHECK_MS;
        return;
    }
    stat.parent = process->stat.parent;
    process->stat = stat;
    /* The environment is empty for a moment during exec. */
    process->examined = environment.size > 0;
    identify(census, process, &environment);
    free(environment.bytes);
}

/* Parents were learnt before their children, and so are examined first. */
static void examine_due(struct census *census, int64_t now_ms)
{
    census->due_ms = INT64_MAX;
    for (struct process *p = census->processes; p; p = p->hh.next) {
        /* NOLINTNEXTLINE(clang-analyzer-*): it misreads uthash */
        if (!p->in_scope)
            continue;
        if (p->due_ms <= now_ms)
            examine(census, p, now_ms);
        if (p->due_ms < census->due_ms)
            census->due_ms = p->due_ms;
    }
}

static const char *find_lone_launcher(struct census *census, int64_t now_ms)
{
    struct proc_stat stat;

    for (struct process *p = census->processes; p; p = p->hh.next) {
        if (p->in_scope && now_ms - p->seen_ms >= LONE_LAUNCHER_MS &&
            names_program_role(p->stat.name) == PROGRAM_LAUNCHES &&
            procfs_stat_of(p->pid, &stat) == 0 && stat.state == 'S') {
            census->may_be_lone = false;
            return p->stat.name;
        }
    }
    return NULL;
}

static int compare_members(const void *left, const void *right)
{
    const struct process *a = *(const struct process *const *)left;
    const struct process *b = *(const struct process *const *)right;
    int order = strcmp(a->identity.world, b->identity.world);

    if (order)
        return order;
    if (a->identity.rank != b->identity.rank)
        return a->identity.rank < b->identity.rank ? -1 : 1;
    if (a->stat.start_ticks != b->stat.start_ticks)
        return a->stat.start_ticks < b->stat.start_ticks ? -1 : 1;
    return a->pid - b->pid;
}

static struct sighting new_sighting(const struct census *census,
                                    const struct process *first,
                                    struct arena *arena)
{
    const struct process *launcher = find(census, first->launcher);
    struct sighting world = {
        .job = *(Pb__JobKey *)codec_copy(arena, &census->job->base),
        .world = arena_strdup(arena, first->identity.world),
        .size = first->identity.size,
        .elsewhere = first->identity.elsewhere,
    };

    for (int i = 0; i < SIGHTING_LAUNCHERS && launcher && launcher->in_scope;
         i++) {
        world.launchers[i] = launcher->pid;
        launcher = find(census, launcher->stat.parent);
    }
    return world;
}

static void collect_worlds(const struct census *census,
                           struct census_result *result)
{
    struct arena *arena = result->arena;
    const struct process **members = NULL;
    struct sighting *world = NULL;
    size_t count = 0;

    for (const struct process *p = census->processes; p; p = p->hh.next) {
        if (p->is_member)
            ARENA_APPEND(arena, members, count, p);
    }
    if (members)
        qsort(members, count, sizeof(*members), compare_members);
    for (size_t i = 0; i < count; i++) {
        const struct process *p = members[i];
        struct member member = {p->identity.rank, p->pid, p->stat.parent,
                                p->stat.start_ticks};

        if (!world || strcmp(world->world, p->identity.world) != 0) {
            ARENA_APPEND(arena, result->worlds, result->world_count,
                         new_sighting(census, p, arena));
            world = &result->worlds[result->world_count - 1];
        }
        if (member.rank < world->size)
            ARENA_APPEND(arena, world->members, world->member_count, member);
    }
}

static struct census_result *make_result(struct census *census,
                                         const char *lone)
{
    struct census_result *result;
    struct arena *arena;

    if (!census->changed && !lone)
        return NULL;
    census->changed = false;
    arena = arena_create();
    result = arena_alloc(arena, 1, sizeof(*result));
    result->arena = arena;
    result->lone_launcher = arena_strdup(arena, lone);
    collect_worlds(census, result);
    return result;
}

struct census_result *census_scan(struct census *census, int64_t now_ms)
{
    const char *lone = NULL;

    if (pids_were_used(census) || now_ms - census->listed_ms >= RELIST_MS)
        list_processes(census, now_ms);
    if (now_ms >= census->due_ms)
        examine_due(census, now_ms);
    if (census->may_be_lone)
        lone = find_lone_launcher(census, now_ms);
    return make_result(census, lone);
}

/* The next listing forgets it again. */
static void learn_dead(struct census *census, const struct lead *lead,
                       int64_t now_ms)
{
    const struct process *parent = learn(census, lead->parent, now_ms, 0);
    struct process *process = find(census, lead->pid);

    if (!parent || !parent->in_scope || (process && process->is_member))
        return;
    if (!process) {
        process = xcalloc(1, sizeof(*process));
        process->pid = lead->pid;
        process->stat.parent = lead->parent;
        HASH_ADD_INT(census->processes, pid, process);
    }
    identify(census, process, &lead->remains);
}

struct census_result *census_check(struct census *census,
                                   const struct lead *leads, size_t count,
                                   int64_t now_ms)
{
    for (size_t i = 0; i < count; i++) {
        struct process *process = learn(census, leads[i].pid, now_ms, 0);

        if (leads[i].remains.size > 0)
            learn_dead(census, &leads[i], now_ms);
        else if (process)
            process->due_ms = now_ms;
    }
    examine_due(census, now_ms);
    return make_result(census, NULL);
}
