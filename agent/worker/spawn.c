#include "agent/worker/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/worker/packet.h"
#include "common/base/sanitizer.h"
#include "common/base/text.h"

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* A sanitizer reserves terabytes for its own use. */
#define DATA_BYTES (SANITIZED ? RLIM_INFINITY : (rlim_t)2 << 30)

enum {
    PROGRAM_FD = PACKET_WORKER_FD + 1,
    MAX_OPEN_FILES = 256
};

static void read_groups(const char *text, struct credentials *credentials,
                        struct arena *arena)
{
    for (;;) {
        char *end;
        gid_t group = (gid_t)strtoul(text, &end, 10);

        if (end == text)
            return;
        ARENA_APPEND(arena, credentials->groups, credentials->group_count,
                     group);
        text = end;
    }
}

int spawn_read_credentials(int proc, uid_t uid, struct credentials *credentials,
                           struct arena *arena)
{
    const char *owner =
        arena_printf(arena, "Uid:\t%u\t%u\t%u\t", uid, uid, uid);
    int fd = openat(proc, "status", O_RDONLY | O_CLOEXEC);
    bool owned = false;
    bool has_gid = false;
    char *line = NULL;
    size_t capacity = 0;
    FILE *file;

    if (fd < 0)
        return -1;
    file = xcheck(fdopen(fd, "r"));
    *credentials = (struct credentials){.uid = uid};
    while (getline(&line, &capacity, file) > 0) {
        if (text_starts_with(line, owner)) {
            owned = true;
        } else if (text_starts_with(line, "Gid:")) {
            credentials->gid = (gid_t)strtoul(line + strlen("Gid:"), NULL, 10);
            has_gid = true;
        } else if (text_starts_with(line, "Groups:")) {
            read_groups(line + strlen("Groups:"), credentials, arena);
        }
    }
    free(line);
    fclose(file);
    errno = EPERM;
    return owned && has_gid ? 0 : -1;
}

/* From here to run_child(), all is async-signal-safe. */

void spawn_close_from(int first)
{
    struct rlimit files;

    if (syscall(SYS_close_range, first, ~0U, 0) == 0 ||
        getrlimit(RLIMIT_NOFILE, &files) < 0)
        return;
    for (rlim_t fd = (rlim_t)first; fd < files.rlim_cur; fd++)
        close((int)fd);
}

/* Both descriptors lie above PROGRAM_FD. */
static int arrange_descriptors(int channel, int program)
{
    int null;

    if (dup2(channel, PACKET_WORKER_FD) < 0 ||
        dup3(program, PROGRAM_FD, O_CLOEXEC) < 0)
        return -1;
    spawn_close_from(PROGRAM_FD + 1);
    null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (dup2(null, fd) < 0)
            return -1;
    }
    return null > STDERR_FILENO ? close(null) : 0;
}

static int lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0)
        return -1;
    if (limit.rlim_max > most)
        limit.rlim_max = most;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(resource, &limit);
}

/* The C library's wrappers would try to reach the parent's other threads. */
static int become(const struct credentials *user)
{
    if (syscall(SYS_setgroups, user->group_count, user->groups) < 0 ||
        syscall(SYS_setresgid, user->gid, user->gid, user->gid) < 0 ||
        syscall(SYS_setresuid, user->uid, user->uid, user->uid) < 0)
        return -1;
    /* Until the exec, this is a copy of root's memory. */
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

static void reset_signals(void)
{
    struct sigaction standard = {.sa_handler = SIG_DFL};
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        sigaction(number, &standard, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void run_child(const char *name, int program, int channel,
                                const struct credentials *credentials)
{
    char *arguments[] = {(char *)name, "--worker", NULL};
    char *environment[] = {NULL};

    /* Its own session keeps the terminal's signals away. */
    if (arrange_descriptors(channel, program) == 0 && setsid() >= 0 &&
        chdir("/") == 0 && lower_limit(RLIMIT_CORE, 0) == 0 &&
        lower_limit(RLIMIT_NOFILE, MAX_OPEN_FILES) == 0 &&
        lower_limit(RLIMIT_DATA, DATA_BYTES) == 0 &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        (!credentials || become(credentials) == 0)) {
        reset_signals();
        fexecve(PROGRAM_FD, arguments, environment);
    }
    packet_send_failure(PACKET_WORKER_FD, errno);
    _exit(EXIT_FAILURE);
}

/* Moves fd out of the way of the child's fixed numbers. Accepts -1. */
static int move_up(int fd)
{
    int moved;

    if (fd < 0 || fd > PROGRAM_FD)
        return fd;
    moved = fcntl(fd, F_DUPFD_CLOEXEC, PROGRAM_FD + 1);
    close(fd);
    return moved;
}

pid_t spawn_worker(const char *program, const struct credentials *credentials,
                   int *channel)
{
    /* The user may have no right to the directories on the way. */
    int file = move_up(open(program, O_PATH | O_CLOEXEC));
    int pair[2] = {-1, -1};
    pid_t pid = -1;
    sigset_t all;
    sigset_t before;
    int saved;

    if (file < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        goto out;
    pair[1] = move_up(pair[1]);
    if (pair[1] < 0)
        goto out;
    /* None of the agent's handlers may run in the child. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid = fork();
    if (pid == 0)
        run_child(program, file, pair[1], credentials);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
out:
    saved = errno;
    if (file >= 0)
        close(file);
    if (pair[1] >= 0)
        close(pair[1]);
    if (pid >= 0)
        *channel = pair[0];
    else if (pair[0] >= 0)
        close(pair[0]);
    errno = saved;
    return pid;
}
