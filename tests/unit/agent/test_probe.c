#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/storage/probe.h"
#include "common/base/clock.h"
#include "common/procfs.h"
#include "tests/unit/unit.h"

static struct arena *arena;
static struct probe_view view;
static char *top;

static char *at(const char *name)
{
    return arena_printf(arena, "%s/%s", top, name);
}

static struct probe answer(const char *name)
{
    int64_t deadline_ms = clock_now_ms() + 30000;

    for (;;) {
        struct probe probe = probe_storage(&view, at(name), arena);

        if (probe.outcome == PROBE_ANSWERS)
            return probe;
        assert_true(clock_now_ms() < deadline_ms);
        usleep(10000);
    }
}

static int set_up(void **state UNUSED)
{
    arena = arena_create();
    view = (struct probe_view){BUILD_DIR "/bin/jobpulse-agent", geteuid(),
                               getpid(), procfs_open(getpid())};
    top = mkdtemp(arena_strdup(arena, "/tmp/probe-XXXXXX"));
    return top ? 0 : -1;
}

/* Fails if a probe has left anything behind. */
static int tear_down(void **state UNUSED)
{
    int rc = rmdir(top);

    close(view.dir);
    arena_destroy(arena);
    return rc;
}

static void follows_links_and_knows_a_fifo(void **state UNUSED)
{
    int64_t deadline_ms = clock_now_ms() + 30000;
    struct probe probe;

    assert_false(answer("no/such/file").special);
    assert_int_equal(mkfifo(at("fifo\n\xff"), 0600), 0);
    assert_int_equal(symlink("fifo\n\xff", at("link")), 0);
    /* A reply that comes late tells only that the storage answers. */
    do
        probe = answer("link");
    while (!probe.special && clock_now_ms() < deadline_ms);
    unlink(at("link"));
    unlink(at("fifo\n\xff"));
    assert_true(probe.special);
    assert_string_equal(probe.path, at("fifo\n\xff"));
}

static void finds_what_has_run_out(void **state UNUSED)
{
    int fd;

    if (unshare(CLONE_NEWNS) < 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0) {
        print_message("mounting a file system needs root\n");
        skip();
    }
    assert_int_equal(mount("small", top, "tmpfs", 0, "size=1m,nr_inodes=3"), 0);
    fd = creat(at("a"), 0600);
    assert_string_equal(answer("a").mount.source, "small");
    assert_int_equal(answer("a").shortage, PB__SHORTAGE__NO_SHORTAGE);
    assert_int_equal(mkdir(at("b"), 0700), 0);
    assert_int_equal(answer("a").shortage, PB__SHORTAGE__NO_INODES);
    assert_int_equal(posix_fallocate(fd, 0, 1 << 20), 0);
    assert_int_equal(answer("a").shortage, PB__SHORTAGE__NO_SPACE);
    close(fd);
    assert_int_equal(umount2(top, MNT_DETACH), 0);
}

static void reads_the_size_limit(void **state UNUSED)
{
    struct rlimit before;
    uint64_t limit;

    getrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(probe_size_limit(view.dir), before.rlim_cur);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){12345, before.rlim_max});
    limit = probe_size_limit(view.dir);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(limit, 12345);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(follows_links_and_knows_a_fifo),
        TEST(finds_what_has_run_out),
        TEST(reads_the_size_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
