#include "tests/fuzz/lib/surroundings.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/log.h"
#include "tests/fuzz/lib/check.h"

#define START_MS 1000000
#define WALL_OFFSET_MS INT64_C(1700000000000)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int64_t __wrap_clock_now_ms(void);
int64_t __wrap_clock_wall_ms(void);
void __wrap_evutil_secure_rng_get_bytes(void *bytes, size_t size);

int64_t surroundings_now_ms = START_MS;
static struct config *config;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char *settings[] = {"detect.quiet_after=12s", "detect.straggler_after=3s"};
    struct error err;

    (void)argc;
    (void)argv;
    json_object_seed(1);
    log_init("fuzz", LOG_LEVEL_ERROR);
    config = xcheck(config_load(NULL, settings, COUNT_OF(settings), &err));
    return 0;
}

int64_t __wrap_clock_now_ms(void)
{
    return surroundings_now_ms;
}

int64_t __wrap_clock_wall_ms(void)
{
    return surroundings_now_ms + WALL_OFFSET_MS;
}

void __wrap_evutil_secure_rng_get_bytes(void *bytes, size_t size)
{
    memset(bytes, 1, size);
}

void surroundings_reset(void)
{
    surroundings_now_ms = START_MS;
}

const struct config *surroundings_config(void)
{
    return config;
}

int surroundings_file(const void *bytes, size_t size)
{
    int fd = memfd_create("fuzz", MFD_CLOEXEC);

    CHECK(write(fd, bytes, size) == (ssize_t)size);
    return fd;
}

Pb__Report surroundings_report(void)
{
    static Pb__JobKey key = PB__JOB_KEY__INIT;
    Pb__Report report = PB__REPORT__INIT;

    key.id = "7";
    report.job = &key;
    report.world = "w";
    report.size = 4;
    report.ranks = "0-3";
    return report;
}
