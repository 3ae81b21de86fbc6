/* From processes' variables and cgroups to jobs and worlds. */
#include <stdio.h>

#include "agent/discover/tally.h"
#include "tests/unit/unit.h"
#include "tests/unit/variables.h"

#define RANK "PMI_SIZE=2 PMI_JOBID=w PMI_RANK="
#define OPEN_MPI                                                               \
    "OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=7 OMPI_COMM_WORLD_RANK=0 "

static struct processes processes;
static struct census_result result;

static int clear(UNUSED void **state)
{
    processes_clear(&processes);
    arena_destroy(result.arena);
    result.arena = NULL;
    return 0;
}

/* held_by is the Slurm job whose version 2 cgroup holds it, or NULL. */
static void add(uid_t uid, const char *environment, const char *held_by)
{
    struct cgroup_job cgroup = {{.scheduler = SCHEDULER_SLURM}, CGROUP_ANY_UID};
    struct process *process = xcalloc(1, sizeof(*process));
    struct words words;

    snprintf(cgroup.job.id, sizeof(cgroup.job.id), "%s",
             held_by ? held_by : "");
    process->pid = (pid_t)HASH_COUNT(processes.table) + 100;
    process->uid = uid;
    process->placement = placement_find(uid, words_split(&words, environment),
                                        held_by ? &cgroup : NULL, NULL);
    process->is_member = identity_from_environment(
        &(struct strings){words.bytes, strlen(environment)},
        &process->identity);
    HASH_ADD_INT(processes.table, pid, process);
}

static void count_on(const char *node)
{
    arena_destroy(result.arena);
    result = (struct census_result){.arena = arena_create()};
    tally_up(&(struct tally){.node = node}, &processes, &result);
}

static void the_cgroup_outweighs_the_variables(UNUSED void **state)
{
    add(1, "SLURM_JOB_ID=5 SLURM_RESTART_COUNT=1 " RANK "0", "5");
    add(1, "SLURM_JOB_ID=5 SLURM_RESTART_COUNT=1 " RANK "1", NULL);
    add(1, "SLURM_JOB_ID=6 SLURM_RESTART_COUNT=3", "6");
    add(1, "SLURM_JOB_ID=5 SLURM_RESTART_COUNT=1 " RANK "1", "6");
    count_on("n1");
    assert_int_equal(result.world_count, 3);
    assert_string_equal(result.worlds[0].job.id, "5");
    assert_int_equal(result.worlds[0].member_count, 1);
    assert_string_equal(result.worlds[1].job.id, "6");
    assert_int_equal(result.worlds[1].job.attempt, 3);
    assert_memory_equal(result.worlds[2].job.id, "mpi-", 4);
    assert_int_equal(result.job_count, 3);
    assert_true(result.jobs[0].contained);
    assert_false(result.jobs[2].contained);
}

static void bystanders_make_no_job(UNUSED void **state)
{
    add(0, "SLURM_JOB_ID=5 SLURM_SCRIPT_CONTEXT=prolog_slurmd", NULL);
    add(0, "SLURM_JOB_ID=5 SLURM_JOB_UID=1", NULL);
    add(1, "SLURM_JOB_ID=5 SLURM_JOB_NODELIST=n1", NULL);
    count_on("n1");
    assert_int_equal(result.job_count, 0);
    add(0, "PATH=/bin", "5");
    add(1, "PATH=/bin", "5");
    count_on("n1");
    assert_int_equal(result.job_count, 0);
}

/* The caller frees it. */
static char *id_on(const char *node, const char *environment)
{
    clear(NULL);
    add(1, environment, NULL);
    count_on(node);
    return xstrdup(result.jobs[0].job.id);
}

static void runs_with_no_scheduler_are_told_apart(UNUSED void **state)
{
    const char *spread = OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=1";
    const char *local = OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=2";
    char *ids[] = {
        id_on("n1", spread),
        id_on("n2", spread),
        id_on("n1", local),
        id_on("n2", local),
        id_on("n1", OPEN_MPI "OMPI_COMM_WORLD_LOCAL_SIZE=1 "
                             "OMPI_MCA_orte_precondition_transports=a"),
    };

    assert_string_equal(ids[0], ids[1]);
    assert_string_not_equal(ids[2], ids[3]);
    assert_string_not_equal(ids[0], ids[4]);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        free(ids[i]);
}

static void one_user_cannot_crowd_out_another(UNUSED void **state)
{
    for (int i = 0; i < 2 * CENSUS_MAX_JOBS_OF_USER; i++) {
        char environment[32];

        snprintf(environment, sizeof(environment), "SLURM_JOB_ID=%d", i);
        add(1, environment, NULL);
    }
    add(2, "SLURM_JOB_ID=1", NULL);
    count_on("n1");
    assert_int_equal(result.job_count, CENSUS_MAX_JOBS_OF_USER + 1);
    assert_int_equal(result.jobs[CENSUS_MAX_JOBS_OF_USER].job.uid, 2);
}

static void each_user_has_a_ration_of_ranks(UNUSED void **state)
{
    add(1, "SLURM_JOB_ID=1 " RANK "0", NULL);
    add(1, "SLURM_JOB_ID=1 " RANK "0", NULL); /* its child costs nothing */
    add(1, "SLURM_JOB_ID=1 " RANK "1", NULL);
    add(1, "SLURM_JOB_ID=2 " RANK "0", NULL);
    add(2, "SLURM_JOB_ID=3 " RANK "0", NULL);
    result = (struct census_result){.arena = arena_create()};
    tally_up(&(struct tally){.node = "n1", .max_ranks = 2}, &processes,
             &result);
    assert_int_equal(result.job_count, 3);
    assert_int_equal(result.world_count, 2);
    assert_int_equal(result.worlds[0].member_count, 3);
    assert_string_equal(result.worlds[1].job.id, "3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_cgroup_outweighs_the_variables, clear),
        cmocka_unit_test_teardown(bystanders_make_no_job, clear),
        cmocka_unit_test_teardown(runs_with_no_scheduler_are_told_apart, clear),
        cmocka_unit_test_teardown(one_user_cannot_crowd_out_another, clear),
        cmocka_unit_test_teardown(each_user_has_a_ration_of_ranks, clear),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
