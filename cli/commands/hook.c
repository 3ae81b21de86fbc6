/* jobpulse hook - tells this node's agent what the scheduler knows of a job.
 * A scheduler drains a node whose hook fails, so nothing here may fail. */
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/caller.h"
#include "cli/command.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/scheduler.h"
#include "common/wire/hookfile.h"

#define OPT_OUT "jobpulse:no-actions"

enum {
    ANSWER_MS = 400,
    DEADLINE_MS = 800,
    MAX_TEXT = 4096,
};

struct request {
    const char *settings;
    const char *user;
    const char *exit_code;
    bool epilog;
};

/* Unlike a signal's handler, this ends a wait for a sick file system too. */
static void *enforce_deadline(void *unused)
{
    (void)unused;
    usleep(DEADLINE_MS * 1000);
    _exit(STATUS_OK);
}

static const char *get_variable(const void *unused, const char *name)
{
    (void)unused;
    return getenv(name);
}

static char *text_of(const char *name)
{
    char *value = getenv(name);

    return value && *value && strlen(value) < MAX_TEXT ? value : NULL;
}

static int find_owner(const char *user, Pb__JobFacts *facts, struct error *err)
{
    const struct passwd *entry = user ? getpwnam(user) : NULL;
    uint64_t uid = entry ? entry->pw_uid : 0;

    if (user && !entry)
        return error_set(err, "there is no user '%s'", user);
    if (!user && !text_to_number(getenv("SLURM_JOB_UID"), UINT32_MAX - 1, &uid))
        return error_set(err, "neither SLURM_JOB_UID nor --user names the "
                              "job's owner");
    facts->job->uid = (uint32_t)uid;
    facts->user = user ? (char *)user : text_of("SLURM_JOB_USER");
    return 0;
}

static void describe_slurm(Pb__JobFacts *facts)
{
    const char *comment = getenv("SLURM_JOB_COMMENT");

    facts->directory = text_of("SLURM_JOB_WORK_DIR");
    facts->output = text_of("SLURM_JOB_STDOUT");
    facts->has_opted_out = true;
    facts->opted_out = comment && strcasestr(comment, OPT_OUT);
    /* A hook has no SLURM_NODEID, whose absence would say "first". */
    facts->first_node &= facts->node != NULL;
}

/* Slurm gives 0 also for a job that was cancelled, timed out or requeued, so 0
 * is passed on as unknown. */
static void find_outcome(const char *exit_code, Pb__Hook *hook,
                         struct arena *arena)
{
    char *text = arena_strdup(
        arena, exit_code ? exit_code : getenv("SLURM_JOB_EXIT_CODE2"));
    const char *code = strsep(&text, ":");
    uint64_t number;

    if (text_to_number(text, NSIG - 1, &number) && number) {
        hook->has_signal = true;
        hook->signal = (int32_t)number;
    } else if (text_to_number(code, UINT8_MAX, &number) && number) {
        hook->has_exit_code = true;
        hook->exit_code = (int32_t)number;
    }
}

static int deliver(const char *settings, const Pb__Hook *hook,
                   struct error *err)
{
    struct config *config = caller_config(settings, err);
    json_t *answer =
        config ? caller_send(config, &hook->base, ANSWER_MS, err) : NULL;
    int rc = answer ? 0 : -1;

    if (config && !answer && getuid() == 0) {
        log_warning("%s", err->text);
        rc = hookfile_write(config->agent.spool, hook, err);
    }
    json_decref(answer);
    config_destroy(config);
    return rc;
}

static int tell(const struct request *request, struct arena *arena,
                struct error *err)
{
    const struct variables variables = {get_variable, NULL};
    Pb__JobFacts facts = PB__JOB_FACTS__INIT;
    Pb__JobKey key = PB__JOB_KEY__INIT;
    Pb__Hook hook = PB__HOOK__INIT;
    struct scheduler_job job;

    if (!scheduler_find_job(&variables, &job))
        return error_set(err, "no scheduler's variables name a job");
    key.id = job.id;
    key.attempt = job.attempt;
    facts.job = &key;
    if (find_owner(request->user, &facts, err) < 0)
        return -1;
    scheduler_describe(job.scheduler, &variables, &facts, arena);
    if (job.scheduler == SCHEDULER_SLURM)
        describe_slurm(&facts);
    else
        facts.first_node = false; /* only the job's processes tell */
    hook.facts = &facts;
    hook.epilog = request->epilog;
    hook.wall_ms = clock_wall_ms();
    if (request->epilog)
        find_outcome(request->exit_code, &hook, arena);
    return deliver(request->settings, &hook, err);
}

/* Returns whether there is something to do. */
static bool parse(int argc, char **argv, struct request *request)
{
    int option;

    while ((option = command_next_option(&command_hook, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'c') {
            request->settings = optarg;
        } else if (option == 'u') {
            request->user = optarg;
        } else if (option == 'e') {
            request->exit_code = optarg;
        } else {
            command_stop_at(&command_hook, option);
            return false;
        }
    }
    request->epilog = text_equal(argv[optind], "epilog");
    if (argc - optind == 1 &&
        (request->epilog || text_equal(argv[optind], "prolog")))
        return true;
    command_misused(&command_hook, "expected 'prolog' or 'epilog'");
    return false;
}

static int hook_main(int argc, char **argv)
{
    struct arena *arena = arena_create();
    struct request request = {0};
    struct error err;
    pthread_t thread;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* With no deadline, it is better to do nothing. */
    if (pthread_create(&thread, NULL, enforce_deadline, NULL) == 0) {
        pthread_detach(thread);
        if (parse(argc, argv, &request) && tell(&request, arena, &err) < 0)
            log_warning("%s", err.text);
    }
    arena_destroy(arena);
    return STATUS_OK;
}

static const struct option options[] = {
    {"user", required_argument, NULL, 'u'},
    {"exit-code", required_argument, NULL, 'e'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_hook = {
    .name = "hook",
    .summary = "tell the agent that a job starts or ends",
    .options = options,
    .main = hook_main,
    .help =
        "Usage: jobpulse hook prolog|epilog [OPTION]...\n"
        "\n"
        "For a scheduler to run as root on each node of a job. It reads the "
        "job from the\n"
        "scheduler's variables. If the agent is down, it leaves a file for "
        "it.\n"
        "\n"
        "Options:\n"
        "  --user NAME    the job's owner; by default SLURM_JOB_UID\n"
        "  --exit-code N  how the job ended; by default SLURM_JOB_EXIT_CODE2\n"
        "  --config FILE  read settings from FILE\n"
        "\n"
        "Exit status: always 0, within a second. Trouble goes to standard "
        "error.\n"
        "\n"
        "Examples:\n"
        "  jobpulse hook prolog\n"
        "  PBS_JOBID=17.head jobpulse hook epilog --user ada --exit-code 3\n",
};
