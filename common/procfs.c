#include "common/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/text.h"

/* Field numbers of /proc/PID/stat, as proc(5) counts them. */
enum {
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_CHILD_USER_TIME = 16,
    STAT_CHILD_SYSTEM_TIME = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_MAPPED = 23,
    STAT_CODE_START = 26,
    STAT_CODE_END = 27,
    STAT_STACK_START = 28,
    STAT_FIELDS,
    STAT_BYTES = 1200,
};

int procfs_open(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool procfs_is_shortage(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM;
}

static int read_start(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);

    if (length < 0)
        return -1;
    text[length] = '\0';
    return 0;
}

int procfs_read(int dir, pid_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    int fd;
    int rc;

    if (tid) {
        snprintf(path, sizeof(path), "task/%d/%s", tid, name);
        name = path;
    }
    fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    rc = read_start(fd, text, size);
    close(fd);
    return rc;
}

int procfs_parse_stat(const char *text, struct proc_stat *stat)
{
    /* The name may hold anything, brackets and spaces included. */
    const char *name = strchr(text, '(');
    const char *rest = strrchr(text, ')');
    uint64_t field[STAT_FIELDS] = {0};

    if (!name || !rest || rest < name || rest[1] != ' ' || !rest[2])
        return -1;
    snprintf(stat->name, sizeof(stat->name), "%.*s", (int)(rest - name - 1),
             name + 1);
    stat->state = rest[2];
    rest += 3;
    for (int i = STAT_PARENT; i < STAT_FIELDS; i++) {
        char *end;

        field[i] = strtoull(rest, &end, 10);
        if (end == rest)
            return -1;
        rest = end;
    }
    stat->parent = (pid_t)field[STAT_PARENT];
    stat->faults = field[STAT_MINOR_FAULTS] + field[STAT_MAJOR_FAULTS];
    stat->cpu_ticks = field[STAT_USER_TIME] + field[STAT_SYSTEM_TIME];
    stat->child_cpu_ticks =
        field[STAT_CHILD_USER_TIME] + field[STAT_CHILD_SYSTEM_TIME];
    stat->threads = field[STAT_THREADS];
    stat->start_ticks = field[STAT_START];
    stat->mapped_bytes = field[STAT_MAPPED];
    stat->image = hash_number(HASH_START, stat->start_ticks);
    for (int i = STAT_CODE_START; i <= STAT_STACK_START; i++)
        stat->image = hash_number(stat->image, field[i]);
    return 0;
}

int procfs_stat(int dir, pid_t tid, struct proc_stat *stat)
{
    char text[STAT_BYTES];

    if (procfs_read(dir, tid, "stat", text, sizeof(text)) < 0)
        return -1;
    return procfs_parse_stat(text, stat);
}

int procfs_stat_of(pid_t pid, struct proc_stat *stat)
{
    char path[32];
    char text[STAT_BYTES];

    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    if (procfs_read(AT_FDCWD, 0, path, text, sizeof(text)) < 0)
        return -1;
    return procfs_parse_stat(text, stat);
}

int procfs_stat_again(int fd, struct proc_stat *stat)
{
    char text[STAT_BYTES];

    if (read_start(fd, text, sizeof(text)) < 0)
        return -1;
    return procfs_parse_stat(text, stat);
}

uint64_t procfs_field(const char *text, const char *key, int base)
{
    while (!text_starts_with(text, key)) {
        text = strchr(text, '\n');
        if (!text)
            return 0;
        text++;
    }
    return strtoull(text + strlen(key), NULL, base);
}

int procfs_status(int dir, struct proc_status *status)
{
    char text[16384]; /* the list of groups comes before CoreDumping */

    if (procfs_read(dir, 0, "status", text, sizeof(text)) < 0 ||
        !strstr(text, "\nUid:"))
        return -1;
    status->uid = (uid_t)procfs_field(text, "Uid:", 10);
    status->tracer = (pid_t)procfs_field(text, "TracerPid:", 10);
    status->dumping_core = procfs_field(text, "CoreDumping:", 10) != 0;
    return 0;
}

uint64_t procfs_library_kb(pid_t pid)
{
    char path[32];
    char text[16384]; /* the list of groups comes first */

    snprintf(path, sizeof(path), "/proc/%d/status", pid);
    return procfs_read(AT_FDCWD, 0, path, text, sizeof(text)) < 0
               ? 0
               : procfs_field(text, "VmLib:", 10);
}

int procfs_parse_syscall(const char *text, struct proc_syscall *call)
{
    uint64_t words[8];
    size_t count = 0;
    char *end;

    *call = (struct proc_syscall){.running = text_starts_with(text, "running")};
    if (call->running)
        return 0;
    call->number = strtol(text, &end, 10);
    while (end != text && count < 8) {
        text = end;
        words[count] = strtoull(text, &end, 16);
        count += end != text;
    }
    if (count != (call->number < 0 ? 2 : 8))
        return -1;
    if (call->number >= 0)
        memcpy(call->arguments, words, sizeof(call->arguments));
    call->sp = words[count - 2];
    call->pc = words[count - 1];
    return 0;
}

int procfs_syscall(int dir, pid_t tid, struct proc_syscall *call)
{
    char text[256];

    if (procfs_read(dir, tid, "syscall", text, sizeof(text)) < 0)
        return -1;
    return procfs_parse_syscall(text, call);
}

int procfs_schedstat(int dir, pid_t tid, struct proc_schedstat *times)
{
    struct proc_stat stat;
    char text[96];
    char *rest;

    if (procfs_read(dir, tid, "schedstat", text, sizeof(text)) == 0) {
        times->run_ns = strtoull(text, &rest, 10);
        times->runnable_ns = times->run_ns + strtoull(rest, NULL, 10);
        if (times->run_ns > 0)
            return 0;
    }
    /* Kernels without scheduler statistics have only the coarse ticks. */
    if (procfs_stat(dir, tid, &stat) < 0)
        return -1;
    times->run_ns = stat.cpu_ticks * (1000000000 / sysconf(_SC_CLK_TCK));
    times->runnable_ns = times->run_ns;
    return 0;
}

int procfs_io(int dir, pid_t tid, struct proc_io *io)
{
    char text[256];

    if (procfs_read(dir, tid, "io", text, sizeof(text)) < 0)
        return -1;
    io->read_bytes = procfs_field(text, "rchar:", 10);
    io->written_bytes = procfs_field(text, "wchar:", 10);
    return 0;
}

int procfs_descriptor(int dir, int fd, char *target, size_t size)
{
    char link[32];
    ssize_t length;

    snprintf(link, sizeof(link), "fd/%d", fd);
    length = readlinkat(dir, link, target, size - 1);
    if (length < 0)
        return -1;
    target[length] = '\0';
    return 0;
}

size_t procfs_list(int dir, const char *name, int *numbers, size_t max)
{
    int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;
    size_t count = 0;

    if (!listing) {
        if (fd >= 0)
            close(fd);
        return 0;
    }
    while (count <= max && (entry = readdir(listing))) {
        uint64_t number;

        if (!text_to_number(entry->d_name, INT_MAX, &number))
            continue;
        if (count < max)
            numbers[count] = (int)number;
        count++;
    }
    closedir(listing);
    return count;
}

pid_t procfs_inner_tid(int dir, pid_t tid)
{
    char text[16384]; /* the list of groups comes first */
    char *line;
    char *end;

    if (procfs_read(dir, tid, "status", text, sizeof(text)) < 0)
        return 0;
    line = strstr(text, "\nNSpid:\t");
    end = line ? strchr(line + 1, '\n') : NULL;
    if (!end)
        return tid;
    *end = '\0';
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}
