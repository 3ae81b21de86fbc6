#include <sys/prctl.h>
#include <unistd.h>

#include "common/procfs.h"
#include "tests/unit/unit.h"

static void a_name_may_hold_brackets_and_spaces(UNUSED void **state)
{
    struct proc_stat stat;

    prctl(PR_SET_NAME, "a) T 1 (b");
    assert_int_equal(procfs_stat_of(getpid(), &stat), 0);
    assert_string_equal(stat.name, "a) T 1 (b");
    assert_int_equal(stat.state, 'R');
    assert_int_equal(stat.parent, getppid());
}

static void malformed_text_is_refused(UNUSED void **state)
{
    static const char *const stats[] = {"", "1 (a)", "1 )a( R", "1 (a) R 2 3"};
    static const char *const calls[] = {"", "0 0x1 0x2", "-1 0x1", "x"};
    struct proc_syscall call;
    struct proc_stat stat;

    for (size_t i = 0; i < COUNT_OF(stats); i++)
        assert_int_equal(procfs_parse_stat(stats[i], &stat), -1);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_equal(procfs_parse_syscall(calls[i], &call), -1);
}

static void the_three_forms_of_a_system_call(UNUSED void **state)
{
    struct proc_syscall call;

    assert_int_equal(procfs_parse_syscall("running\n", &call), 0);
    assert_true(call.running);
    assert_int_equal(procfs_parse_syscall("-1 0x10 0x20\n", &call), 0);
    assert_int_equal(call.number, -1);
    assert_int_equal(call.pc, 0x20);
    assert_int_equal(
        procfs_parse_syscall("7 0x1 0x2 0x3 0x4 0x5 0x6 0xa 0xb\n", &call), 0);
    assert_int_equal(call.arguments[3], 4);
    assert_int_equal(call.sp, 0xa);
}

static void a_list_says_when_it_is_cut(UNUSED void **state)
{
    int dir = procfs_open(getpid());
    int numbers[2];

    assert_int_equal(procfs_list(dir, "task", numbers, 2), 1);
    assert_int_equal(numbers[0], getpid());
    assert_int_equal(procfs_list(dir, "fd", numbers, 1), 2);
    close(dir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_may_hold_brackets_and_spaces),
        cmocka_unit_test(malformed_text_is_refused),
        cmocka_unit_test(the_three_forms_of_a_system_call),
        cmocka_unit_test(a_list_says_when_it_is_cut),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
