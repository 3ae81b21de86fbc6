#include <arpa/inet.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/pmix/launcher.h"
#include "common/procfs.h"
#include "tests/unit/unit.h"

static void only_the_loopback_server_of_the_world_counts(UNUSED void **state)
{
    static const char *const others[] = {
        "",
        "prterun-n1-7@0.0;tcp4://10.0.0.1:4000",
        "prterun-n1-7@0.0;tcp4://127.0.0.1:70000",
        "prterun-n1-7@0.0;tcp4://127.0.0.1:4000,10.0.0.1:4000",
        "prterun-n1-7@0.1;tcp4://127.0.0.1:4000",
        "prterun-n1-77@0.0;tcp4://127.0.0.1:4000",
    };
    const char *uri = "prterun-n1-7@0.0;tcp4://127.0.0.1:4000";

    assert_int_equal(launcher_port(uri, "prterun-n1-7@1"), 4000);
    assert_int_equal(launcher_port(uri, "prterun-n1-7@2"), 0);
    assert_int_equal(launcher_port(uri, "slurm.pmix.7.0"), 0);
    assert_int_equal(launcher_port(uri, ""), 0);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(launcher_port(others[i], "prterun-n1-7@1"), 0);
}

static void both_ids_must_be_equal(UNUSED void **state)
{
    int dir = procfs_open(getpid());

    assert_true(launcher_runs_as(dir, getuid(), getgid()));
    assert_false(launcher_runs_as(dir, getuid() + 1, getgid()));
    assert_false(launcher_runs_as(dir, getuid(), getgid() + 1));
    assert_true(launcher_is_neighbour(dir));
    assert_false(launcher_is_prrte(dir));
    close(dir);
}

static void a_stopped_process_with_no_socket_is_unfit(UNUSED void **state)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof(address);
    pid_t child = fork();
    int listener, ours, theirs;

    if (child == 0)
        _exit(raise(SIGSTOP));
    waitpid(child, NULL, WUNTRACED);
    ours = procfs_open(getpid());
    theirs = procfs_open(child);
    assert_true(launcher_is_awake(ours));
    assert_false(launcher_is_awake(theirs));

    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    getsockname(listener, (struct sockaddr *)&address, &size);
    assert_false(launcher_listens(ours, ntohs(address.sin_port)));
    listen(listener, 1);
    assert_true(launcher_listens(ours, ntohs(address.sin_port)));
    assert_false(launcher_listens(theirs, ntohs(address.sin_port)));

    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(listener);
    close(ours);
    close(theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_loopback_server_of_the_world_counts),
        cmocka_unit_test(both_ids_must_be_equal),
        cmocka_unit_test(a_stopped_process_with_no_socket_is_unfit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
