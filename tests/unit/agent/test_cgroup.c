#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/discover/cgroup.h"
#include "tests/unit/unit.h"

static char mount[] = "/tmp/cgroup-XXXXXX";

/* Makes path with all that leads to it. */
static void make(const char *path)
{
    char *full = xasprintf("%s/%s/", mount, path);

    for (char *end = full + strlen(mount); (end = strchr(end + 1, '/'));) {
        *end = '\0';
        mkdir(full, 0755);
        *end = '/';
    }
    free(full);
}

static int make_mount(UNUSED void **state)
{
    return mkdtemp(mount) ? 0 : -1;
}

static int remove_one(const char *path, UNUSED const struct stat *status,
                      UNUSED int type, UNUSED struct FTW *walk)
{
    return remove(path);
}

static int remove_mount(UNUSED void **state)
{
    return nftw(mount, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static void only_root_s_layouts_name_a_job(UNUSED void **state)
{
    static const struct {
        const char *directory;
        const char *groups;
        const char *id;
        uid_t uid;
    } cases[] = {
        {"freezer/slurm_n1/uid_7/job_12",
         "3:cpu:/\n2:freezer:/slurm_n1/uid_7/job_12/step_0/job_9\n", "12", 7},
        {"system.slice/slurmstepd.scope/job_13",
         "0::/system.slice/slurmstepd.scope/job_13/step_batch/user/task_0\n",
         "13", CGROUP_ANY_UID},
        {"unified/system.slice/n1_slurmstepd.scope/job_14",
         "0::/system.slice/n1_slurmstepd.scope/job_14/step_0\n", "14",
         CGROUP_ANY_UID},
        {"cpu,cpuacct/pbs_jobs.service/jobid/15.head",
         "4:cpu,cpuacct:/pbs_jobs.service/jobid/15.head\n", "15.head",
         CGROUP_ANY_UID},
        {"memory/lsf/main/job.16[2].881.17",
         "5:memory:/lsf/main/job.16[2].881.17\n", "16[2]", CGROUP_ANY_UID},
        {"cpuset/UGE/17.1", "6:cpuset:/UGE/17.1\n", "17.1", CGROUP_ANY_UID},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cgroup_job found;
        bool shown;

        assert_false(cgroup_find_job(cases[i].groups, mount, &found));
        make(cases[i].directory);
        shown = cgroup_find_job(cases[i].groups, mount, &found);
        assert_int_equal(shown, getuid() == 0);
        if (shown) {
            assert_string_equal(found.job.id, cases[i].id);
            assert_int_equal(found.uid, cases[i].uid);
        }
    }
}

static void a_delegated_subtree_proves_nothing(UNUSED void **state)
{
    const char *groups = "0::/user.slice/own/slurmstepd.scope/job_5/step_0\n";
    char *own = xasprintf("%s/user.slice/own", mount);
    struct cgroup_job found;

    make("user.slice/own/slurmstepd.scope/job_5");
    assert_int_equal(chown(own, getuid() ? getuid() : 1000, -1), 0);
    assert_false(cgroup_find_job(groups, mount, &found));
    free(own);
}

static void a_line_cut_short_is_ignored(UNUSED void **state)
{
    struct cgroup_job found;

    make("slurmstepd.scope/job_1");
    assert_false(cgroup_find_job("0::/slurmstepd.scope/job_1", mount, &found));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_root_s_layouts_name_a_job),
        cmocka_unit_test(a_delegated_subtree_proves_nothing),
        cmocka_unit_test(a_line_cut_short_is_ignored),
    };

    return cmocka_run_group_tests(tests, make_mount, remove_mount);
}
