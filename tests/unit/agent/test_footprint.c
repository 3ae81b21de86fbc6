#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "agent/proc/footprint.h"
#include "tests/unit/unit.h"

static bool is_resident(const void *page)
{
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    uint64_t entry = 0;

    assert_int_equal(pread(fd, &entry, sizeof(entry),
                           (off_t)((uintptr_t)page / getpagesize() * 8)),
                     sizeof(entry));
    close(fd);
    return entry >> 63;
}

static char *map_program(int protection)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    char *page = mmap(NULL, getpagesize(), protection, MAP_PRIVATE, fd, 0);

    assert_ptr_not_equal(page, MAP_FAILED);
    close(fd);
    return page;
}

static void only_pages_that_can_be_read_again_go(UNUSED void **state)
{
    char *clean = map_program(PROT_READ);
    char *patched = map_program(PROT_READ | PROT_WRITE);

    patched[1] = 'x';
    assert_int_equal(mprotect(patched, getpagesize(), PROT_READ), 0);
    assert_int_equal(clean[1], 'E');
    assert_true(is_resident(clean));
    footprint_trim_files();
    assert_false(is_resident(clean));
    assert_int_equal(clean[1], 'E');
    assert_int_equal(patched[1], 'x');
}

static void work(clock_t milliseconds)
{
    clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

    while (clock() < end)
        continue;
}

static void a_trim_is_due_after_a_burst_or_much_work(UNUSED void **state)
{
    int64_t now_ms = 0;

    assert_true(footprint_is_due(now_ms));
    footprint_trim();
    work(100);
    assert_false(footprint_is_due(now_ms += 100000));
    work(30);
    assert_true(footprint_is_due(now_ms += 30));
    footprint_trim();
    assert_false(footprint_is_due(now_ms));
    work(500);
    assert_true(footprint_is_due(now_ms + 500000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_pages_that_can_be_read_again_go),
        cmocka_unit_test(a_trim_is_due_after_a_burst_or_much_work),
    };

    alarm(60);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
