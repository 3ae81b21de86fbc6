#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/proc/memfd.h"
#include "common/procfs.h"
#include "tests/unit/unit.h"

static void test_it_outlives_its_owners_descriptor(void **state)
{
    int dir = procfs_open(getpid());
    int other = memfd_create("facts and more", MFD_CLOEXEC);
    int owned = memfd_create("facts", MFD_CLOEXEC);
    char text[4] = "";
    int found;

    (void)state;
    assert_int_equal(write(owned, "abc", 3), 3);
    found = memfd_open(dir, "facts", O_RDONLY);
    close(owned);
    assert_int_equal(pread(found, text, 3, 0), 3);
    assert_string_equal(text, "abc");
    assert_int_equal(write(found, "x", 1), -1);
    close(found);
    assert_int_equal(memfd_open(dir, "facts", O_RDONLY), -1);
    close(other);
    close(dir);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_it_outlives_its_owners_descriptor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
