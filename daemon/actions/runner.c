#include "daemon/actions/runner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/clock.h"
#include "common/base/signame.h"
#include "common/base/text.h"

#define POLL_MS 20

struct runner {
    struct arena *arena;
    char **argv;
    int64_t timeout_ms;
    char output[RUNNER_MAX_OUTPUT_BYTES + 1];
    size_t output_size;
    json_t *_Atomic result;
    atomic_int holders;
};

void runner_destroy(struct runner *runner)
{
    if (!runner || atomic_fetch_sub(&runner->holders, 1) > 1)
        return;
    json_decref(runner->result);
    arena_destroy(runner->arena);
    free(runner);
}

/* Libraries and our own parent may have left some without close-on-exec. */
static int close_others(posix_spawn_file_actions_t *files)
{
    DIR *list = opendir("/proc/self/fd");
    uint64_t fd;
    int code = 0;

    if (!list)
        return errno;
    for (const struct dirent *each; !code && (each = readdir(list));) {
        if (text_to_number(each->d_name, INT32_MAX, &fd) && fd > STDERR_FILENO)
            code = posix_spawn_file_actions_addclose(files, (int)fd);
    }
    closedir(list);
    return code;
}

/* Returns 0 or an errno. */
static int spawn(char *const *argv, int output, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t signals;
    int code = 0;

    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID |
                                              POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    for (int fd = STDOUT_FILENO; !code && fd <= STDERR_FILENO; fd++)
        code = posix_spawn_file_actions_adddup2(&files, output, fd);
    if (!code)
        code = posix_spawn_file_actions_addopen(&files, STDIN_FILENO,
                                                "/dev/null", O_RDONLY, 0);
    if (!code)
        code = close_others(&files);
    if (!code)
        code = posix_spawn(pid, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

/* Keeps the beginning, and drops the rest so that the program never waits. */
static void read_output(struct runner *runner, struct pollfd *pipe, int wait_ms)
{
    char bytes[16 * RUNNER_MAX_OUTPUT_BYTES];
    ssize_t size;

    if (poll(pipe, 1, wait_ms) <= 0)
        return;
    size = read(pipe->fd, bytes, sizeof(bytes));
    if (size == 0)
        pipe->fd = -1;
    for (ssize_t i = 0;
         i < size && runner->output_size < RUNNER_MAX_OUTPUT_BYTES; i++) {
        if (bytes[i] != '\0')
            runner->output[runner->output_size++] = bytes[i];
    }
}

static json_t *output_lines(struct runner *runner)
{
    json_t *lines = xcheck(json_array());
    char *rest = runner->output;

    for (char *line; (line = strsep(&rest, "\r\n"));) {
        if (*line)
            json_array_append_new(lines, json_string(text_scrub(line)));
    }
    return lines;
}

/* Takes over more, which has further members. */
static void publish(struct runner *runner, const char *outcome,
                    const char *reason, json_t *more)
{
    json_t *result =
        xcheck(json_pack("{ss ss? so}", "outcome", outcome, "reason", reason,
                         "output", output_lines(runner)));

    json_object_update(result, more);
    json_decref(more);
    runner->result = result;
}

static void publish_failure(struct runner *runner, int code)
{
    publish(runner, "failed",
            arena_printf(runner->arena, "the command did not start: %s",
                         strerror(code)),
            NULL);
}

static void publish_status(struct runner *runner, int status)
{
    char name[SIGNAME_SIZE];
    int code = WEXITSTATUS(status);

    if (WIFSIGNALED(status)) {
        const char *signal = signame_format(WTERMSIG(status), name);

        publish(runner, "failed",
                arena_printf(runner->arena, "the command died of %s", signal),
                json_pack("{ss}", "signal", signal));
    } else {
        publish(runner, code ? "failed" : "succeeded",
                code ? arena_printf(runner->arena,
                                    "the command exited with status %d", code)
                     : NULL,
                json_pack("{si}", "exit_code", code));
    }
}

static void follow(struct runner *runner, pid_t pid, int output)
{
    int64_t deadline_ms = clock_now_ms() + runner->timeout_ms;
    struct pollfd pipe = {.fd = output, .events = POLLIN};
    pid_t ended;
    int status;

    /* Not until the pipe closes: a child of the program may keep it open. */
    while ((ended = waitpid(pid, &status, WNOHANG)) == 0 &&
           clock_now_ms() < deadline_ms)
        read_output(runner, &pipe, POLL_MS);
    read_output(runner, &pipe, 0);
    if (ended > 0) {
        publish_status(runner, status);
    } else if (ended < 0) {
        publish(runner, "unknown", "the command's exit status was lost", NULL);
    } else {
        kill(-pid, SIGKILL);
        publish(runner, "failed", "the command outlasted action.timeout", NULL);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
}

static void *run(void *argument)
{
    struct runner *runner = argument;
    int ends[2];
    pid_t pid = 0;
    int code;

    pthread_detach(pthread_self());
    if (pipe2(ends, O_CLOEXEC) < 0) {
        publish_failure(runner, errno);
    } else {
        code = spawn(runner->argv, ends[1], &pid);
        close(ends[1]);
        if (code == 0)
            follow(runner, pid, ends[0]);
        else
            publish_failure(runner, code);
        close(ends[0]);
    }
    runner_destroy(runner);
    return NULL;
}

struct runner *runner_start(const json_t *arguments, int64_t timeout_ms)
{
    struct runner *runner = xcalloc(1, sizeof(*runner));
    size_t count = json_array_size(arguments);
    pthread_t thread;
    int code;

    runner->arena = arena_create();
    runner->argv = arena_alloc(runner->arena, count + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++)
        runner->argv[i] = arena_strdup(
            runner->arena, json_string_value(json_array_get(arguments, i)));
    runner->timeout_ms = timeout_ms;
    runner->holders = 2;
    code = pthread_create(&thread, NULL, run, runner);
    if (code != 0) {
        runner->holders = 1;
        publish_failure(runner, code);
    }
    return runner;
}

json_t *runner_result(const struct runner *runner)
{
    return runner->result;
}
