/* jobpulse alert - tests the daemon's web hooks. */
#include <string.h>

#include "cli/caller.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/report/field.h"

/* More than the longest timeout of a web hook. */
#define WAIT_MS 35000

static const struct table_column columns[] = {
    {"NAME", TABLE_LEFT},
    {"HOST", TABLE_LEFT},
    {"FORMAT", TABLE_LEFT},
    {"OUTCOME", TABLE_LEFT},
};

static void print_outcomes(const json_t *outcomes)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));

    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        const json_t *each = json_array_get(outcomes, i);
        const char *host = field_text(arena, each, "host");
        const char *cells[] = {
            field_text(arena, each, "name"),
            host ? host : "",
            arena_printf(arena, "%s%s", field_text(arena, each, "format"),
                         field_flag(each, "signed") ? ", signed" : ""),
            arena_printf(arena, "%s: %s",
                         field_flag(each, "delivered") ? "delivered" : "FAILED",
                         field_text(arena, each, "outcome")),
        };

        table_add_row(table, cells);
    }
    table_print(table, stdout, 0);
    arena_destroy(arena);
}

static int test(const char *name, const char *settings, const char *json_path)
{
    struct error err;
    struct config *config = caller_config(settings, &err);
    json_t *outcomes =
        config ? caller_ask(config, "alert.test",
                            json_pack("{ss?}", "name", name), WAIT_MS, &err)
               : NULL;
    int status = STATUS_OK;

    if (!outcomes ||
        (json_path && output_write(json_path, outcomes, &err) < 0)) {
        log_error("%s", err.text);
        status = STATUS_FAILED;
    } else if (!output_is_stdout(json_path)) {
        print_outcomes(outcomes);
    }
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        if (!field_flag(json_array_get(outcomes, i), "delivered"))
            status = STATUS_FAILED;
    }
    json_decref(outcomes);
    config_destroy(config);
    return status;
}

static int alert_main(int argc, char **argv)
{
    const char *settings = NULL;
    const char *json_path = NULL;
    int option;

    while ((option = command_next_option(&command_alert, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'c')
            settings = optarg;
        else if (option == 'j')
            json_path = optarg;
        else
            return command_stop_at(&command_alert, option);
    }
    if (optind == argc || argc - optind > 2 ||
        strcmp(argv[optind], "test") != 0)
        return command_misused(&command_alert,
                               "expected 'test', and at most one name");
    return test(argv[optind + 1], settings, json_path);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_alert = {
    .name = "alert",
    .summary = "send a test alert to the cluster's web hooks",
    .options = options,
    .main = alert_main,
    .help =
        "Usage: jobpulse alert test [NAME] [OPTION]...\n"
        "\n"
        "Has jobpulsed post one test alert to each web hook, or to the one "
        "named, and\n"
        "shows how each answered. For admins.\n"
        "\n"
        "Options:\n"
        "  --json FILE    write the outcomes; - is standard output\n"
        "  --config FILE  read settings from FILE\n"
        "\n"
        "Exit status: 0 if all were delivered; else 1; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  sudo jobpulse alert test\n"
        "  sudo jobpulse alert test ops\n",
};
