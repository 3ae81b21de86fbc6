/* The text of /proc. While the input is tried, every file that the product
 * opens and every link that it reads holds the input. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/death/oom.h"
#include "agent/death/status.h"
#include "agent/death/tracefs.h"
#include "agent/discover/cgroup.h"
#include "agent/discover/mark.h"
#include "agent/discover/torchrun.h"
#include "agent/pmix/launcher.h"
#include "agent/proc/freezer.h"
#include "agent/storage/inquiry.h"
#include "agent/storage/locate.h"
#include "agent/unwind/maps.h"
#include "agent/worker/spawn.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "tests/fuzz/lib/check.h"
#include "tests/fuzz/lib/surroundings.h"

/* No directory is needed, as no path is looked up. */
#define DIR_FD (-1)
#define PID 4711
#define UID 1000

int __real_open(const char *path, int flags, ...);
FILE *__real_fopen(const char *path, const char *mode);
int __real_stat(const char *path, struct stat *status);
int __wrap_open(const char *path, int flags, ...);
int __wrap_openat(int dir, const char *path, int flags, ...);
FILE *__wrap_fopen(const char *path, const char *mode);
int __wrap_stat(const char *path, struct stat *status);
ssize_t __wrap_readlinkat(int dir, const char *path, char *target, size_t size);

/* Both are NULL between runs, when libFuzzer opens files of its own. */
static const char *input_path;
static const char *input_text;

int __wrap_open(const char *path, int flags, ...)
{
    va_list rest;
    int mode;

    if (input_path)
        return __real_open(input_path, O_RDONLY);
    va_start(rest, flags);
    mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return __real_open(path, flags, mode);
}

int __wrap_openat(int dir, const char *path, int flags, ...)
{
    (void)dir;
    CHECK(input_path);
    return __wrap_open(path, flags);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    return __real_fopen(input_path ? input_path : path, mode);
}

/* All is root's. */
int __wrap_stat(const char *path, struct stat *status)
{
    if (!input_path)
        return __real_stat(path, status);
    *status = (struct stat){.st_mode = S_IFDIR | 0755};
    return 0;
}

ssize_t __wrap_readlinkat(int dir, const char *path, char *target, size_t size)
{
    size_t length = MIN(strcspn(input_text, "\n"), size);

    (void)dir;
    (void)path;
    memcpy(target, input_text, length);
    return (ssize_t)length;
}

static void try_process(struct arena *arena)
{
    struct life *life = life_create(PID, 1, 0);
    struct credentials credentials;
    struct proc_schedstat times;
    struct proc_syscall call;
    struct proc_status status;
    struct proc_stat stat;
    struct proc_io io;

    if (procfs_stat(DIR_FD, PID, &stat) == 0)
        CHECK(stat.state && strlen(stat.name) < sizeof(stat.name));
    if (procfs_syscall(DIR_FD, PID, &call) == 0)
        CHECK(blocking_of(DIR_FD, PID, 'S', &call) <= BLOCKING_FILE &&
              blocking_of(DIR_FD, PID, 'D', &call) <= BLOCKING_FILE);
    if (spawn_read_credentials(DIR_FD, UID, &credentials, arena) == 0)
        CHECK(credentials.uid == UID);
    procfs_status(DIR_FD, &status);
    procfs_schedstat(DIR_FD, PID, &times);
    procfs_io(DIR_FD, PID, &io);
    procfs_inner_tid(DIR_FD, PID);
    probe_size_limit(DIR_FD);
    status_read(life);
    life_destroy(life);
}

static void try_launcher(void)
{
    launcher_is_prrte(DIR_FD);
    launcher_is_awake(DIR_FD);
    launcher_runs_as(DIR_FD, UID, UID);
    launcher_listens(DIR_FD, 5000);
    launcher_port(input_text, "prterun-n1-7@1");
    launcher_port("prterun-n1-7@0.0;tcp4://127.0.0.1:5000", input_text);
}

static void try_cgroups(void)
{
    struct oom oom = oom_start(0);
    struct oom_group group = {0};
    struct cgroup_job found;

    if (cgroup_find_job(input_text, CGROUP_MOUNT, &found))
        CHECK(scheduler_is_id(found.job.id) &&
              scheduler_name(found.job.scheduler));
    freezer_holds(DIR_FD);
    oom_group_find(&group, PID);
    oom_refresh(&oom, 1);
    CHECK(!oom_claim(&oom, &group, 1)); /* the count has not changed */
    oom_group_clear(&group);
}

static void try_mappings(struct arena *arena)
{
    const Pb__LocateRequest request = PB__LOCATE_REQUEST__INIT;
    struct mount mount = mounts_find(DIR_FD, "/scratch/a b/out", arena);
    struct maps maps = {0};
    struct error err;

    CHECK(!mount.point || (mount.type && mount.source));
    CHECK(locate((struct packet_fds){DIR_FD, -1}, &request, arena)->n_paths <=
          LOCATE_MAX_PATHS);
    if (maps_read(DIR_FD, &maps, &err) < 0)
        return;
    for (size_t i = 0; i < maps.code_count; i++) {
        uint64_t address = maps.code[i].range.start;
        const struct mapping *found = maps_code(&maps, address);

        CHECK(!found ||
              (address >= found->range.start && address < found->range.end));
        maps_data(&maps, address);
    }
    maps_clear(&maps);
}

static void try_stall(struct arena *arena)
{
    const struct lock_wait wait = {"POSIX", PID, 0, 0, "/"};
    const struct roster roster = {0};
    Pb__Report report = surroundings_report();
    Pb__Stall stall = PB__STALL__INIT;

    stall.ranks = "0";
    stall.lock = locks_holder(locks_read(arena), &wait, &roster);
    inquiry_add_kernel(DIR_FD, PID, &stall, arena);
    ARENA_APPEND(arena, report.stalls, report.n_stalls, &stall);
    check_sendable(&report);
}

/* As environ and as cmdline. Seeds have a line for each string. */
static void try_strings(const uint8_t *data, size_t size, struct arena *arena)
{
    struct strings strings = {arena_alloc(arena, size + 1, 1), size};
    struct variables variables = strings_as_variables(&strings);
    Pb__JobFacts facts = PB__JOB_FACTS__INIT;
    struct identity identity = {0};
    struct scheduler_job job;

    for (size_t i = 0; i < size; i++)
        strings.bytes[i] = data[i] == '\n' ? '\0' : (char)data[i];
    if (identity_from_environment(&strings, &identity)) {
        CHECK(identity.rank < identity.size);
        CHECK(identity.size <= RANKSET_MAX_RANK + 1);
    }
    identity_from_launcher(&strings, PID, &identity);
    CHECK(strlen(identity.world) < sizeof(identity.world));
    torchrun_is_launcher(&strings);
    mark_is_in(&strings, "run1", "7");
    if (scheduler_find_job(&variables, &job)) {
        CHECK(scheduler_is_id(job.id));
        scheduler_describe(job.scheduler, &variables, &facts, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tracepoint point = {.fields = {"sig", "code"}};
    struct arena *arena = arena_create();
    int fd = surroundings_file(data, size);

    input_path = arena_printf(arena, "/proc/self/fd/%d", fd);
    input_text = arena_take(arena, strndup((const char *)data, size));
    try_process(arena);
    try_launcher();
    try_cgroups();
    try_mappings(arena);
    try_stall(arena);
    try_strings(data, size, arena);
    tracefs_parse(input_text, &point);
    input_path = input_text = NULL;
    close(fd);
    arena_destroy(arena);
    return 0;
}
