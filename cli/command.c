#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/caller.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/spelling.h"

/* Past this many slips a suggestion would mislead. */
#define MAX_TYPOS 2

static const struct command *const commands[] = {
    &command_run,    &command_jobs,   &command_top,     &command_history,
    &command_show,   &command_stacks, &command_analyze, &command_web,
    &command_doctor, &command_audit,  &command_alert,   &command_silence,
    &command_backup, &command_key,    &command_hook,    &command_completion,
};

const struct command *command_at(size_t index)
{
    return index < COUNT_OF(commands) ? commands[index] : NULL;
}

static void print_overview(FILE *out)
{
    fputs("Usage: jobpulse COMMAND [OPTION]...\n\n"
          "Notices that a parallel job has hung or crashed, and names the "
          "cause.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n"
          "  --help     show this text; after a command, that command's\n"
          "  --version  show the version\n\n"
          "Examples:\n"
          "  jobpulse run -- mpirun -np 8 ./app\n"
          "  jobpulse show last\n"
          "  jobpulse doctor\n"
          "  jobpulse help run\n",
          out);
}

static void explain_unknown_command(const char *name)
{
    const char *nearest = commands[0]->name;

    for (size_t i = 1; i < COUNT_OF(commands); i++)
        if (spelling_distance(name, commands[i]->name) <
            spelling_distance(name, nearest))
            nearest = commands[i]->name;
    if (*name == '-')
        log_error("options go after the command, as in 'jobpulse run %.80s'; "
                  "see 'jobpulse --help'",
                  name);
    else if (spelling_distance(name, nearest) <= MAX_TYPOS ||
             (*name && text_starts_with(nearest, name)))
        log_error("unknown command '%.80s'; did you mean '%s'?", name, nearest);
    else
        log_error("unknown command '%.80s'; to watch a program use 'jobpulse "
                  "run -- %.80s', or see 'jobpulse --help'",
                  name, name);
}

/* Says so if there is none. */
static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i]->name, name))
            return commands[i];
    explain_unknown_command(name);
    return NULL;
}

static bool is_help(const char *word)
{
    return text_equal(word, "--help") || text_equal(word, "-h") ||
           text_equal(word, "help");
}

/* A wrong setting is a misuse, however deep in a command it comes to light. */
static int run_command(const struct command *command, int argc, char **argv)
{
    int status = command->main(argc, argv);

    return status == STATUS_FAILED && caller_config_was_wrong() ? STATUS_USAGE
                                                                : status;
}

int command_dispatch(int argc, char **argv)
{
    const struct command *command;
    bool help;

    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    if (text_equal(argv[1], "--version")) {
        puts("jobpulse " JOBPULSE_VERSION);
        return STATUS_OK;
    }
    help = is_help(argv[1]);
    if (help && (argc == 2 || is_help(argv[2]))) {
        print_overview(stdout);
        return STATUS_OK;
    }
    command = find_command(argv[help ? 2 : 1]);
    if (!command)
        return STATUS_USAGE;
    return help ? command_stop_at(command, 'h')
                : run_command(command, argc - 1, argv + 1);
}

static void explain_unknown_option(const struct command *command,
                                   const char *word)
{
    char *name = xcheck(strndup(word + 2, strcspn(word + 2, "=")));
    const char *nearest = command->options->name;
    size_t distance;

    for (const struct option *o = command->options; o->name; o++)
        if (spelling_distance(name, o->name) < spelling_distance(name, nearest))
            nearest = o->name;
    distance = spelling_distance(name, nearest);
    if (text_equal(name, nearest))
        command_misused(command, "--%s takes no value", name);
    else if (distance <= MAX_TYPOS)
        command_misused(command, "unknown option --%s; did you mean --%s?",
                        name, nearest);
    else
        command_misused(command, "unknown option --%.80s", name);
    free(name);
}

int command_next_option(const struct command *command, int argc, char **argv,
                        enum option_order order)
{
    int before = optind;
    int index = 0;
    int option = getopt_long(argc, argv, order == OPTIONS_FIRST ? "+:h" : ":h",
                             command->options, &index);
    const char *word = argv[optind - 1];

    if (option == '?' && optind > before && text_starts_with(word, "--")) {
        explain_unknown_option(command, word);
    } else if (option == '?') {
        command_misused(command, "unknown option -%c", optopt);
    } else if (option == ':') {
        command_misused(command, "%s needs a value", word);
        return '?';
    } else if (option != -1 && optarg == word && text_starts_with(word, "--")) {
        /* "--json -- mpirun" is not meant to write a file named "--". */
        command_misused(command, "--%s needs a value before '%.80s'",
                        command->options[index].name, word);
        return '?';
    }
    return option;
}

int command_stop_at(const struct command *command, int option)
{
    if (option != 'h')
        return STATUS_USAGE;
    fputs(command->help, stdout);
    return STATUS_OK;
}

int command_misused(const struct command *command, const char *format, ...)
{
    char text[512];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    log_error("%s", text);
    fprintf(stderr, "See 'jobpulse %s --help'.\n", command->name);
    return STATUS_USAGE;
}
