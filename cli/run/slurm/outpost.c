#include "cli/run/slurm/outpost.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/descriptors.h"
#include "cli/run/process/signals.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/wire/tunnel.h"

/* For the agent's last reports, with the stacks of ranks that died. */
#define LEAVE_WAIT_MS 6000

struct outpost {
    const char *task;
    uint64_t task_number;
    pid_t agent;
    int socket;
    struct evbuffer *input, *output;
    int64_t deadline_ms; /* 0 until the input has ended */
};

static _Noreturn void become_agent(char *const *words, int socket)
{
    /* scancel --signal and sbatch --signal reach every step of a job. */
    static const int not_for_us[] = {SIGUSR1, SIGUSR2, SIGQUIT, SIGALRM,
                                     SIGXCPU, SIGTSTP, SIGABRT};
    struct arena *arena = arena_create();
    const char *node = getenv("SLURMD_NODENAME");
    char *more[] = {"--daemon-fd",
                    arena_printf(arena, "%d", socket),
                    "--tree",
                    arena_printf(arena, "%d", getppid()),
                    node ? "--set" : NULL,
                    arena_printf(arena, "node=%s", node ? node : ""),
                    NULL};
    char **argv = NULL;
    size_t argc = 0;

    for (; *words; words++)
        ARENA_APPEND(arena, argv, argc, *words);
    for (size_t i = 0; i < COUNT_OF(more); i++)
        ARENA_APPEND(arena, argv, argc, more[i]);
    setsid();
    descriptors_keep_only(&socket, 1);
    signals_reset();
    for (size_t i = 0; i < COUNT_OF(not_for_us); i++)
        signal(not_for_us[i], SIG_IGN);
    execv(argv[0], argv);
    log_error("cannot start %s: %s", argv[0], strerror(errno));
    _exit(STATUS_NOT_EXECUTABLE);
}

static void dismiss(struct outpost *self)
{
    kill(self->agent, SIGTERM);
    kill(self->agent, SIGCONT);
    self->deadline_ms = clock_now_ms() + LEAVE_WAIT_MS;
}

static void pass_down(struct outpost *self)
{
    struct tunnel_line line;

    if (evbuffer_read(self->input, STDIN_FILENO, -1) <= 0)
        dismiss(self);
    while (tunnel_read(self->input, &line)) {
        struct rankset tasks = {0};

        if (line.tasks && rankset_add_text(&tasks, line.tasks) == 0 &&
            rankset_has(&tasks, (uint32_t)self->task_number))
            descriptors_write(self->socket, (char *)line.bytes, line.size);
        rankset_clear(&tasks);
        free(line.text);
    }
}

static bool send_up(struct outpost *self, const char *bytes, size_t size)
{
    size_t length;
    int rc;

    tunnel_write(self->output, self->task, bytes, size);
    length = evbuffer_get_length(self->output);
    rc = descriptors_write(STDOUT_FILENO,
                           (char *)evbuffer_pullup(self->output, -1), length);
    evbuffer_drain(self->output, length);
    return rc == 0;
}

static void relay(struct outpost *self)
{
    bool spoke = false;

    while (!self->deadline_ms || clock_now_ms() < self->deadline_ms) {
        struct pollfd sources[] = {
            {.fd = self->deadline_ms ? -1 : STDIN_FILENO, .events = POLLIN},
            {.fd = self->socket, .events = POLLIN}};
        char bytes[TUNNEL_LINE_BYTES];
        ssize_t size;

        poll(sources, COUNT_OF(sources), self->deadline_ms ? 100 : -1);
        if (sources[0].revents)
            pass_down(self);
        if (!sources[1].revents)
            continue;
        size = read(self->socket, bytes, sizeof(bytes));
        if (size <= 0 || !send_up(self, bytes, (size_t)size))
            break;
        spoke = true;
    }
    if (spoke)
        send_up(self, "", 0);
}

int outpost_main(int argc, char **argv)
{
    struct outpost self = {.task = getenv("SLURM_PROCID")};
    struct signal_state signals;
    struct utsname host = {0};
    int pair[2];

    if (argc < 2 ||
        !text_to_number(self.task, RANKSET_MAX_RANK, &self.task_number)) {
        log_error(OUTPOST_OPTION " is for the step that 'jobpulse run' starts");
        return STATUS_USAGE;
    }
    uname(&host);
    if (text_equal(host.nodename, argv[0]))
        return STATUS_OK;
    prctl(PR_SET_NAME, "jobpulse-post");
    signals_take_over(&signals);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0 ||
        (self.agent = fork()) < 0) {
        log_error("cannot start the agent: %s", strerror(errno));
        return STATUS_OK;
    }
    if (self.agent == 0)
        become_agent(argv + 1, pair[1]);
    close(pair[1]);
    self.socket = pair[0];
    self.input = xcheck(evbuffer_new());
    self.output = xcheck(evbuffer_new());
    relay(&self);
    /* Slurm's tracking by descent would miss what is left as an orphan. */
    kill(-self.agent, SIGKILL);
    evbuffer_free(self.input);
    evbuffer_free(self.output);
    return STATUS_OK;
}
