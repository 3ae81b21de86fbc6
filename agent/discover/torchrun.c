#include "agent/discover/torchrun.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"

#define WORLD_PREFIX "torch."

enum {
    TAG_SIZE = 24,
    TAG_MASK = 0xffffff,
};

bool torchrun_is_launcher(const struct strings *environment)
{
    return strings_variable(environment, "TORCHELASTIC_RUN_ID") != NULL;
}

/* Launchers that follow one another use the same port. What tells them apart
 * must be the same on all nodes: on one, the directory that each makes for its
 * logs; on several, the step of Slurm that started them all. */
static void write_tag(const struct strings *environment, bool local,
                      char tag[TAG_SIZE])
{
    const char *log = strings_variable(environment, "TORCHELASTIC_ERROR_FILE");
    const char *attempt = log ? strstr(log, "/attempt_") : NULL;
    uint32_t launchers;
    uint32_t tasks;
    uint32_t step;

    tag[0] = '\0';
    if (local && attempt)
        snprintf(tag, TAG_SIZE, ".%06" PRIx64,
                 hash_bytes(HASH_START, log, (size_t)(attempt - log)) &
                     TAG_MASK);
    else if (identity_number(environment, "SLURM_STEP_ID", &step) &&
             identity_number(environment, "SLURM_STEP_NUM_TASKS", &tasks) &&
             identity_number(environment, "GROUP_WORLD_SIZE", &launchers) &&
             tasks == launchers)
        snprintf(tag, TAG_SIZE, ".step%u", step);
}

bool torchrun_identity(const struct strings *environment,
                       struct identity *identity)
{
    const char *host = strings_variable(environment, "MASTER_ADDR");
    uint32_t local_size = UINT32_MAX;
    uint32_t restarts = 0;
    uint32_t port;
    char tag[TAG_SIZE];

    if (!host || !identity_number(environment, "MASTER_PORT", &port) ||
        !identity_number(environment, "RANK", &identity->rank) ||
        !identity_number(environment, "WORLD_SIZE", &identity->size) ||
        identity->rank >= identity->size)
        return false;
    identity_number(environment, "LOCAL_WORLD_SIZE", &local_size);
    identity_number(environment, "TORCHELASTIC_RESTART_COUNT", &restarts);
    identity->elsewhere = local_size < identity->size;
    identity->local = local_size == identity->size;
    identity->salt = hash_text(
        HASH_START, strings_variable(environment, "TORCHELASTIC_RUN_ID"));
    write_tag(environment, identity->local, tag);
    snprintf(identity->world, sizeof(identity->world),
             WORLD_PREFIX "%.64s:%u%s.%u", host, port, tag, restarts);
    text_scrub(identity->world);
    return true;
}

bool torchrun_is_world(const char *world)
{
    return text_starts_with(world, WORLD_PREFIX);
}
