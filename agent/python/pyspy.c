#include "agent/python/pyspy.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/python/transcript.h"
#include "agent/python/trust.h"
#include "agent/worker/spawn.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"

enum {
    MAX_OUTPUT_BYTES = 4 << 20,
    CHUNK_BYTES = 65536,
    MAX_REASON_BYTES = 120,
    /* Those of the last request may not be quite dead yet. */
    MAX_UNREAPED = 2 * PYSPY_AT_ONCE,
};

struct run {
    Pb__Script *script;
    pid_t pid;
    int output; /* -1 once it is over */
    char *text;
    size_t size;
};

/* Killed, but a sick file system may keep them alive. */
static pid_t unreaped[MAX_UNREAPED + PYSPY_AT_ONCE];
static size_t unreaped_count;

static void reap(void)
{
    for (size_t i = unreaped_count; i-- > 0;) {
        if (waitpid(unreaped[i], NULL, WNOHANG) != 0)
            unreaped[i] = unreaped[--unreaped_count];
    }
}

static _Noreturn void run_child(char *const *arguments, int output)
{
    char *environment[] = {NULL};

    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
        spawn_close_from(STDERR_FILENO + 1);
        execve(arguments[0], arguments, environment);
    }
    _exit(EXIT_FAILURE);
}

static void start(struct run *run, const char *program, struct arena *arena)
{
    char *pid = arena_printf(arena, "%u", run->script->pid);
    char *arguments[] = {
        (char *)program, "dump", "--nonblocking", "--json", "--pid", pid, NULL};
    struct stat status;
    int ends[2];

    run->output = -1;
    if (stat(arena_printf(arena, "/proc/%s", pid), &status) < 0 ||
        status.st_uid != geteuid()) {
        run->script->error = "the process has ended, or is another user's";
        return;
    }
    if (pipe2(ends, O_CLOEXEC) < 0) {
        run->script->error = arena_strdup(arena, strerror(errno));
        return;
    }
    /* Not posix_spawn(), which would wait for an exec that may block. */
    run->pid = fork();
    if (run->pid == 0)
        run_child(arguments, ends[1]);
    if (run->pid > 0) {
        run->output = ends[0];
    } else {
        run->script->error = arena_strdup(arena, strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
}

/* The first line that it printed in place of a dump. */
static char *complaint(const struct run *run, struct arena *arena)
{
    const char *end = memchr(run->text, '\n', run->size);
    size_t length = end ? (size_t)(end - run->text) : run->size;

    if (length == 0)
        return "it printed no dump";
    return arena_printf(
        arena, "%.*s",
        length < MAX_REASON_BYTES ? (int)length : MAX_REASON_BYTES, run->text);
}

/* error is NULL if its output is complete. */
static void finish(struct run *run, char *error, struct arena *arena)
{
    if (!error && !transcript_read(run->text, run->size, run->script, arena))
        error = complaint(run, arena);
    run->script->error = error;
    kill(run->pid, SIGKILL);
    unreaped[unreaped_count++] = run->pid;
    close(run->output);
    run->output = -1;
    free(run->text);
    run->text = NULL;
}

static void take_output(struct run *run, struct arena *arena)
{
    ssize_t count;

    run->text = xreallocarray(run->text, run->size + CHUNK_BYTES, 1);
    count = read(run->output, run->text + run->size, CHUNK_BYTES);
    if (count > 0)
        run->size += (size_t)count;
    if (count == 0)
        finish(run, NULL, arena);
    else if (run->size > MAX_OUTPUT_BYTES)
        finish(run, "it printed too much", arena);
}

/* Returns whether there is more to wait for. */
static bool await(struct run *runs, size_t count, int64_t deadline_ms,
                  struct arena *arena)
{
    int64_t left_ms = deadline_ms - clock_now_ms();
    struct pollfd outputs[PYSPY_AT_ONCE];
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        if (runs[i].output >= 0 && left_ms <= 0)
            finish(&runs[i], "it gave no answer in time", arena);
        outputs[i] = (struct pollfd){.fd = runs[i].output, .events = POLLIN};
        any |= runs[i].output >= 0;
    }
    if (any)
        poll(outputs, count, (int)left_ms);
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].revents)
            take_output(&runs[i], arena);
    }
    return any;
}

Pb__PythonReply *pyspy_dump(const Pb__PythonRequest *request,
                            struct arena *arena, struct error *err)
{
    int64_t deadline_ms = clock_now_ms() + request->timeout_ms;
    Pb__PythonReply *reply = codec_new(arena, &pb__python_reply__descriptor);
    const char *program =
        trust_find(request->program, request->search, arena, err);
    struct run runs[PYSPY_AT_ONCE] = {0};
    size_t count = MIN(request->n_pids, PYSPY_AT_ONCE);

    if (!program)
        return errno == ENOENT ? reply : NULL;
    reap();
    if (unreaped_count > MAX_UNREAPED) {
        error_set(err, "py-spy is stuck, most likely in a file system");
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        runs[i].script = codec_new(arena, &pb__script__descriptor);
        runs[i].script->pid = request->pids[i];
        ARENA_APPEND(arena, reply->scripts, reply->n_scripts, runs[i].script);
        start(&runs[i], program, arena);
    }
    while (await(runs, count, deadline_ms, arena))
        continue;
    reap();
    return reply;
}
