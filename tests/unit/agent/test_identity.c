#include <stdio.h>
#include <string.h>

#include "agent/discover/identity.h"
#include "tests/unit/unit.h"

#define TORCH "RANK=3 WORLD_SIZE=4 MASTER_ADDR=n1 MASTER_PORT=29500 "

/* The strings of text, which spaces separate. Valid until the next call. */
static struct strings split(const char *text)
{
    static char bytes[512];
    size_t size = strlen(text) + 1;

    memcpy(bytes, text, size);
    for (char *space = bytes; (space = strchr(space, ' '));)
        *space++ = '\0';
    return (struct strings){bytes, size};
}

static void launchers_are_told_apart(UNUSED void **state)
{
    static const struct {
        const char *environment;
        struct {
            uint32_t rank;
            uint32_t size;
            bool elsewhere;
            const char *world;
        } identity;
    } cases[] = {
        {"PMIX_RANK=0 SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_RANK=5 "
         "OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=4 "
         "PMIX_NAMESPACE=77",
         {5, 8, true, "77"}},
        {"PMI_JOBID=9.0 PMI_RANK=1 PMI_SIZE=2 MPI_LOCALNRANKS=2",
         {1, 2, false, ""}},
        {"PMIX_RANK=3 SLURM_STEP_NUM_TASKS=4 PMIX_NAMESPACE=slurm.pmix.9.0",
         {3, 4, false, "slurm.pmix.9.0"}},
        {"PMI_RANK=1 PMI_SIZE=4 FLUX_TASK_RANK=1 FLUX_JOB_SIZE=4 "
         "FLUX_JOB_ID=f2x",
         {1, 4, false, "f2x"}},
        {"JSM_NAMESPACE_RANK=2 JSM_NAMESPACE_SIZE=6 PMIX_NAMESPACE=3",
         {2, 6, false, "3"}},
        {TORCH "LOCAL_WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none "
               "TORCHELASTIC_RESTART_COUNT=2 PMI_RANK=1 PMI_SIZE=2",
         {3, 4, true, "torch.n1:29500.2"}},
        {TORCH "TORCHELASTIC_RUN_ID=a GROUP_WORLD_SIZE=2 SLURM_STEP_ID=7 "
               "SLURM_STEP_NUM_TASKS=2 PMIX_RANK=1",
         {3, 4, false, "torch.n1:29500.step7.0"}},
        /* A step of its own for each node. */
        {TORCH "TORCHELASTIC_RUN_ID=a GROUP_WORLD_SIZE=2 SLURM_STEP_ID=7 "
               "SLURM_STEP_NUM_TASKS=1",
         {3, 4, false, "torch.n1:29500.0"}},
        {TORCH "SLURM_PROCID=3", {3, 4, false, "torch.n1:29500.0"}},
        /* A script has copied them from MPI's. */
        {TORCH "PMI_RANK=3 PMI_SIZE=4 PMI_JOBID=9.0", {3, 4, false, "9.0"}},
        {"PALS_RANKID=2 PMI_SIZE=6 PALS_APID=a-1", {2, 6, false, "a-1"}},
        {"PMI_RANK=0 PMI_SIZE=1 PMI_JOBID=9\033.0", {0, 1, false, "9?.0"}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct strings environment = split(cases[i].environment);
        struct identity identity;

        assert_true(identity_from_environment(&environment, &identity));
        assert_int_equal(identity.rank, cases[i].identity.rank);
        assert_int_equal(identity.size, cases[i].identity.size);
        assert_int_equal(identity.elsewhere, cases[i].identity.elsewhere);
        assert_string_equal(identity.world, cases[i].identity.world);
    }
}

static void nonsense_is_no_rank(UNUSED void **state)
{
    static const char *const cases[] = {
        "SLURM_PROCID=0 SLURM_NTASKS=4", "PMI_RANK=4 PMI_SIZE=4",
        "PMI_RANK=-1 PMI_SIZE=4",        "PMI_RANK=0 PMI_SIZE=99999999999",
        "PMI_RANK= PMI_SIZE=4",          "XPMI_RANK=0 PMI_SIZE=4",
        "RANK=0 WORLD_SIZE=4",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct strings environment = split(cases[i]);
        struct identity identity;

        assert_false(identity_from_environment(&environment, &identity));
    }
}

static struct identity torch_rank(const char *log)
{
    char text[256];
    struct strings environment;
    struct identity identity;

    snprintf(text, sizeof(text),
             TORCH "LOCAL_WORLD_SIZE=4 TORCHELASTIC_ERROR_FILE=%s", log);
    environment = split(text);
    assert_true(identity_from_environment(&environment, &identity));
    return identity;
}

static void each_torchrun_on_a_port_has_its_own_world(UNUSED void **state)
{
    struct identity first = torch_rank("/tmp/a/attempt_0/0/error.json");
    struct identity peer = torch_rank("/tmp/a/attempt_0/1/error.json");
    struct identity next = torch_rank("/tmp/b/attempt_0/0/error.json");

    assert_string_equal(first.world, peer.world);
    assert_string_not_equal(first.world, next.world);
}

static void hydra_worlds_are_named_by_their_port(UNUSED void **state)
{
    struct strings arguments = split("proxy --control-port n1:40 --pgid 1");
    struct identity identity = {0};

    identity_from_launcher(&arguments, 12, &identity);
    assert_string_equal(identity.world, "hydra.n1:40.1");
    arguments = split("other --control-port");
    identity_from_launcher(&arguments, 12, &identity);
    assert_string_equal(identity.world, "launcher.12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launchers_are_told_apart),
        cmocka_unit_test(nonsense_is_no_rank),
        cmocka_unit_test(each_torchrun_on_a_port_has_its_own_world),
        cmocka_unit_test(hydra_worlds_are_named_by_their_port),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
