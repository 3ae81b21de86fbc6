#include "agent/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/death/tracer.h"
#include "agent/python/trust.h"
#include "agent/sample/sampler.h"
#include "agent/sample/tripwire.h"
#include "agent/unwind/memory.h"
#include "common/base/text.h"
#include "common/procfs.h"

#define SAMPLE_WAIT_MS 3000

/* A child has it at the same address. */
static const char landmark[] = "jobpulse";

/* code is 0 or an errno. */
static void note(json_t *outcomes, const char *name, int code)
{
    json_object_set_new(outcomes, name,
                        code ? json_string(strerror(code)) : json_null());
}

/* A child that computes until it is killed or we end. */
static pid_t start_subject(void)
{
    pid_t parent = getpid();
    pid_t child = fork();

    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
    _exit(0);
}

static void on_sample(void *has_stack, size_t index,
                      const struct sample *sample)
{
    (void)index;
    *(bool *)has_stack = sample->stack_bytes > 0;
}

static int try_samples(pid_t subject)
{
    bool has_stack = false;

    if (!sampler_works())
        return errno;
    sampler_run(&(struct sampling){.tids = &subject,
                                   .thread_count = 1,
                                   .timeout_ms = SAMPLE_WAIT_MS,
                                   .on_sample = on_sample,
                                   .owner = &has_stack});
    return has_stack ? 0 : ENODATA;
}

static int try_memory(pid_t subject)
{
    char seen[sizeof(landmark)];
    int dir = procfs_open(subject);
    int fd = dir < 0 ? -1 : openat(dir, "mem", O_RDONLY | O_CLOEXEC);
    int code = fd < 0 ? errno : 0;

    if (fd >= 0 && (!memory_peek(fd, (uintptr_t)landmark, seen, sizeof(seen)) ||
                    memcmp(seen, landmark, sizeof(seen)) != 0))
        code = EIO;
    if (fd >= 0)
        close(fd);
    if (dir >= 0)
        close(dir);
    return code;
}

/* Yama tells descendants from all others, so a sibling has to ask. */
static int try_memory_from_aside(pid_t subject)
{
    pid_t sibling = fork();
    int status;

    if (sibling == 0)
        _exit(try_memory(subject));
    if (sibling < 0 || waitpid(sibling, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/* The /proc of another PID namespace has other processes under our numbers. */
static int try_own_processes(pid_t subject)
{
    struct proc_stat stat;

    return procfs_stat_of(subject, &stat) == 0 && stat.parent == getpid()
               ? 0
               : ESRCH;
}

static int try_tracepoints(pid_t subject)
{
    struct tracer *tracer = tracer_create(subject);
    bool works = tracer && tracer_takes_stacks(tracer);

    tracer_destroy(tracer);
    return works ? 0 : ENOTSUP;
}

static void try_py_spy(const char *name, json_t *outcomes)
{
    struct arena *arena = arena_create();
    struct error err;
    const char *path = trust_find(name, trust_own_search(), arena, &err);
    bool exposed = !path && errno == EPERM;

    json_object_set_new(outcomes, "py_spy",
                        json_pack("{ss? ss? sb}", "path",
                                  text_scrub(arena_strdup(arena, path)),
                                  "trouble", path ? NULL : text_scrub(err.text),
                                  "exposed", exposed));
    arena_destroy(arena);
}

void trial_run(const struct config *config, json_t *outcomes)
{
    pid_t subject = start_subject();
    int failure = subject < 0 ? errno : 0;
    struct proc_stat init;

    note(outcomes, "samples", failure ? failure : try_samples(subject));
    if (!failure)
        kill(subject, SIGSTOP);
    note(outcomes, "breakpoints", tripwire_works() ? 0 : errno);
    note(outcomes, "child_memory", failure ? failure : try_memory(subject));
    note(outcomes, "other_memory",
         failure ? failure : try_memory_from_aside(subject));
    note(outcomes, "own_processes",
         failure ? failure : try_own_processes(subject));
    note(outcomes, "other_processes",
         procfs_stat_of(1, &init) == 0 ? 0 : EACCES);
    note(outcomes, "tracepoints", failure ? failure : try_tracepoints(subject));
    if (!failure) {
        kill(subject, SIGKILL);
        waitpid(subject, NULL, 0);
    }
    try_py_spy(config->agent.py_spy, outcomes);
}
