#include "agent/death/deaths.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/death/autopsy.h"
#include "agent/death/coroner.h"
#include "agent/death/oom.h"
#include "agent/discover/torchrun.h"
#include "agent/python/exit.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/stack/merge.h"
#include "common/wire/codec.h"

#define OOM_PAUSE_NS INT64_C(4000000000)

enum {
    LINES_TIMEOUT_MS = DEATHS_TIMEOUT_MS * 3 / 4,
    MAX_STACKS = 32,
};

/* Of a rank's processes, the one that comes last here stands for it. */
enum standing {
    STANDING_NONE,
    STANDING_TOP,     /* the one that the launcher started */
    STANDING_FAULTED, /* a wrapper's child, not known to use MPI, that faulted
                       */
    STANDING_PROGRAM,
};

struct fate {
    uint32_t rank;
    pid_t grouped_pid; /* the process whose cgroup that is */
    struct oom_group cgroup;
    pid_t unprobed_pid; /* as the coroner was last told, or 0 */
    enum standing standing;
    bool top_ended;
    struct arena *arena; /* holds the autopsy; NULL without one */
    struct autopsy autopsy;
    UT_hash_handle hh;
};

struct deaths {
    struct fate *fates; /* a hash table by rank */
    struct oom oom;
    bool uses_mpi;
    struct arena *context_arena;
    Pb__Context *context; /* or NULL */
};

static void *create(const struct scene *scene)
{
    struct deaths *deaths = xcalloc(1, sizeof(*deaths));

    (void)scene;
    deaths->oom = oom_start(life_now_ns());
    return deaths;
}

static void destroy(void *state)
{
    struct deaths *deaths = state;
    struct fate *fate = deaths->fates;

    HASH_CLEAR(hh, deaths->fates);
    while (fate) {
        struct fate *next = fate->hh.next;

        oom_group_clear(&fate->cgroup);
        arena_destroy(fate->arena);
        free(fate);
        fate = next;
    }
    arena_destroy(deaths->context_arena);
    free(deaths);
}

/* NULL if there is no room. */
static struct fate *fate_of(struct deaths *deaths, uint32_t rank)
{
    struct fate *fate;

    HASH_FIND(hh, deaths->fates, &rank, sizeof(rank), fate);
    if (fate || HASH_COUNT(deaths->fates) >= ROSTER_MAX_RANKS)
        return fate;
    fate = xcalloc(1, sizeof(*fate));
    fate->rank = rank;
    HASH_ADD(hh, deaths->fates, rank, sizeof(rank), fate);
    return fate;
}

static void note_probe(struct fate *fate, const struct rank *rank,
                       struct coroner *coroner)
{
    pid_t unprobed = rank_is_unprobed(rank) ? rank->process.pid : 0;

    if (unprobed == fate->unprobed_pid)
        return;
    if (fate->unprobed_pid)
        coroner_note_probe(coroner, fate->unprobed_pid, false);
    if (unprobed)
        coroner_note_probe(coroner, unprobed, true);
    fate->unprobed_pid = unprobed;
}

/* Returns a rank's live process, or else our own. */
static pid_t follow_the_living(struct deaths *deaths, const struct scene *scene)
{
    const struct roster *roster = scene->roster;
    pid_t witness = getpid();

    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];
        struct fate *fate = fate_of(deaths, rank->number);

        if (!fate || rank_is_gone(rank))
            continue;
        witness = rank->process.pid;
        if (fate->grouped_pid != witness)
            oom_group_find(&fate->cgroup, witness);
        fate->grouped_pid = witness;
        note_probe(fate, rank, scene->setup->coroner);
    }
    return witness;
}

/* A program with MPI linked into it is known to the roster alone. */
static bool is_program(const struct life *life, const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];

        if (rank->number == life->rank &&
            (rank->ended_pid == life->pid ||
             (rank->program && rank->process.pid == life->pid)))
            return true;
    }
    return life_is_program(life) && !life->offspring;
}

static bool is_top(const struct life *life)
{
    return life->parent == life->launchers[0];
}

static enum standing standing_of(const struct life *life,
                                 const struct roster *roster)
{
    if (is_program(life, roster))
        return STANDING_PROGRAM;
    if (life->status > 0 && life_is_fault(WTERMSIG(life->status)) &&
        !life->offspring)
        return STANDING_FAULTED;
    return is_top(life) ? STANDING_TOP : STANDING_NONE;
}

static void keep_context(struct deaths *deaths, const Pb__Context *context)
{
    arena_destroy(deaths->context_arena);
    deaths->context_arena = arena_create();
    deaths->context = codec_copy(deaths->context_arena, &context->base);
}

static void note_end(struct deaths *deaths, const struct scene *scene,
                     const struct theatre *theatre, const struct life *life)
{
    enum standing standing = standing_of(life, scene->roster);
    struct fate *fate = fate_of(deaths, life->rank);
    bool for_memory = fate && life->status == SIGKILL &&
                      life->sender != PB__SENDER__LAUNCHER &&
                      oom_claim(&deaths->oom, &fate->cgroup, life->exited_ns);
    Pb__Death *death;

    if (!fate)
        return;
    fate->top_ended |= is_top(life);
    /* The wrapper has got over its child's fault. */
    if (is_top(life) && life->status == 0 && fate->standing == STANDING_FAULTED)
        fate->standing = STANDING_NONE;
    if (standing == STANDING_NONE || standing < fate->standing)
        return;
    deaths->uses_mpi |= standing == STANDING_PROGRAM;
    fate->standing = standing;
    arena_destroy(fate->arena);
    fate->arena = arena_create();
    fate->autopsy = autopsy_perform(theatre, life, for_memory, fate->arena);
    if (torchrun_is_world(scene->sighting->world))
        exit_review_torch(life, &fate->autopsy);
    death = fate->autopsy.death;
    death->id = hash_number((uint64_t)life->exited_ns, (uint64_t)life->pid);
    death->has_traced = true;
    death->traced =
        life->testified || coroner_takes_stacks(scene->setup->coroner);
    /* Of ranks that were killed, the probe leaves no mappings. */
    if (life->status != 0 &&
        (!deaths->context || (life->testified && !deaths->context->executable)))
        keep_context(deaths, autopsy_context(life, fate->arena));
}

/* After any other end, a wrapper may go on to run the real program. */
static bool is_final(const struct fate *fate)
{
    const Pb__Death *death = fate->autopsy.death;

    return death && (fate->top_ended || (fate->standing == STANDING_PROGRAM &&
                                         (death->cause != PB__CAUSE__EXITED ||
                                          death->has_finalized)));
}

static void add_deaths(const struct deaths *deaths, Pb__Report *report,
                       struct arena *arena)
{
    struct merge *merge = merge_create();
    int64_t now_ns = life_now_ns();

    for (const struct fate *fate = deaths->fates; fate; fate = fate->hh.next) {
        Pb__Death *death;

        if (!is_final(fate))
            continue;
        death = codec_copy(arena, &fate->autopsy.death->base);
        death->age_us = (uint64_t)(now_ns - fate->autopsy.at_ns) / 1000;
        ARENA_APPEND(arena, report->deaths, report->n_deaths, death);
        if (fate->autopsy.stack)
            merge_add(merge, fate->autopsy.stack);
    }
    report->last_stacks = merge_groups(merge, arena, &report->n_last_stacks);
    if (report->n_last_stacks > MAX_STACKS)
        report->n_last_stacks = MAX_STACKS;
    merge_destroy(merge);
}

static void report_deaths(void *state, const struct scene *scene,
                          Pb__Report *report, struct arena *arena)
{
    struct deaths *deaths = state;
    struct theatre theatre = {
        scene->lens->worker, follow_the_living(deaths, scene),
        clock_now_ms() + LINES_TIMEOUT_MS, clock_now_ms() + DEATHS_TIMEOUT_MS};
    struct life *ended;

    if (report->context)
        keep_context(deaths, report->context);
    ended =
        coroner_collect(scene->setup->coroner, scene->sighting, scene->last);
    if (ended || life_now_ns() - deaths->oom.read_ns >= OOM_PAUSE_NS)
        oom_refresh(&deaths->oom, life_now_ns());
    while (ended) {
        struct life *next = ended->next;

        note_end(deaths, scene, &theatre, ended);
        life_destroy(ended);
        ended = next;
    }
    add_deaths(deaths, report, arena);
    report->uses_mpi |= deaths->uses_mpi;
    if (report->n_deaths > 0 && deaths->context && !report->context)
        report->context = codec_copy(arena, &deaths->context->base);
}

const struct sense deaths_sense = {create, destroy, report_deaths};
