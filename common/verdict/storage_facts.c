#include "common/verdict/storage_facts.h"

enum {
    MAX_LISTED = 64,
    MAX_KERNEL_FRAMES = 32,
    NOTED_KERNEL_FRAMES = 3,
};

static const struct {
    const char *name;
    const char *note;
} shortages[] = {
    [PB__SHORTAGE__NO_SHORTAGE] = {NULL, ""},
    [PB__SHORTAGE__NO_SPACE] = {"space", " It is full."},
    [PB__SHORTAGE__NO_INODES] = {"inodes", " It has no inodes left."},
    [PB__SHORTAGE__OVER_QUOTA] = {"quota", " The user's quota is used up."},
};

static const char *const storage_names[] = {
    [PB__STORAGE__UNPROBED] = "unknown",
    [PB__STORAGE__ANSWERS] = "answers",
    [PB__STORAGE__BLOCKS] = "blocks",
};

/* Ranks that the world does not have make the text count as empty. */
static struct rankset ranks_of(const struct picture *picture, const char *text)
{
    struct rankset ranks = {0};

    if (text && rankset_add_text(&ranks, text) == 0 && ranks.range_count > 0 &&
        ranks.ranges[ranks.range_count - 1].last >= picture->size)
        rankset_clear(&ranks);
    return rankset_move(&ranks, picture->arena);
}

struct node_stalls storage_gather(const struct picture *picture)
{
    struct node_stalls stalls = {0};
    struct rankpile pile = {0};
    struct rankset all = {0};

    for (size_t n = 0; n < picture->node_count; n++) {
        const Pb__Report *report = picture->nodes[n].report;
        struct rankset corroborated = ranks_of(picture, report->io_ranks);

        rankpile_add(&pile, &corroborated);
        for (size_t i = 0; i < report->n_stalls; i++) {
            struct node_stall found = {
                picture->nodes[n].node, report, report->stalls[i],
                ranks_of(picture, report->stalls[i]->ranks)};

            if (found.ranks.range_count > 0)
                ARENA_APPEND(picture->arena, stalls.list, stalls.count, found);
        }
    }
    rankset_add_pile(&all, &pile);
    rankpile_clear(&pile);
    stalls.corroborated = rankset_move(&all, picture->arena);
    return stalls;
}

/* The innermost frames, outermost first as in the tree. NULL if unknown. */
static const char *kernel_text(const struct picture *picture,
                               const Pb__Stall *stall)
{
    const char *text =
        stall->n_kernel_stack ? stall->kernel_stack[0] : stall->wchan;

    for (size_t i = 1; i < stall->n_kernel_stack && i < NOTED_KERNEL_FRAMES;
         i++)
        text = arena_printf(picture->arena, "%s > %s", stall->kernel_stack[i],
                            text);
    return text;
}

void storage_add_notes(const struct picture *picture, struct finding *finding,
                       const struct node_stall *found)
{
    const Pb__Stall *stall = found->stall;
    const char *kernel = kernel_text(picture, stall);

    if (stall->storage == PB__STORAGE__BLOCKS)
        FINDING_NOTE(picture, finding,
                     "Storage does not answer: a probe of %s blocks too.",
                     stall->source ? stall->source : "it");
    else if (stall->storage == PB__STORAGE__ANSWERS)
        FINDING_NOTE(picture, finding, "Storage answers.%s",
                     shortages[stall->shortage].note);
    else
        FINDING_NOTE(picture, finding, "%s",
                     "It is not known whether storage answers.");
    if (kernel)
        FINDING_NOTE(picture, finding, "In the kernel: %s.", kernel);
}

static json_t *number_or_null(bool known, uint32_t number)
{
    return known ? json_integer(number) : json_null();
}

static json_t *lock_json(const Pb__Lock *lock)
{
    if (!lock)
        return json_null();
    return json_pack("{ss sb so so ss?}", "kind", lock->kind, "holder_on_node",
                     lock->holder_seen, "holder_rank",
                     number_or_null(lock->has_holder_rank, lock->holder_rank),
                     "holder_pid",
                     number_or_null(lock->has_holder_pid, lock->holder_pid),
                     "holder_name", lock->holder_name);
}

static json_t *stall_json(const struct node_stall *found)
{
    const Pb__Stall *stall = found->stall;
    json_t *kernel = json_array();

    for (size_t i = 0; i < stall->n_kernel_stack && i < MAX_KERNEL_FRAMES; i++)
        json_array_append_new(kernel, json_string(stall->kernel_stack[i]));
    return json_pack(
        "{ss ss ss? ss? ss? sI ss? ss? ss? sI ss ss? so ss? so}", "node",
        found->node, "ranks", stall->ranks, "child", stall->child,
        "system_call", stall->call, "file", stall->file, "file_count",
        (json_int_t)stall->file_count, "mount", stall->mount, "file_system",
        stall->file_system, "source", stall->source, "blocked_seconds",
        (json_int_t)(stall->blocked_ms / 1000), "storage",
        storage_names[stall->storage], "shortage",
        shortages[stall->shortage].name, "lock", lock_json(stall->lock),
        "wchan", stall->wchan, "kernel_stack", kernel);
}

json_t *storage_json(const struct node_stalls *stalls,
                     const struct node_stall *first)
{
    json_t *list = json_array();

    json_array_append_new(list, stall_json(first));
    for (size_t i = 0; i < stalls->count && json_array_size(list) < MAX_LISTED;
         i++) {
        if (&stalls->list[i] != first)
            json_array_append_new(list, stall_json(&stalls->list[i]));
    }
    return json_pack("{sI so}", "omitted",
                     (json_int_t)(stalls->count - json_array_size(list)),
                     "stalls", list);
}
