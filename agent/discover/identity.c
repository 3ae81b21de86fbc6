#include "agent/discover/identity.h"

#include <stdio.h>
#include <string.h>

#include "agent/discover/torchrun.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/stack/names.h"

/* The first row that fits counts. A launcher that Slurm started passes Slurm's
 * variables on to its ranks, so Slurm's rows come last. */
static const struct launcher {
    const char *rank;
    const char *size;
    const char *local_size; /* must be there, if not NULL */
    const char *world;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE", "PMIX_NAMESPACE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", NULL},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, "FLUX_JOB_ID"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", NULL, "PMIX_NAMESPACE"},
    {"PALS_RANKID", "PMI_SIZE", NULL, "PALS_APID"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL, "PMIX_NAMESPACE"},
    {"PMI_RANK", "PMI_SIZE", NULL, "PMI_JOBID"},
};

bool identity_number(const struct strings *environment, const char *name,
                     uint32_t *number)
{
    uint64_t value;

    if (!text_to_number(strings_variable(environment, name), RANKSET_MAX_RANK,
                        &value))
        return false;
    *number = (uint32_t)value;
    return true;
}

bool identity_from_environment(const struct strings *environment,
                               struct identity *identity)
{
    /* It passes on the variables of whatever started it. */
    if (torchrun_is_launcher(environment) &&
        torchrun_identity(environment, identity))
        return true;
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const struct launcher *launcher = &launchers[i];
        uint32_t local_size = UINT32_MAX;
        const char *world;

        if (!identity_number(environment, launcher->rank, &identity->rank) ||
            !identity_number(environment, launcher->size, &identity->size) ||
            identity->rank >= identity->size ||
            (launcher->local_size &&
             !identity_number(environment, launcher->local_size, &local_size)))
            continue;
        world = launcher->world ? strings_variable(environment, launcher->world)
                                : NULL;
        snprintf(identity->world, sizeof(identity->world), "%s",
                 world ? world : "");
        text_scrub(identity->world);
        identity->elsewhere = local_size < identity->size;
        identity->local = local_size == identity->size;
        /* Open MPI 4 has only 16 bits for the launcher in a world's name. */
        identity->salt = hash_text(
            HASH_START,
            strings_variable(environment,
                             "OMPI_MCA_orte_precondition_transports"));
        return true;
    }
    return torchrun_identity(environment, identity);
}

void identity_from_launcher(const struct strings *arguments, pid_t launcher,
                            struct identity *identity)
{
    /* All of Hydra's proxies share the port. Spawned worlds differ in pgid. */
    const char *port = strings_option(arguments, "--control-port");
    const char *group = strings_option(arguments, "--pgid");

    if (port)
        snprintf(identity->world, sizeof(identity->world), "hydra.%s.%s", port,
                 group ? group : "0");
    else
        snprintf(identity->world, sizeof(identity->world), "launcher.%d",
                 launcher);
    text_scrub(identity->world);
    identity->local |= !port;
}

bool identity_is_launcher(const char *name)
{
    /* The kernel keeps 15 characters of a name. */
    static const char *const daemons[] = {
        "orted",           "prted",     "prte",       "hydra_pmi_proxy",
        "hydra_bstrap_pr", "pmi_proxy", "flux-shell",
    };

    for (size_t i = 0; i < COUNT_OF(daemons); i++) {
        if (strcmp(name, daemons[i]) == 0)
            return true;
    }
    return text_starts_with(name, "flux-broker") ||
           names_program_role(name) == PROGRAM_LAUNCHES;
}
