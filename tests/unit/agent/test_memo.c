#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/worker/inside/memo.h"

static char directory[64];
static struct error failure;

static void make_file(const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);

    assert_int_equal(fchmod(fd, mode), 0);
    close(fd);
}

static int set_up(UNUSED void **state)
{
    snprintf(directory, sizeof(directory), "/tmp/jobpulse-memo-XXXXXX");
    if (!mkdtemp(directory) || chdir(directory) < 0 || mkdir("logs", 0700) < 0)
        return -1;
    make_file("logs/out", 0644);
    return 0;
}

static int remove_one(const char *path, UNUSED const struct stat *status,
                      UNUSED int type, UNUSED struct FTW *walk)
{
    return remove(path);
}

static int tear_down(UNUSED void **state)
{
    return nftw(directory, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

struct order {
    char *id;
    uint32_t attempt;
    char *output;
    char *directory;
};

static int write_for(struct order order)
{
    Pb__MemoRequest request = PB__MEMO_REQUEST__INIT;
    Pb__JobKey job = PB__JOB_KEY__INIT;
    struct arena *arena = arena_create();
    int rc;

    job.id = order.id;
    job.attempt = order.attempt;
    request.job = &job;
    request.json = "{\"incidents\": [{\"summary\": \"Rank 1 waits.\"}]}";
    request.output =
        (ProtobufCBinaryData){strlen(order.output), (uint8_t *)order.output};
    request.directory = (ProtobufCBinaryData){strlen(order.directory),
                                              (uint8_t *)order.directory};
    rc = memo_write(&request, arena, &failure);
    arena_destroy(arena);
    return rc;
}

static void assert_report(const char *path, mode_t mode)
{
    char text[4096] = "";
    int fd = open(path, O_RDONLY | O_NOFOLLOW);
    struct stat status;

    assert_int_equal(fstat(fd, &status), 0);
    assert_int_equal(status.st_mode & 07777, mode);
    assert_true(read(fd, text, sizeof(text) - 1) > 0);
    assert_non_null(strstr(text, "Rank 1 waits."));
    close(fd);
}

static void each_attempt_has_a_file_beside_the_output(UNUSED void **state)
{
    assert_int_equal(write_for((struct order){"7", 0, "logs/out", "."}), 0);
    make_file("logs/out", 0770);
    assert_int_equal(write_for((struct order){"7", 2, "logs/out", "."}), 0);
    assert_int_equal(write_for((struct order){"/../7", 0, "logs/out", ""}), 0);
    assert_report("logs/jobpulse-7.txt", 0644);
    assert_report("logs/jobpulse-7.attempt-2.txt", 0640);
    assert_report("logs/jobpulse-_.._7.txt", 0640);
}

static void links_are_replaced_and_not_followed(UNUSED void **state)
{
    struct stat status;

    make_file("logs/results", 0644);
    assert_int_equal(symlink("results", "logs/jobpulse-7.txt"), 0);
    assert_int_equal(link("logs/results", "logs/.jobpulse-7.txt.new"), 0);
    assert_int_equal(write_for((struct order){"7", 0, "logs/out", ""}), 0);
    assert_report("logs/jobpulse-7.txt", 0644);
    assert_int_equal(stat("logs/results", &status), 0);
    assert_int_equal(status.st_size, 0);
}

static void without_an_output_it_is_private_or_refused(UNUSED void **state)
{
    assert_int_equal(write_for((struct order){"7", 0, "/dev/null", "."}), 0);
    assert_report("jobpulse-7.txt", 0600);
    assert_int_equal(write_for((struct order){"7", 0, "logs/other", ""}), -1);
    assert_int_equal(access("logs/jobpulse-7.txt", F_OK), -1);
}

static void a_failure_leaves_nothing_behind(UNUSED void **state)
{
    assert_int_equal(mkdir("logs/jobpulse-7.txt", 0700), 0);
    assert_int_equal(write_for((struct order){"7", 0, "logs/out", ""}), -1);
    assert_string_equal(failure.text,
                        "writing logs/jobpulse-7.txt: Is a directory");
    assert_int_equal(access("logs/.jobpulse-7.txt.new", F_OK), -1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_attempt_has_a_file_beside_the_output),
        TEST(links_are_replaced_and_not_followed),
        TEST(without_an_output_it_is_private_or_refused),
        TEST(a_failure_leaves_nothing_behind),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
