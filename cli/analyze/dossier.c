#include "cli/analyze/dossier.h"

#include "cli/analyze/align.h"
#include "common/base/hash.h"
#include "common/report/phrase.h"
#include "common/stack/merge.h"
#include "common/stack/names.h"
#include "common/stack/script.h"
#include "common/wire/codec.h"

/* The processes of one host, as its agent would report them. */
struct node {
    const char *name;
    struct rankpile ranks;
    Pb__Report *report;
};

struct builder {
    struct dossier *dossier;
    struct index by_name;
    struct node **nodes;
    size_t count;
    Pb__Context *context;
};

static struct node *node_for(struct builder *builder, const char *name)
{
    struct arena *arena = builder->dossier->arena;
    void **slot = index_slot(&builder->by_name, hash_text(HASH_START, name));
    struct node *node = *slot;

    if (!node) {
        node = *slot = arena_alloc(arena, 1, sizeof(*node));
        node->name = name ? name : "";
        node->report = codec_new(arena, &pb__report__descriptor);
        node->report->context = builder->context;
        ARENA_APPEND(arena, builder->nodes, builder->count, node);
    }
    return node;
}

static void read_context(Pb__Context *context, const struct trace *trace)
{
    for (size_t i = 0; i < trace->thread_count; i++) {
        for (size_t j = 0; j < trace->threads[i].frame_count; j++) {
            const struct frame *frame = trace->threads[i].frames[j];

            if (!context->executable && frame->hint == HINT_MAIN &&
                frame->wire.layer == PB__LAYER__APPLICATION)
                context->executable = frame->wire.module;
            if (!context->mpi_library && frame->is_call &&
                names_is_mpi_library(frame->wire.module))
                context->mpi_library = frame->wire.module;
        }
    }
}

/* Puts the Python frames of another trace behind a debugger's native ones. */
static void add_script(Pb__Group *group, const struct process *process,
                       struct index *postures)
{
    const struct trace *trace = process->script;
    const struct posture *script;

    if (!trace || !script_is_run_by(group->frames, group->n_frames))
        return;
    script = posture_of(trace, posture_telling(trace, postures), postures);
    group->script = script->group.frames;
    group->n_script = script->group.n_frames;
}

static bool shows_program(const Pb__Group *group)
{
    for (size_t i = 0; i < group->n_frames; i++) {
        const Pb__Frame *frame = group->frames[i];

        if (frame->python || frame->signal ||
            (merge_frame_counts(frame) &&
             names_function_role(frame->function) != FUNCTION_STARTS))
            return true;
    }
    return merge_in_call(group);
}

/* Whether a few frames of MPI's are all that the text has. Beside other stacks
 * they would pass for another call. */
static bool is_bare_mpi(const struct roll *roll, const struct process *process)
{
    const Pb__Group *group = &process->posture->group;

    return roll->count == 1 && process->shown &&
           process->shown->thread_count == 1 &&
           group->frames[group->n_frames - 1]->layer ==
               PB__LAYER__COMMUNICATION;
}

static void add_threads(struct dossier *dossier, Pb__Report *report,
                        const struct process *process, char *ranks)
{
    const struct trace *trace = process->shown;
    struct index *postures = &dossier->roll->postures;
    const struct trace_thread *telling = posture_telling(trace, postures);

    for (size_t i = 0; i < trace->thread_count; i++) {
        const struct trace_thread *thread = &trace->threads[i];
        Pb__Group *group;

        if (thread == telling || thread->frame_count == 0)
            continue;
        group = arena_copy(dossier->arena,
                           &posture_of(trace, thread, postures)->group,
                           sizeof(*group));
        group->ranks = ranks;
        ARENA_APPEND(dossier->arena, report->threads, report->n_threads, group);
    }
}

static void add_process(struct builder *builder, const struct process *process)
{
    struct dossier *dossier = builder->dossier;
    struct node *node = node_for(builder, process->owner.host);
    Pb__Report *report = node->report;
    Pb__Group *group;

    rankpile_add(&node->ranks, &process->numbers);
    if (process->shown)
        read_context(builder->context, process->shown);
    if (dossier->deaths.count > 0 && process->failure != FAILURE_NONE)
        return;
    group = process->posture
                ? arena_copy(dossier->arena, &process->posture->group,
                             sizeof(*group))
                : codec_new(dossier->arena, &pb__group__descriptor);
    group->ranks = rankset_text(&process->numbers, dossier->arena);
    if (process->posture && process->posture->parked && !shows_program(group))
        group->state = is_bare_mpi(dossier->roll, process) ? PB__STATE__WAITING
                                                           : PB__STATE__UNSEEN;
    add_script(group, process, &dossier->roll->postures);
    ARENA_APPEND(dossier->arena, report->groups, report->n_groups, group);
    if (process->shown)
        add_threads(dossier, report, process, group->ranks);
}

static void add_nodes(struct dossier *dossier)
{
    struct arena *arena = dossier->arena;
    struct builder builder = {
        .dossier = dossier,
        .by_name = {arena, NULL},
        .context = codec_new(arena, &pb__context__descriptor),
    };
    struct node_evidence *nodes;

    for (size_t i = 0; i < dossier->roll->count; i++) {
        if (dossier->roll->processes[i]->numbers.range_count > 0)
            add_process(&builder, dossier->roll->processes[i]);
    }
    nodes = arena_alloc(arena, builder.count, sizeof(*nodes));
    for (size_t i = 0; i < builder.count; i++) {
        struct node *node = builder.nodes[i];
        struct rankset ranks = {0};

        /* A report without ranks is never named as a node. */
        if (*node->name)
            rankset_add_pile(&ranks, &node->ranks);
        node->report->ranks = rankset_text(&ranks, arena);
        nodes[i].node = node->name;
        nodes[i].report = node->report;
        rankset_clear(&ranks);
        rankpile_clear(&node->ranks);
    }
    dossier->evidence.nodes = nodes;
    dossier->evidence.node_count = builder.count;
}

static void add_notes(struct dossier *dossier)
{
    const struct roll *roll = dossier->roll;
    bool moved = false;
    bool ended = false;

    for (size_t i = 0; i < roll->count; i++) {
        moved |= roll->processes[i]->moved;
        ended |= roll->processes[i]->failure == FAILURE_FOLLOWS;
    }
    if (roll->traces->interleaved)
        DOSSIER_NOTE(dossier,
                     "Frames of several processes were mixed without labels, "
                     "so some may be in the wrong stack. Label the output, as "
                     "with 'srun --label'.");
    if (dossier->deaths.count > 0)
        return;
    if (moved)
        DOSSIER_NOTE(dossier, "A process was in another call at a second look: "
                              "the job may be slow, and not hung.");
    if (ended)
        DOSSIER_NOTE(dossier,
                     "No trace shows a fault. They show where the ranks were "
                     "when %s.",
                     roll->traces->time_limit
                         ? "the time limit ended the job"
                         : "they were killed, or gave up waiting");
}

struct dossier *dossier_create(struct roll *roll, struct error *err)
{
    struct arena *arena = roll->traces->arena;
    struct dossier *dossier = arena_alloc(arena, 1, sizeof(*dossier));

    dossier->roll = roll;
    dossier->arena = arena;
    dossier->evidence.paste = &dossier->paste;
    dossier->paste.uncounted = roll->traces->uncounted;
    align_stacks(roll);
    dossier_heed_notices(dossier);
    if (dossier_number(dossier, err) < 0)
        return NULL;
    dossier_add_deaths(dossier);
    add_nodes(dossier);
    add_notes(dossier);
    dossier->paste.notes = dossier->notes;
    dossier->paste.note_count = dossier->note_count;
    return dossier;
}
