#include "tests/unit/unit.h"

#include <string.h>

#include "cli/run/slurm/allocation.h"
#include "common/base/text.h"

#define JOB "SLURM_JOB_ID=7"
#define ONE "SLURM_JOB_NUM_NODES=1"
#define TWO "SLURM_JOB_NUM_NODES=2"
#define HERE "SLURMD_NODENAME=n1"

static const char *get(const void *source, const char *name)
{
    for (const char *const *entry = source; *entry; entry++)
        if (text_starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
            return *entry + strlen(name) + 1;
    return NULL;
}

static void only_a_script_or_a_shell_covers_its_job(UNUSED void **state)
{
    static const struct {
        const char *entries[5];
        bool covers, needs_step;
    } cases[] = {
        {{JOB, TWO, HERE}, true, true},
        {{JOB, ONE, HERE}, true, false},
        {{JOB, ONE}, true, true},
        {{JOB, TWO, HERE, "SLURM_STEP_ID=4294967290"}, true, true},
        {{JOB, TWO, HERE, "SLURM_STEP_ID=0"}, false, false},
        {{JOB, TWO, HERE, "OMPI_COMM_WORLD_RANK=0"}, false, false},
        {{"SLURM_JOB_ID=--help", TWO}, false, false},
        {{JOB, "SLURM_JOB_NUM_NODES=0"}, false, false},
        {{JOB}, false, false},
        {{TWO}, false, false},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct allocation found =
            allocation_find(&(struct variables){get, cases[i].entries});

        assert_int_equal(found.job != NULL, cases[i].covers);
        assert_int_equal(allocation_needs_step(&found), cases[i].needs_step);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_script_or_a_shell_covers_its_job)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
