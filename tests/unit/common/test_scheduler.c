#include "common/scheduler.h"
#include "tests/unit/unit.h"
#include "tests/unit/variables.h"

static void each_scheduler_names_its_job(UNUSED void **state)
{
    static const struct {
        const char *environment;
        const char *scheduler;
        const char *id;
        uint32_t attempt;
    } cases[] = {
        {"SLURM_JOB_ID=12 SLURM_ARRAY_JOB_ID=10 SLURM_RESTART_COUNT=2", "slurm",
         "12", 2},
        {"FLUX_JOB_ID=f1 PBS_JOBID=3 SLURM_JOB_ID=4", "slurm", "4", 0},
        {"PBS_JOBID=7[2].head SLURM_RESTART_COUNT=2", "pbs", "7[2].head", 0},
        {"LSB_JOBID=8 LSB_JOBINDEX=0", "lsf", "8", 0},
        {"LSB_JOBID=8 LSB_JOBINDEX=3", "lsf", "8[3]", 0},
        {"JOB_ID=9 SGE_TASK_ID=undefined", "gridengine", "9.1", 0},
        {"JOB_ID=9 SGE_TASK_ID=4", "gridengine", "9.4", 0},
        {"FLUX_JOB_ID=\u01922aB", "flux", "\u01922aB", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scheduler_job job;
        struct words words;

        assert_true(scheduler_find_job(
            words_split(&words, cases[i].environment), &job));
        assert_string_equal(scheduler_name(job.scheduler), cases[i].scheduler);
        assert_string_equal(job.id, cases[i].id);
        assert_int_equal(job.attempt, cases[i].attempt);
    }
}

static void nonsense_is_no_job(UNUSED void **state)
{
    char overlong[200] = "SLURM_JOB_ID=";
    const char *const cases[] = {
        "JOB_ID=9",         "SLURM_JOB_ID=",  "SLURM_JOB_ID=--all",
        "SLURM_JOB_ID=1,2", "PBS_JOBID=../1", "LSB_JOBID=1\n2",
        overlong,
    };

    memset(overlong + strlen(overlong), '7', SCHEDULER_ID_SIZE);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scheduler_job job;
        struct words words;

        assert_false(scheduler_find_job(words_split(&words, cases[i]), &job));
    }
}

static void the_node_list_tells_the_first_node(UNUSED void **state)
{
    static const struct {
        const char *environment;
        bool first;
    } cases[] = {
        {"SLURMD_NODENAME=n1 SLURM_NODELIST=n[1-3]", true},
        {"SLURMD_NODENAME=n2 SLURM_JOB_NODELIST=n[1-3] SLURM_NODELIST=n[2-3] "
         "SLURM_NODEID=0",
         false},
        {"SLURMD_NODENAME=n10 SLURM_JOB_NODELIST=n[1,10]", false},
        {"SLURMD_NODENAME=r2n08 SLURM_JOB_NODELIST=r[2-3]n[08-12,15],x", true},
        {"SLURMD_NODENAME=a SLURM_JOB_NODELIST=a,b", true},
        {"SLURMD_NODENAME=a SLURM_JOB_NODELIST=ab[", false},
        {"SLURM_NODEID=1", false},
    };
    struct arena *arena = arena_create();

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Pb__JobFacts facts = PB__JOB_FACTS__INIT;
        struct words words;

        scheduler_describe(SCHEDULER_SLURM,
                           words_split(&words, cases[i].environment), &facts,
                           arena);
        assert_int_equal(facts.first_node, cases[i].first);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scheduler_names_its_job),
        cmocka_unit_test(nonsense_is_no_job),
        cmocka_unit_test(the_node_list_tells_the_first_node),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
