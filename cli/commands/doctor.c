/* jobpulse doctor - checks this host's set-up, and says how to mend it. */
#include "cli/command.h"
#include "cli/doctor/sheet.h"
#include "cli/doctor/visit.h"
#include "cli/output.h"
#include "common/report/field.h"

/* For the questions that may each go unanswered, and a slow start. */
#define TIMEOUT_MS (3 * VISIT_ANSWER_MS + 1000)

static int examine(struct visit *visit, const char *json_path)
{
    json_t *checkup = chart_gather(
        visit_examine, visit,
        TIMEOUT_MS + (visit->test_webhooks ? VISIT_TEST_ALERT_MS : 0));
    int status =
        field_is(checkup, "status", "problem") ? STATUS_FAILED : STATUS_OK;
    struct error err;

    if (!output_is_stdout(json_path))
        sheet_print(checkup, stdout);
    if (json_path && output_write(json_path, checkup, &err) < 0) {
        log_error("%s", err.text);
        status = STATUS_FAILED;
    }
    json_decref(checkup);
    return status;
}

static int doctor_main(int argc, char **argv)
{
    struct visit visit = {0};
    const char *json_path = NULL;
    int option;

    while ((option = command_next_option(&command_doctor, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'c')
            visit.config_path = optarg;
        else if (option == 'j')
            json_path = optarg;
        else if (option == 't')
            visit.test_webhooks = true;
        else
            return command_stop_at(&command_doctor, option);
    }
    if (optind < argc)
        return command_misused(&command_doctor, "unexpected argument '%.80s'",
                               argv[optind]);
    return examine(&visit, json_path);
}

static const struct option options[] = {
    {"test-webhooks", no_argument, NULL, 't'},
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_doctor = {
    .name = "doctor",
    .summary = "check this host's set-up, and say how to mend it",
    .options = options,
    .main = doctor_main,
    .help =
        "Usage: jobpulse doctor [OPTION]...\n"
        "\n"
        "Tries what the kernel allows, and checks the programs, the settings "
        "and, where\n"
        "they are set up, the key, the agent, the daemon, Slurm's hooks and "
        "the web\n"
        "hooks. It changes nothing, and gives up after 10 s. Run it where your "
        "jobs run.\n"
        "\n"
        "Options:\n"
        "  --test-webhooks  have the daemon post a test alert to each; for "
        "admins\n"
        "  --json FILE      also write the findings as JSON; - prints them "
        "instead\n"
        "  --config FILE    check the settings in FILE, not the usual ones\n"
        "\n"
        "Exit status: 0, also with warnings; 1 if there is a problem; 2 for a "
        "wrong\n"
        "option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse doctor\n"
        "  srun -N1 jobpulse doctor\n"
        "  sudo jobpulse doctor --test-webhooks\n"
        "  jobpulse doctor --json - | jq '.checks[] | select(.mend)'\n",
};
