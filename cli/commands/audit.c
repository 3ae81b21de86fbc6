/* jobpulse audit - what the daemon did about hung jobs, newest first. */

#include "cli/caller.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/report/field.h"

#define TIMEOUT_MS 15000
#define MAX_LIMIT 2000

static const struct table_column columns[] = {
    {"TIME", TABLE_LEFT},    {"JOB", TABLE_LEFT},  {"ATTEMPT", TABLE_RIGHT},
    {"USER", TABLE_LEFT},    {"KIND", TABLE_LEFT}, {"OUTCOME", TABLE_LEFT},
    {"DETAILS", TABLE_LEFT},
};

/* The reason and the first line of output, or else the command. */
static const char *details_cell(struct arena *arena, const json_t *entry)
{
    const char *text = field_text(arena, entry, "reason");
    const char *said = field_string(
        arena, json_array_get(json_object_get(entry, "output"), 0));
    const json_t *argument;
    size_t i;

    if (text)
        return said ? arena_printf(arena, "%s: %s", text, said) : text;
    json_array_foreach (json_object_get(entry, "command"), i, argument) {
        const char *word = field_string(arena, argument);

        text = text ? arena_printf(arena, "%s %s", text, word ? word : "''")
                    : word;
    }
    return text ? text : FIELD_NONE;
}

static void print_entries(const json_t *entries)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));
    const json_t *entry;
    size_t i;

    json_array_foreach (entries, i, entry) {
        const char *cells[COUNT_OF(columns)] = {
            field_minute(arena, entry, "time"),
            field_cell(arena, entry, "job"),
            arena_printf(arena, "%u", field_count(entry, "attempt")),
            field_cell(arena, entry, "user"),
            field_cell(arena, entry, "kind"),
            field_cell(arena, entry, "outcome"),
            details_cell(arena, entry),
        };

        table_add_row(table, cells);
    }
    /* The reason is what people came for, so it is never cut. */
    if (json_array_size(entries) > 0)
        table_print(table, stdout, 0);
    else
        puts("No actions.");
    arena_destroy(arena);
}

/* Takes over arguments. */
static int list_entries(const char *config_path, json_t *arguments,
                        const char *json_path)
{
    struct error err;
    struct config *config = caller_config(config_path, &err);
    json_t *answer = NULL;
    int status = config ? STATUS_FAILED : STATUS_USAGE;

    if (config)
        answer = caller_ask(config, "audit", json_incref(arguments), TIMEOUT_MS,
                            &err);
    if (answer && !output_is_stdout(json_path))
        print_entries(json_object_get(answer, "actions"));
    if (answer && (!json_path || output_write(json_path, answer, &err) == 0))
        status = STATUS_OK;
    else
        log_error("%s", err.text);
    json_decref(answer);
    json_decref(arguments);
    config_destroy(config);
    return status;
}

static int audit_main(int argc, char **argv)
{
    const char *config_path = NULL;
    const char *json_path = NULL;
    uint64_t limit = 100;
    int option;

    while ((option = command_next_option(&command_audit, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'j')
            json_path = optarg;
        else if (option == 'c')
            config_path = optarg;
        else if (option != 'l')
            return command_stop_at(&command_audit, option);
        else if (!text_to_number(optarg, MAX_LIMIT, &limit) || limit == 0)
            return command_misused(
                &command_audit,
                "--limit: expected a whole number from 1 to %d, not '%.80s'",
                MAX_LIMIT, optarg);
    }
    if (argc - optind > 1)
        return command_misused(&command_audit, "unexpected argument '%.80s'",
                               argv[optind + 1]);
    return list_entries(config_path,
                        xcheck(json_pack("{sI ss?}", "limit", (json_int_t)limit,
                                         "job", text_scrub(argv[optind]))),
                        json_path);
}

static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},
    {"json", required_argument, NULL, 'j'},
    {"limit", required_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_audit = {
    .name = "audit",
    .summary = "list the cluster's actions on hung jobs",
    .options = options,
    .main = audit_main,
    .help = "Usage: jobpulse audit [OPTION]... [JOB]\n"
            "\n"
            "Lists what the cluster's daemon did about hung jobs, or why it "
            "did nothing,\n"
            "newest first. Admins see all jobs, and others their own.\n"
            "\n"
            "Options:\n"
            "  --limit N      list the newest N, up to 2000 (default 100)\n"
            "  --json FILE    also write them as JSON; - prints that instead\n"
            "  --config FILE  the settings of this node's agent\n"
            "\n"
            "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
            "\n"
            "Examples:\n"
            "  jobpulse audit\n"
            "  jobpulse audit 4711 --json - | jq '.actions[].output'\n",
};
