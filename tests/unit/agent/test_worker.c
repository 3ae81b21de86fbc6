/* The life of a worker's process, and its rights. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/unwind/frames.h"
#include "agent/worker/reply.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"
#include "tests/unit/agent/subject.h"
#include "tests/unit/unit.h"

enum {
    OTHER_UID = 54321
};

static const Pb__WorkerReply *inspect(struct subject *subject)
{
    return subject_ask(subject, PB__TASK__INSPECT, NULL, false);
}

static void assert_fails(struct subject *subject, int cause, const char *text)
{
    assert_null(inspect(subject));
    assert_int_equal(errno, cause);
    assert_non_null(strstr(subject->err.text, text));
}

static void replace_worker(struct subject *subject, const char *program,
                           uid_t uid)
{
    worker_destroy(subject->worker);
    subject->worker = worker_create(program, uid);
}

/* Our youngest child, once a request has started it. */
static pid_t started_worker(struct subject *subject)
{
    char *children;
    long youngest = 0;
    long pid;

    assert_non_null(inspect(subject));
    children = subject_read(subject, "/proc/self/task/%d/children", getpid());
    while ((pid = strtol(children, &children, 10)) > 0)
        youngest = pid;
    assert_string_equal(subject_read(subject, "/proc/%ld/comm", youngest),
                        "jobpulse-worker\n");
    return (pid_t)youngest;
}

static void await_death(pid_t pid)
{
    siginfo_t info;

    assert_int_equal(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT), 0);
}

static void time_out(struct subject *subject, pid_t worker)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;

    kill(worker, SIGSTOP);
    request.task = PB__TASK__REGIONS;
    request.pid = (uint32_t)subject->pid;
    assert_null(worker_ask(subject->worker, &request, 50, subject->arena,
                           &subject->err));
    assert_int_equal(errno, ETIMEDOUT);
}

static void replaces_a_worker_that_does_not_answer(void **state)
{
    struct subject *subject = *state;
    pid_t first;

    subject_start(subject, "shapes-gcc", "plain");
    first = started_worker(subject);
    time_out(subject, first);
    await_death(first);
    assert_int_not_equal(started_worker(subject), first);
    assert_int_equal(waitpid(first, NULL, WNOHANG), -1);
}

/* A parent cannot reap a child for as long as its tracer ignores it. */
static pid_t start_tracer(pid_t worker)
{
    pid_t tracer = fork();
    int status;

    assert_true(tracer >= 0);
    if (tracer == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (ptrace(PTRACE_SEIZE, worker, NULL, NULL) == 0)
            raise(SIGSTOP);
        _exit(EXIT_FAILURE);
    }
    assert_int_equal(waitpid(tracer, &status, WUNTRACED), tracer);
    assert_true(WIFSTOPPED(status));
    return tracer;
}

static void bounds_the_workers_that_will_not_go(void **state)
{
    struct subject *subject = *state;
    pid_t workers[4];
    pid_t tracers[4];

    subject_need_root();
    subject_start(subject, "shapes-gcc", "plain");
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        workers[i] = started_worker(subject);
        tracers[i] = start_tracer(workers[i]);
        time_out(subject, workers[i]);
    }
    assert_fails(subject, EBUSY, "stuck");
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        kill(tracers[i], SIGKILL);
        waitpid(tracers[i], NULL, 0);
        await_death(workers[i]);
    }
    assert_non_null(inspect(subject));
}

static void only_a_runnable_worker_gets_grace(void **state)
{
    struct subject *subject = *state;
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    int64_t began_ms = clock_now_ms();

    subject_start(subject, "shapes-gcc", "plain");
    worker_set_grace(subject->worker, 60000);
    time_out(subject, started_worker(subject));
    assert_in_range(clock_now_ms() - began_ms, 0, 59999);

    replace_worker(subject, "/proc/self/exe", subject->uid);
    worker_set_grace(subject->worker, 200);
    request.task = PB__TASK__REGIONS;
    request.pid = (uint32_t)subject->pid;
    began_ms = clock_now_ms();
    assert_null(worker_ask(subject->worker, &request, 200, subject->arena,
                           &subject->err));
    assert_true(clock_now_ms() - began_ms >= 400);
}

static void replaces_a_worker_that_has_died(void **state)
{
    struct subject *subject = *state;
    pid_t first;

    subject_start(subject, "shapes-gcc", "plain");
    first = started_worker(subject);
    kill(first, SIGKILL);
    await_death(first);
    assert_int_not_equal(started_worker(subject), first);
}

static void says_why_a_worker_cannot_start(void **state)
{
    struct subject *subject = *state;

    subject_start(subject, "shapes-gcc", "plain");
    replace_worker(subject, "/no/such/program", subject->uid);
    assert_fails(subject, ENOENT, "/no/such/program");
    replace_worker(subject, SUBJECT_TARGETS "/bare.o", subject->uid);
    assert_fails(subject, EACCES, "bare.o");
    replace_worker(subject, SUBJECT_TARGETS "/shapes-gcc", subject->uid);
    assert_fails(subject, EPIPE, "ended without an answer");
}

static void says_that_a_process_is_gone(void **state)
{
    struct subject *subject = *state;

    subject_start(subject, "shapes-gcc", "plain");
    assert_non_null(inspect(subject));
    subject_end(subject);
    assert_fails(subject, ESRCH, "has ended");
    replace_worker(subject, SUBJECT_AGENT, subject->uid);
    assert_fails(subject, ESRCH, "has ended");
}

static void runs_as_the_owner_with_nothing_of_ours(void **state)
{
    struct subject *subject = *state;
    const char *status;
    pid_t worker;
    int held;

    subject_need_root();
    subject->uid = OTHER_UID;
    replace_worker(subject, SUBJECT_AGENT, OTHER_UID);
    subject_start(subject, subject_copy(subject, "shapes-gcc", "a"), "plain");
    held = fcntl(subject->input, F_DUPFD, 100);
    worker = started_worker(subject);
    close(held);
    status = subject_read(subject, "/proc/%d/status", worker);
    assert_non_null(strstr(status, "Uid:\t54321\t54321\t54321\t54321\n"));
    assert_non_null(strstr(status, "Gid:\t54321\t54321\t54321\t54321\n"));
    assert_non_null(strstr(status, "Groups:\t54322 \n"));
    assert_non_null(strstr(status, "CapPrm:\t0000000000000000\n"));
    assert_non_null(strstr(status, "SigBlk:\t0000000000000000\n"));
    assert_non_null(strstr(status, "NoNewPrivs:\t1\n"));
    assert_string_equal(subject_read(subject, "/proc/%d/environ", worker), "");
    assert_int_equal(
        access(arena_printf(subject->arena, "/proc/%d/fdinfo/%d", worker, held),
               F_OK),
        -1);
    assert_string_equal(
        subject_path(subject,
                     subject_unwind(subject,
                                    subject_blocked(subject, subject->pid),
                                    false)),
        "main > plain > leaf");
}

static void shows_a_user_only_what_the_user_may_read(void **state)
{
    struct subject *subject = *state;
    const char *program;

    subject_need_root();
    program = subject_copy(subject, "shapes-gcc", "a");
    replace_worker(subject, SUBJECT_AGENT, OTHER_UID);
    subject->uid = OTHER_UID;
    subject_start(subject, program, "plain");
    assert_non_null(inspect(subject));
    subject_start(subject, program, "secret");
    assert_fails(subject, ESRCH, "may not read");
    subject->uid = OTHER_UID + 2;
    subject_start(subject, program, "plain");
    assert_fails(subject, ESRCH, "may not read");
}

static void refuses_replies_beyond_the_limits(void **state)
{
    struct arena *arena = ((struct subject *)*state)->arena;
    Pb__WorkerReply reply = PB__WORKER_REPLY__INIT;
    Pb__UnwoundFrame *frames[FRAMES_MAX + 1];
    Pb__UnwoundFrame unwound = PB__UNWOUND_FRAME__INIT;

    assert_false(reply_validate(&reply, PB__TASK__UNWIND));
    unwound.frame = codec_new(arena, &pb__frame__descriptor);
    unwound.frame->function =
        arena_printf(arena, "%*s\xc3\xa9", REPLY_MAX_NAME_BYTES - 1, "");
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = &unwound;
    reply.unwind = codec_new(arena, &pb__unwind_reply__descriptor);
    reply.unwind->frames = frames;
    reply.unwind->n_frames = FRAMES_MAX + 1;
    assert_false(reply_validate(&reply, PB__TASK__UNWIND));
    reply.unwind->n_frames = FRAMES_MAX;
    assert_true(reply_validate(&reply, PB__TASK__UNWIND));
    assert_int_equal(strlen(unwound.frame->function), REPLY_MAX_NAME_BYTES - 1);
    reply.unwind->stack.len = REPLY_MAX_STACK_BYTES + 1;
    assert_false(reply_validate(&reply, PB__TASK__UNWIND));
    reply.unwind->stack.len = 0;

    reply.regions = codec_new(arena, &pb__regions_reply__descriptor);
    assert_false(reply_validate(&reply, PB__TASK__UNWIND));
    reply.unwind = NULL;
    reply.regions->bounds = (uint64_t[]){1, 5, 4, 9};
    for (size_t count = 1; count <= 4; count++) {
        reply.regions->n_bounds = count;
        assert_int_equal(reply_validate(&reply, PB__TASK__REGIONS), count == 2);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SUBJECT_TEST(replaces_a_worker_that_does_not_answer),
        SUBJECT_TEST(bounds_the_workers_that_will_not_go),
        SUBJECT_TEST(only_a_runnable_worker_gets_grace),
        SUBJECT_TEST(replaces_a_worker_that_has_died),
        SUBJECT_TEST(says_why_a_worker_cannot_start),
        SUBJECT_TEST(says_that_a_process_is_gone),
        SUBJECT_TEST(runs_as_the_owner_with_nothing_of_ours),
        SUBJECT_TEST(shows_a_user_only_what_the_user_may_read),
        SUBJECT_TEST(refuses_replies_beyond_the_limits),
    };

    /* As a worker, this program stays runnable and never answers. */
    while (argc == 2 && strcmp(argv[1], "--worker") == 0)
        sched_yield();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
