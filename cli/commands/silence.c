/* jobpulse silence - keeps some incidents from alerting, for a while. */
#include <stdlib.h>
#include <string.h>

#include "cli/caller.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/table.h"
#include "common/base/text.h"
#include "common/config/value.h"
#include "common/report/field.h"
#include "common/store/silences.h"

#define WAIT_MS 10000
#define DEFAULT_FOR_MS 7200000
#define PROCEED (-1)

/* The first options are in the order of silences_matchers. */
enum {
    OPTION_JOB = 256,
    OPTION_USER,
    OPTION_NODE,
    OPTION_KIND,
    OPTION_PARTITION,
};

struct request {
    json_t *arguments;
    const char *settings;
    const char *json_path;
};

static const struct table_column columns[] = {
    {"ID", TABLE_RIGHT},
    {"EXPIRES", TABLE_LEFT},
    {"MATCHES", TABLE_LEFT},
    {"COMMENT", TABLE_LEFT},
};

static const char *describe_matchers(struct arena *arena, const json_t *silence)
{
    const char *text = "";

    for (const char *const *name = silences_matchers; *name; name++) {
        const char *value = field_text(arena, silence, *name);

        if (value)
            text = arena_printf(arena, "%s%s%s=%s", text, *text ? " " : "",
                                *name, value);
    }
    return text;
}

static void add_row(struct arena *arena, struct table *table,
                    const json_t *silence)
{
    const char *comment = field_text(arena, silence, "comment");
    const char *cells[] = {
        arena_printf(arena, "%u", field_count(silence, "id")),
        arena_printf(arena, "%.19sZ", field_text(arena, silence, "expires")),
        describe_matchers(arena, silence),
        comment ? comment : "",
    };

    table_add_row(table, cells);
}

/* result is one silence, or an array of them. */
static void print_silences(const json_t *result)
{
    struct arena *arena = arena_create();
    struct table *table = table_create(arena, columns, COUNT_OF(columns));

    if (json_is_object(result))
        add_row(arena, table, result);
    for (size_t i = 0; i < json_array_size(result); i++)
        add_row(arena, table, json_array_get(result, i));
    if (json_is_object(result) || json_array_size(result))
        table_print(table, stdout, 0);
    else
        puts("No silence is in force.");
    arena_destroy(arena);
}

static int ask(const struct request *request, const char *verb)
{
    struct error err;
    struct config *config = caller_config(request->settings, &err);
    json_t *result =
        config ? caller_ask(config, verb, json_incref(request->arguments),
                            WAIT_MS, &err)
               : NULL;
    int status = STATUS_OK;

    if (!result || (request->json_path && !json_is_null(result) &&
                    output_write(request->json_path, result, &err) < 0)) {
        log_error("%s", err.text);
        status = STATUS_FAILED;
    } else if (!json_is_null(result) && !output_is_stdout(request->json_path)) {
        print_silences(result);
    }
    json_decref(result);
    config_destroy(config);
    return status;
}

/* An option that is repeated adds to its list. */
static int take_text(struct request *request, const char *name,
                     const char *text)
{
    const char *before =
        json_string_value(json_object_get(request->arguments, name));
    char *joined = text_scrub(
        xasprintf("%s%s%s", before ? before : "", before ? "," : "", text));

    json_object_set_new(request->arguments, name, json_string(joined));
    free(joined);
    if (!text[strspn(text, ", ")])
        return command_misused(&command_silence, "--%s needs a value", name);
    return PROCEED;
}

static int check_kinds(const char *text)
{
    struct config scratch = {0};
    struct error expected;
    int rc =
        value_store(&scratch, key_find(KEY_WEBHOOK "kinds"), text, &expected);

    free(scratch.webhooks[0].kinds);
    if (rc < 0)
        return command_misused(&command_silence,
                               "--kind: expected %s, not '%.80s'",
                               expected.text, text);
    return PROCEED;
}

static int take_option(struct request *request, int option)
{
    int64_t ms;

    if (option == OPTION_KIND && check_kinds(optarg) != PROCEED)
        return STATUS_USAGE;
    /* It would be taken for a set of characters. */
    if (option == OPTION_NODE && strchr(optarg, '['))
        return command_misused(
            &command_silence,
            "--node: write ranges out, as in n1,n2, or use * and ?");
    if (option >= OPTION_JOB)
        return take_text(request, silences_matchers[option - OPTION_JOB],
                         optarg);
    switch (option) {
    case 'f':
        if (!value_to_duration(optarg, &ms))
            return command_misused(
                &command_silence,
                "--for: expected a duration such as 30m, 2h or 7d, not '%.80s'",
                optarg);
        json_object_set_new(request->arguments, "for_ms", json_integer(ms));
        return PROCEED;
    case 'm':
        return take_text(request, "comment", optarg);
    case 'c':
        request->settings = optarg;
        return PROCEED;
    case 'j':
        request->json_path = optarg;
        return PROCEED;
    default:
        return command_stop_at(&command_silence, option);
    }
}

static int add(struct request *request)
{
    bool matches = false;

    for (const char *const *name = silences_matchers; *name; name++)
        matches |= json_object_get(request->arguments, *name) != NULL;
    if (!matches)
        return command_misused(&command_silence,
                               "give --job, --user, --node, --kind or "
                               "--partition; --job '*' silences everything");
    if (!json_object_get(request->arguments, "for_ms"))
        json_object_set_new(request->arguments, "for_ms",
                            json_integer(DEFAULT_FOR_MS));
    return ask(request, "silence.add");
}

static int dispatch(struct request *request, char **words, int count)
{
    uint64_t id;

    if (count == 1 && text_equal(words[0], "add"))
        return add(request);
    if (json_object_size(request->arguments))
        return command_misused(
            &command_silence,
            "those options are for 'silence add', which takes no other word");
    if (count == 1 && text_equal(words[0], "list"))
        return ask(request, "silence.list");
    if (count != 2 || !text_equal(words[0], "remove") ||
        !text_to_number(words[1], INT64_MAX, &id))
        return command_misused(
            &command_silence,
            "expected 'add', 'list', or 'remove' and a silence's number");
    json_object_set_new(request->arguments, "id", json_integer((json_int_t)id));
    return ask(request, "silence.remove");
}

static int silence_main(int argc, char **argv)
{
    struct request request = {.arguments = xcheck(json_object())};
    int status = PROCEED;
    int option;

    while (status == PROCEED &&
           (option = command_next_option(&command_silence, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1)
        status = take_option(&request, option);
    if (status == PROCEED)
        status = dispatch(&request, argv + optind, argc - optind);
    json_decref(request.arguments);
    return status;
}

static const struct option options[] = {
    {"job", required_argument, NULL, OPTION_JOB},
    {"user", required_argument, NULL, OPTION_USER},
    {"node", required_argument, NULL, OPTION_NODE},
    {"kind", required_argument, NULL, OPTION_KIND},
    {"partition", required_argument, NULL, OPTION_PARTITION},
    {"for", required_argument, NULL, 'f'},
    {"comment", required_argument, NULL, 'm'},
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_silence = {
    .name = "silence",
    .summary = "keep some incidents from alerting, for a while",
    .options = options,
    .main = silence_main,
    .help = "Usage: jobpulse silence add OPTION...\n"
            "       jobpulse silence list [OPTION]...\n"
            "       jobpulse silence remove ID [OPTION]...\n"
            "\n"
            "An incident that fits all of a silence's matchers is recorded, "
            "but sends no\n"
            "alert until the silence ends. Each matcher is a list with commas, "
            "in which * and\n"
            "? are wildcards. For admins.\n"
            "\n"
            "Options:\n"
            "  --job ID          match the job's id\n"
            "  --user NAME       match its owner\n"
            "  --node NAME       match all culprit nodes, or without any, a "
            "node of the job\n"
            "  --kind KIND       match the kind of incident, given in full\n"
            "  --partition NAME  match the job's partition\n"
            "  --for DURATION    how long it lasts; 2h by default\n"
            "  --comment TEXT    why\n"
            "  --json FILE       write the silences; - is standard output\n"
            "  --config FILE     read settings from FILE\n"
            "\n"
            "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
            "\n"
            "Examples:\n"
            "  sudo jobpulse silence add --node 'gpu*' --for 4h --comment 'new "
            "switch'\n"
            "  sudo jobpulse silence remove 3\n",
};
