#include "cli/run/slurm/step.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/descriptors.h"
#include "cli/paths.h"
#include "cli/run/process/signals.h"
#include "cli/run/slurm/outpost.h"
#include "common/base/text.h"

#define OLDEST_MAJOR 22

/* Whether the output of `srun --version` is that of a Slurm in which a step
 * with --overlap holds nothing that the job's own steps would wait for. */
static bool can_overlap(const char *version)
{
    return strtoul(version + strcspn(version, "0123456789"), NULL, 10) >=
           OLDEST_MAJOR;
}

static _Noreturn void give_up(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    _exit(STATUS_FAILED);
}

static void check_version(void)
{
    char *argv[] = {"srun", "--version", NULL};
    posix_spawn_file_actions_t actions;
    char version[128] = "";
    int ends[2], status = 0;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        give_up("cannot run srun", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    errno = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    if (errno)
        give_up("cannot run srun", strerror(errno));
    close(ends[1]);
    waitpid(pid, &status, 0);
    if (status != 0 || read(ends[0], version, sizeof(version) - 1) <= 0)
        give_up("srun --version", "it failed");
    version[strcspn(version, "\n")] = '\0';
    if (!can_overlap(version))
        give_up("this needs Slurm 22.05 or later, and srun is", version);
}

/* srun takes dozens of options from variables, which are meant for the job's
 * own steps, as are preloaded libraries. */
static bool is_for_us(const char *entry)
{
    static const char *const kept[] = {"SLURM_CONF=", "SLURM_CONF_SERVER=",
                                       "SLURM_JOB_ID=", "SLURM_SACK_SOCKET="};
    static const char *const dropped[] = {
        "SLURM", "SRUN_", "LD_PRELOAD=", "LD_AUDIT=", "JOBPULSE_PROBE="};

    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (text_starts_with(entry, kept[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (text_starts_with(entry, dropped[i]))
            return false;
    return true;
}

static void clean_environment(struct arena *arena)
{
    char **entries = NULL;
    size_t count = 0;

    for (char **entry = environ; *entry; entry++)
        if (is_for_us(*entry))
            ARENA_APPEND(arena, entries, count, *entry);
    ARENA_APPEND(arena, entries, count, "JOBPULSE_PROBE=off");
    ARENA_APPEND(arena, entries, count, NULL);
    environ = entries;
}

static char **command_line(const struct allocation *allocation, char *self,
                           char *const *agent, struct arena *arena)
{
    struct utsname host = {0};
    char *words[] = {
        "srun",
        arena_printf(arena, "--jobid=%s", allocation->job),
        arena_printf(arena, "--nodes=%" PRIu64, allocation->node_count),
        arena_printf(arena, "--ntasks=%" PRIu64, allocation->node_count),
        "--ntasks-per-node=1",
        "--job-name=jobpulse",
        "--overlap",
        "--mem=0",
        "--gres=none",
        "--mpi=none",
        "--cpu-bind=none",
        "--kill-on-bad-exit=0",
        "--wait=0",
        "--input=all",
        "--export=ALL",
        "--chdir=/",
        "--quiet",
        self,
        OUTPOST_OPTION,
    };
    char **argv = NULL;
    size_t argc = 0;

    uname(&host);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        ARENA_APPEND(arena, argv, argc, words[i]);
    ARENA_APPEND(arena, argv, argc, arena_strdup(arena, host.nodename));
    for (; *agent; agent++)
        ARENA_APPEND(arena, argv, argc, *agent);
    ARENA_APPEND(arena, argv, argc, NULL);
    return argv;
}

void step_exec(const struct allocation *allocation, char *const *agent,
               int socket, pid_t run)
{
    struct arena *arena = arena_create();
    struct error err;
    char *self = arena_take(arena, paths_program("jobpulse", &err));

    setsid();
    descriptors_keep_only(&socket, 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(socket, fd);
    signals_reset();
    /* An srun that still waits for its step does not read its input. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != run)
        _exit(STATUS_FAILED);
    if (!self)
        give_up("cannot run srun", err.text);
    clean_environment(arena);
    check_version();
    execvp("srun", command_line(allocation, self, agent, arena));
    give_up("cannot run srun", strerror(errno));
}
