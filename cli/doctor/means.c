/* means.c - what `jobpulse run` has to work with here. The agent tries the
 * kernel; this file only words the outcome. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/doctor/visit.h"
#include "cli/paths.h"
#include "cli/run/preload.h"
#include "common/base/text.h"
#include "common/report/field.h"

#define OLDEST_KERNEL "4.18"
#define MOST_PARANOID 2
#define REINSTALL "Install jobpulse again, all of one release and in one place."
#define KEEP_IT ", and keep that in /etc/sysctl.d."

/* "" if the kernel has no such setting. */
static const char *read_sysctl(struct arena *arena, const char *name)
{
    FILE *file = fopen(arena_printf(arena, "/proc/sys/kernel/%s", name), "re");
    char text[16] = "";

    if (file && fgets(text, sizeof(text), file))
        text[strcspn(text, "\n")] = '\0';
    if (file)
        fclose(file);
    return arena_strdup(arena, text);
}

static void check_kernel(void)
{
    struct utsname system = {0};

    uname(&system);
    if (strverscmp(system.release, OLDEST_KERNEL) >= 0)
        chart_ok(CHECK_KERNEL, "Linux %s on %s", system.release,
                 system.machine);
    else
        chart_warn(CHECK_KERNEL, "Upgrade to Linux " OLDEST_KERNEL " or later.",
                   "Linux %s is older than jobpulse is made for",
                   system.release);
}

static void check_samples(struct arena *arena, const json_t *trial)
{
    const char *paranoid = read_sysctl(arena, "perf_event_paranoid");
    const char *refusal = field_raw(trial, "samples");

    if (!refusal)
        chart_ok(CHECK_SAMPLES,
                 "perf events take stacks (perf_event_paranoid %s)",
                 *paranoid ? paranoid : "unknown");
    else if (geteuid() != 0 && strtol(paranoid, NULL, 10) > MOST_PARANOID)
        chart_warn(CHECK_SAMPLES,
                   "As root, 'sysctl kernel.perf_event_paranoid=2'" KEEP_IT,
                   "perf events are refused: perf_event_paranoid is %s",
                   paranoid);
    else
        chart_warn(
            CHECK_SAMPLES,
            "Allow perf_event_open in the container's seccomp profile or "
            "the security policy, and see that 'ulimit -l' is not 0.",
            "perf events do not work: %s (perf_event_paranoid %s)", refusal,
            *paranoid ? paranoid : "unknown");
}

static void check_breakpoints(const json_t *trial)
{
    const char *refusal = field_raw(trial, "breakpoints");

    if (!refusal)
        chart_ok(CHECK_BREAKPOINTS,
                 "a hardware breakpoint fires, as a tripwire");
    else if (field_raw(trial, "samples"))
        chart_skip(CHECK_BREAKPOINTS, "they need perf events");
    else
        chart_warn(CHECK_BREAKPOINTS,
                   "Have the hypervisor pass debug registers on, or use "
                   "'jobpulse run --probe on'.",
                   "hardware breakpoints do not work: %s", refusal);
}

static void check_memory(struct arena *arena, const json_t *trial)
{
    const char *scope = read_sysctl(arena, "yama/ptrace_scope");
    const char *yama =
        *scope ? arena_printf(arena, "Yama's ptrace_scope %s", scope)
               : "no Yama";
    const char *mend =
        strtol(scope, NULL, 10) > 0
            ? "As root, 'sysctl kernel.yama.ptrace_scope=0'" KEEP_IT
              " From 3, that takes a reboot."
            : "Make jobpulse-agent readable and not setuid ('chmod 755'), and "
              "allow ptrace in the security policy.";

    if (field_raw(trial, "child_memory"))
        chart_fail(CHECK_MEMORY, mend, "no rank's memory can be read: %s (%s)",
                   field_raw(trial, "child_memory"), yama);
    else if (field_raw(trial, "other_memory"))
        chart_warn(CHECK_MEMORY, mend,
                   "ranks that srun starts may be unseen: only descendants can "
                   "be read (%s)",
                   yama);
    else
        chart_ok(CHECK_MEMORY, "your processes can be read (%s)", yama);
}

static void check_processes(const json_t *trial)
{
    if (field_raw(trial, "own_processes"))
        chart_fail(
            CHECK_PROCESSES,
            "Mount this PID namespace's own: 'mount -t proc proc /proc'.",
            "/proc does not show your own processes");
    else if (!field_raw(trial, "other_processes"))
        chart_ok(CHECK_PROCESSES, "/proc shows all");
    else if (geteuid() != 0)
        chart_ok(CHECK_PROCESSES,
                 "/proc shows only yours (hidepid), which will do");
    else
        chart_warn(CHECK_PROCESSES,
                   "Give root CAP_SYS_PTRACE, or mount /proc without hidepid.",
                   "/proc hides other users' processes even from root");
}

static void check_tracepoints(const json_t *trial)
{
    if (!field_raw(trial, "tracepoints"))
        chart_ok(CHECK_TRACEPOINTS, "a rank that crashes leaves its stack");
    else if (geteuid() != 0)
        chart_skip(CHECK_TRACEPOINTS,
                   "for root; '--probe on' gets a crash's stack without");
    else if (field_raw(trial, "samples"))
        chart_skip(CHECK_TRACEPOINTS, "they need perf events");
    else
        chart_warn(
            CHECK_TRACEPOINTS,
            "Run 'mount -t tracefs none /sys/kernel/tracing'. A container "
            "also needs CAP_SYS_ADMIN. Or use the probe.",
            "none can be opened, so a crash is told without its stack");
}

static void check_py_spy(const struct config *config, const json_t *trial)
{
    const json_t *found = json_object_get(trial, "py_spy");

    if (strcasecmp(config->agent.py_spy, "off") == 0)
        chart_skip(CHECK_PY_SPY, "agent.py_spy is off");
    else if (field_raw(found, "path"))
        chart_ok(CHECK_PY_SPY, "%s", field_raw(found, "path"));
    else if (field_flag(found, "exposed"))
        chart_warn(CHECK_PY_SPY,
                   "Let only yourself or root own that, and 'chmod go-w' it.",
                   "%s", field_raw(found, "trouble"));
    else if (config_is_given(config, "agent.py_spy"))
        chart_warn(CHECK_PY_SPY, "Correct agent.py_spy, or set it to off.",
                   "%s", field_raw(found, "trouble"));
    else
        chart_skip(CHECK_PY_SPY,
                   "not on PATH; for Python lines, install py-spy");
}

/* Loads it into a shell, as a job script would get it. */
static bool check_probe(struct arena *arena)
{
    struct error err;
    const char *path, *said = NULL;
    int fd;

    chart_await(CHECK_PROBE, PRELOAD_LIBRARY);
    path = arena_take(arena, paths_library(PRELOAD_LIBRARY, &err));
    /* LD_PRELOAD cannot name every path. */
    fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (path)
        said = arena_take(arena,
                          visit_run((char *[]){"/bin/sh", "-c", ":", NULL},
                                    "LD_PRELOAD=/proc/self/fd/0", fd, &err));
    if (fd >= 0)
        close(fd);
    if (said && !*said)
        chart_ok(CHECK_PROBE, "%s loads", path);
    else if (path)
        chart_warn(CHECK_PROBE, REINSTALL, "%s does not load: %.*s", path,
                   (int)strcspn(said ? said : err.text, "\n"),
                   said ? said : err.text);
    else
        chart_warn(CHECK_PROBE, REINSTALL, "%s", err.text);
    return said && !*said;
}

static void check_rung(const struct config *config, const json_t *trial,
                       bool has_probe)
{
    const char *mend =
        has_probe ? "Use 'jobpulse run --probe on'." : "Mend the checks above.";

    if (field_raw(trial, "child_memory") || field_raw(trial, "own_processes"))
        chart_skip(CHECK_RUNG, "none, while ranks cannot be read");
    else if (has_probe && preload_is_needed())
        chart_ok(CHECK_RUNG, "probe: run loads it, and can confirm a hang");
    else if (!config->agent.perf_events)
        chart_warn(
            CHECK_RUNG, "Remove agent.perf_events from the settings.",
            "proc, as agent.perf_events is off: a hang is only suspected");
    else if (field_raw(trial, "samples") || field_raw(trial, "breakpoints"))
        chart_warn(CHECK_RUNG, mend,
                   "proc: a hang is only suspected, and late");
    else
        chart_ok(CHECK_RUNG, "tripwires: run can confirm a hang");
}

static int check_version(struct arena *arena, const char *name,
                         struct error *err)
{
    char *path, *said = NULL;

    chart_await(CHECK_PROGRAMS, name);
    path = arena_take(arena, paths_program(name, err));
    if (path)
        said = arena_take(arena, visit_run((char *[]){path, "--version", NULL},
                                           NULL, -1, err));
    if (!said)
        return -1;
    if (strstr(said, arena_printf(arena, "%s " JOBPULSE_VERSION "\n", name)))
        return 0;
    return error_set(err, "%s says '%.*s', but jobpulse is " JOBPULSE_VERSION,
                     path, (int)strcspn(said, "\n"), said);
}

/* Returns the agent's trial, or NULL. */
static json_t *check_programs(const struct visit *visit)
{
    struct arena *arena = visit->arena;
    json_t *trial = NULL;
    struct error err;

    if (check_version(arena, "jobpulse-agent", &err) == 0) {
        chart_await(CHECK_PROGRAMS, "jobpulse-agent, or a directory on PATH");
        trial = visit_self_test("jobpulse-agent", visit->run, &err);
    }
    if (!trial || check_version(arena, "jobpulsed", &err) < 0)
        chart_fail(CHECK_PROGRAMS, REINSTALL, "%s", err.text);
    else
        chart_ok(
            CHECK_PROGRAMS,
            "jobpulse, jobpulse-agent and jobpulsed are " JOBPULSE_VERSION);
    return trial;
}

void means_examine(void *owner)
{
    const struct visit *visit = owner;
    json_t *trial;
    bool has_probe;

    check_kernel();
    trial = check_programs(visit);
    for (enum check each = CHECK_SAMPLES; !trial && each <= CHECK_RUNG;
         each++) {
        if (each != CHECK_PROGRAMS)
            chart_skip(each, "this takes a working jobpulse-agent");
    }
    has_probe = check_probe(visit->arena);
    if (!trial)
        return;
    check_samples(visit->arena, trial);
    check_breakpoints(trial);
    check_memory(visit->arena, trial);
    check_processes(trial);
    check_tracepoints(trial);
    check_py_spy(visit->run, trial);
    check_rung(visit->run, trial, has_probe);
    json_decref(trial);
}
