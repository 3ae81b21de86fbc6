#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/process/tree.h"

#define GENERATIONS 3

/* A line of descendants, each in a session of its own and with a name that
 * mimics the fields after it. Returns the first once all exist. */
static pid_t start_line(void)
{
    int ready[2];
    pid_t first;
    char byte;

    assert_int_equal(pipe(ready), 0);
    first = fork();
    assert_true(first >= 0);
    if (first == 0) {
        prctl(PR_SET_NAME, "a) Z 1 (b");
        for (int i = 1; i < GENERATIONS && fork() == 0; i++)
            setsid();
        close(ready[1]);
        sleep(60);
        _exit(0);
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &byte, 1), 0);
    close(ready[0]);
    return first;
}

static void only_descendants_are_signalled(UNUSED void **state)
{
    pid_t job = start_line();
    pid_t bystander = start_line();
    int status;

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    assert_int_equal(tree_signal(job, TREE_CHILDREN, 0), 1);
    assert_int_equal(tree_signal(job, TREE_DESCENDANTS, SIGKILL), 2);
    /* Its child stays a zombie, which does not count. */
    while (tree_signal(job, TREE_DESCENDANTS, 0) > 0)
        usleep(1000);
    assert_int_equal(tree_signal(bystander, TREE_DESCENDANTS, 0), 2);

    assert_false(tree_is_stopped(job));
    kill(job, SIGSTOP);
    assert_int_equal(waitpid(job, &status, WUNTRACED), job);
    assert_true(tree_is_stopped(job));

    tree_signal(getpid(), TREE_DESCENDANTS, SIGKILL);
    while (wait(&status) > 0)
        assert_int_equal(status, W_EXITCODE(0, SIGKILL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_descendants_are_signalled)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
