#include "tests/unit/agent/subject.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tests/unit/unit.h"

int subject_setup(void **state)
{
    struct subject *subject = xcalloc(1, sizeof(*subject));

    subject->arena = arena_create();
    subject->uid = geteuid();
    subject->worker = worker_create(SUBJECT_AGENT, subject->uid);
    *state = subject;
    return 0;
}

static int remove_one(const char *path, UNUSED const struct stat *status,
                      UNUSED int kind, UNUSED struct FTW *place)
{
    return remove(path);
}

int subject_teardown(void **state)
{
    struct subject *subject = *state;
    int rc = 0;

    subject_end(subject);
    worker_destroy(subject->worker);
    if (subject->directory)
        rc = nftw(subject->directory, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    arena_destroy(subject->arena);
    free(subject);
    return rc;
}

const char *subject_directory(struct subject *subject)
{
    if (!subject->directory) {
        subject->directory =
            mkdtemp(arena_strdup(subject->arena, "/tmp/jobpulse test.XXXXXX"));
        assert_int_equal(chmod(xcheck(subject->directory), 0755), 0);
    }
    return subject->directory;
}

char *subject_copy(struct subject *subject, const char *name, const char *as)
{
    struct arena *arena = subject->arena;
    char *path = arena_printf(arena, "%s/%s", subject_directory(subject), as);
    int from = open(arena_printf(arena, SUBJECT_TARGETS "/%s", name), O_RDONLY);
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL, 0700);

    assert_true(sendfile(to, from, NULL, 1 << 30) > 0);
    assert_int_equal(fchmod(to, 0755), 0);
    close(from);
    close(to);
    return path;
}

static void await_ready(struct subject *subject)
{
    char byte;

    assert_int_equal(read(subject->output, &byte, 1), 1);
}

void subject_start(struct subject *subject, const char *program,
                   const char *mode)
{
    gid_t group = subject->uid + 1;
    int input[2];
    int output[2];

    subject_end(subject);
    if (*program != '/')
        program = arena_printf(subject->arena, SUBJECT_TARGETS "/%s", program);
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    subject->pid = fork();
    assert_true(subject->pid >= 0);
    if (subject->pid == 0) {
        if (subject->uid != geteuid() &&
            (setgroups(1, &group) || setgid(subject->uid) ||
             setuid(subject->uid)))
            _exit(EXIT_FAILURE);
        if (subject->directory && chdir(subject->directory) < 0)
            _exit(EXIT_FAILURE);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execl(program, program, mode, NULL);
        _exit(EXIT_FAILURE);
    }
    close(input[0]);
    close(output[1]);
    subject->input = input[1];
    subject->output = output[0];
    await_ready(subject);
}

void subject_advance(struct subject *subject)
{
    assert_int_equal(write(subject->input, "", 1), 1);
    await_ready(subject);
}

void subject_end(struct subject *subject)
{
    if (subject->input == 0)
        return;
    kill(subject->pid, SIGKILL);
    waitpid(subject->pid, NULL, 0);
    close(subject->input);
    close(subject->output);
    subject->input = 0;
}

char *subject_read(struct subject *subject, const char *format, ...)
{
    const size_t most = 65536;
    char *text = arena_alloc(subject->arena, most + 1, 1);
    char path[4096];
    va_list args;
    FILE *file;

    va_start(args, format);
    vsnprintf(path, sizeof(path), format, args);
    va_end(args);
    file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, most, file)] = '\0';
    fclose(file);
    return text;
}

static void copy_stack(struct subject *subject, struct snapshot *snapshot)
{
    int fd = open(arena_printf(subject->arena, "/proc/%d/mem", subject->pid),
                  O_RDONLY);
    ssize_t size = pread(fd, snapshot->stack, sizeof(snapshot->stack),
                         (off_t)snapshot->registers.value[arch.sp]);

    assert_true(size > 0);
    snapshot->size = (size_t)size;
    close(fd);
}

struct snapshot subject_blocked(struct subject *subject, pid_t tid)
{
    const char *reading = arena_printf(subject->arena, "%d 0x0 ", SYS_read);
    int64_t deadline_ms = clock_now_ms() + SUBJECT_TIMEOUT_MS;
    struct snapshot snapshot = {0};
    char *text;
    char *last;

    while (!text_starts_with(
        text = subject_read(subject, "/proc/%d/syscall", tid), reading)) {
        assert_true(clock_now_ms() < deadline_ms);
        usleep(1000);
    }
    last = strrchr(text, ' ');
    snapshot.registers.pc = strtoull(last, NULL, 16);
    *last = '\0';
    registers_set(&snapshot.registers, arch.sp,
                  strtoull(strrchr(text, ' '), NULL, 16));
    copy_stack(subject, &snapshot);
    return snapshot;
}

struct snapshot subject_running(struct subject *subject)
{
    struct snapshot snapshot = {0};
    pid_t pid = subject->pid;

    assert_int_equal(ptrace(PTRACE_SEIZE, pid, NULL, NULL), 0);
    assert_int_equal(ptrace(PTRACE_INTERRUPT, pid, NULL, NULL), 0);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    assert_int_equal(arch_registers_from_ptrace(pid, &snapshot.registers), 0);
    copy_stack(subject, &snapshot);
    assert_int_equal(ptrace(PTRACE_DETACH, pid, NULL, NULL), 0);
    return snapshot;
}

const Pb__WorkerReply *subject_ask(struct subject *subject, Pb__Task task,
                                   const struct snapshot *snapshot, bool lines)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__UnwindRequest unwind = PB__UNWIND_REQUEST__INIT;

    request.task = task;
    request.pid = (uint32_t)subject->pid;
    if (snapshot) {
        unwind.pc = snapshot->registers.pc;
        unwind.registers = (uint64_t *)snapshot->registers.value;
        unwind.n_registers = ARCH_MAX_REGISTERS;
        unwind.known = snapshot->registers.known;
        unwind.stack.data = (uint8_t *)snapshot->stack;
        unwind.stack.len = snapshot->size;
        unwind.lines = lines;
        request.unwind = &unwind;
    }
    return worker_ask(subject->worker, &request, SUBJECT_TIMEOUT_MS,
                      subject->arena, &subject->err);
}

const Pb__UnwindReply *subject_unwind(struct subject *subject,
                                      struct snapshot snapshot, bool lines)
{
    const Pb__WorkerReply *reply =
        subject_ask(subject, PB__TASK__UNWIND, &snapshot, lines);

    if (!reply) {
        fail_msg("%s", subject->err.text);
        abort();
    }
    return reply->unwind;
}

char *subject_path(struct subject *subject, const Pb__UnwindReply *reply)
{
    char *path = arena_strdup(subject->arena, reply->complete ? "" : "...");

    /* The first frame is start-up code, even where it has no name. */
    for (size_t i = reply->n_frames - reply->complete; i-- > 0;) {
        const Pb__Frame *frame = reply->frames[i]->frame;

        if (frame->layer != PB__LAYER__SYSTEM)
            path = arena_printf(subject->arena, "%s%s%s%s", path,
                                *path ? " > " : "",
                                frame->function ? frame->function : "-",
                                frame->guessed ? "?" : "");
    }
    return path;
}

const Pb__UnwoundFrame *subject_frame(const Pb__UnwindReply *reply,
                                      const char *function)
{
    for (size_t i = 0; i < reply->n_frames; i++) {
        if (text_equal(reply->frames[i]->frame->function, function))
            return reply->frames[i];
    }
    fail_msg("no frame of %s", function);
    abort();
}

void subject_assert_line(struct subject *subject, const Pb__UnwindReply *reply,
                         const char *function, const char *file,
                         const char *mark)
{
    const Pb__Frame *frame = subject_frame(reply, function)->frame;
    const char *text =
        subject_read(subject, SOURCE_DIR "/tests/unit/agent/targets/%s", file);
    const char *end =
        strstr(text, arena_printf(subject->arena, "at: %s", mark));
    unsigned line = 1;

    assert_non_null(end);
    while (text < end)
        line += *text++ == '\n';
    assert_non_null(frame->file);
    assert_string_equal(frame->file, file);
    assert_int_equal(frame->line, line);
}

void subject_need_root(void)
{
    if (geteuid() == 0)
        return;
    if (text_equal(getenv("CI"), "true"))
        fail_msg("this test needs root");
    print_message("skipped: this test needs root\n");
    skip();
}
