#include "common/scheduler.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

#define MAX_TEXT 255

static const struct {
    const char *scheduler;
    const char *id;
    const char *name;
    const char *partition;
    const char *place; /* absent or 0 on the first node */
} table[SCHEDULER_COUNT] = {
    [SCHEDULER_SLURM] = {"slurm", "SLURM_JOB_ID", "SLURM_JOB_NAME",
                         "SLURM_JOB_PARTITION", "SLURM_NODEID"},
    [SCHEDULER_PBS] = {"pbs", "PBS_JOBID", "PBS_JOBNAME", "PBS_QUEUE",
                       "PBS_NODENUM"},
    [SCHEDULER_LSF] = {"lsf", "LSB_JOBID", "LSB_JOBNAME", "LSB_QUEUE",
                       "LSF_PM_TASKID"},
    [SCHEDULER_GRID_ENGINE] = {"gridengine", "JOB_ID", "JOB_NAME", "QUEUE",
                               NULL},
    [SCHEDULER_FLUX] = {"flux", "FLUX_JOB_ID", NULL, NULL, NULL},
};

static const char *get(const struct variables *variables, const char *name)
{
    const char *value = name ? variables->get(variables->source, name) : NULL;

    return value && *value ? value : NULL;
}

/* 0 if it is absent or no number. */
static uint32_t get_number(const struct variables *variables, const char *name)
{
    uint64_t number;

    return text_to_number(get(variables, name), INT32_MAX, &number)
               ? (uint32_t)number
               : 0;
}

bool scheduler_is_id(const char *id)
{
    static const char flux_prefix[] = "\xc6\x92"; /* a hooked f */

    if (strlen(id) >= SCHEDULER_ID_SIZE - 1)
        return false;
    if (text_starts_with(id, flux_prefix))
        id += strlen(flux_prefix);
    for (const char *at = id; *at; at++) {
        if (!isascii(*at) ||
            !(isalnum(*at) || (at > id && strchr("._-[]", *at))))
            return false;
    }
    return *id != '\0';
}

/* Slurm, PBS and Flux give each task of an array an id of its own. */
static void write_id(const struct variables *variables, const char *id,
                     struct scheduler_job *job)
{
    uint32_t index = get_number(variables, "LSB_JOBINDEX");
    uint32_t task = get_number(variables, "SGE_TASK_ID");

    if (job->scheduler == SCHEDULER_LSF && index)
        snprintf(job->id, sizeof(job->id), "%s[%u]", id, index);
    else if (job->scheduler == SCHEDULER_GRID_ENGINE)
        snprintf(job->id, sizeof(job->id), "%s.%u", id, task ? task : 1);
    else
        snprintf(job->id, sizeof(job->id), "%s", id);
}

bool scheduler_find_job(const struct variables *variables,
                        struct scheduler_job *job)
{
    for (int each = SCHEDULER_SLURM; each < SCHEDULER_COUNT; each++) {
        const char *id = get(variables, table[each].id);

        /* Many programs have a JOB_ID. */
        if (!id ||
            (each == SCHEDULER_GRID_ENGINE && !get(variables, "SGE_TASK_ID")))
            continue;
        *job = (struct scheduler_job){.scheduler = each};
        write_id(variables, id, job);
        if (each == SCHEDULER_SLURM)
            job->attempt = get_number(variables, "SLURM_RESTART_COUNT");
        if (scheduler_is_id(job->id))
            return true;
    }
    *job = (struct scheduler_job){0};
    return false;
}

const char *scheduler_name(enum scheduler scheduler)
{
    return table[scheduler].scheduler;
}

static char *copy(const struct variables *variables, const char *name,
                  struct arena *arena)
{
    const char *value = get(variables, name);

    return value ? arena_printf(arena, "%.*s", MAX_TEXT, value) : NULL;
}

/* Whether node leads a list such as "r[2-3]n[08-12,15],login". */
static bool leads(const char *node, const char *list)
{
    while (*list && *list != ',') {
        bool range = *list == '[';
        size_t length = strcspn(list + range, range ? "-,]" : "[,");

        if (strncmp(node, list + range, length) != 0)
            return false;
        node += length;
        list += range ? strcspn(list, "]") : length;
        list += range && *list;
    }
    return *node == '\0';
}

static void describe_slurm(const struct variables *variables,
                           Pb__JobFacts *facts, struct arena *arena)
{
    const char *list = get(variables, "SLURM_JOB_NODELIST");

    facts->array_job = copy(variables, "SLURM_ARRAY_JOB_ID", arena);
    facts->array_task = copy(variables, "SLURM_ARRAY_TASK_ID", arena);
    facts->node = copy(variables, "SLURMD_NODENAME", arena);
    if (!list)
        list = get(variables, "SLURM_NODELIST");
    /* SLURM_NODEID counts within a step, which may leave out the first node. */
    if (list && facts->node)
        facts->first_node = leads(facts->node, list);
}

void scheduler_describe(enum scheduler scheduler,
                        const struct variables *variables, Pb__JobFacts *facts,
                        struct arena *arena)
{
    facts->scheduler = (char *)scheduler_name(scheduler);
    facts->name = copy(variables, table[scheduler].name, arena);
    facts->partition = copy(variables, table[scheduler].partition, arena);
    facts->has_first_node = table[scheduler].place != NULL;
    facts->first_node = facts->has_first_node &&
                        get_number(variables, table[scheduler].place) == 0;
    if (scheduler == SCHEDULER_SLURM)
        describe_slurm(variables, facts, arena);
}

static const char *own_variable(const void *unused, const char *name)
{
    (void)unused;
    return getenv(name);
}

const struct variables scheduler_own_variables = {own_variable, NULL};
