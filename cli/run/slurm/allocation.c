#include "cli/run/slurm/allocation.h"

#include "common/base/text.h"

/* Ids from here on are the batch script's and the shell's of salloc. */
#define FIRST_SPECIAL_STEP 0xfffffff0U

static bool is_task(const struct variables *variables)
{
    static const char *const ranks[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                        "PMIX_RANK"};
    uint64_t step;

    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        if (variables->get(variables->source, ranks[i]))
            return true;
    return text_to_number(variables->get(variables->source, "SLURM_STEP_ID"),
                          FIRST_SPECIAL_STEP - 1, &step);
}

struct allocation allocation_find(const struct variables *variables)
{
    const void *source = variables->source;
    struct allocation found = {.job = variables->get(source, "SLURM_JOB_ID"),
                               .node =
                                   variables->get(source, "SLURMD_NODENAME")};
    uint64_t id;

    if (!text_to_number(found.job, UINT32_MAX, &id) ||
        !text_to_number(variables->get(source, "SLURM_JOB_NUM_NODES"),
                        UINT32_MAX, &found.node_count) ||
        found.node_count == 0 || is_task(variables))
        return (struct allocation){0};
    if (found.node && !scheduler_is_id(found.node))
        found.node = NULL;
    return found;
}

bool allocation_needs_step(const struct allocation *allocation)
{
    return allocation->job && (allocation->node_count > 1 || !allocation->node);
}
