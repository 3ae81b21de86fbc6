/* command.h - the table of subcommands, and reading their options.
 *
 * A new subcommand is a file in commands/ that defines a struct command, a
 * line below and a row in command.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <getopt.h>

#include "common/base/alloc.h"

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_HUNG = 124,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

struct command {
    const char *name;
    const char *summary; /* one line */
    const char *help;
    /* Long options alone, with --help as 'h'. Ends with zeros. */
    const struct option *options;
    /* For completion, the words that options take: "probe auto on off". Ends
     * with NULL, or is NULL. The help tells the rest: see complete/offer.h. */
    const char *const *choices;
    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*main)(int argc, char **argv);
};

extern const struct command command_run;
extern const struct command command_jobs;
extern const struct command command_top;
extern const struct command command_history;
extern const struct command command_show;
extern const struct command command_alert;
extern const struct command command_silence;
extern const struct command command_stacks;
extern const struct command command_analyze;
extern const struct command command_backup;
extern const struct command command_key;
extern const struct command command_hook;
extern const struct command command_audit;
extern const struct command command_web;
extern const struct command command_doctor;
extern const struct command command_completion;

/* The table's row, or NULL past its end. */
const struct command *command_at(size_t index);

/* Runs the subcommand that argv names. Returns the exit status. */
int command_dispatch(int argc, char **argv);

/* Where a subcommand's options may stand. */
enum option_order {
    OPTIONS_ANYWHERE,
    OPTIONS_FIRST
};

/* Like getopt_long(). Returns '?' once it has explained a mistake. */
int command_next_option(const struct command *command, int argc, char **argv,
                        enum option_order order);

/* For an option that the subcommand does not handle itself: prints the help
 * for 'h'. Returns the exit status. */
int command_stop_at(const struct command *command, int option);

/* Explains a mistake and points to the help. Returns STATUS_USAGE. */
int command_misused(const struct command *command, const char *format, ...)
    PRINTF_LIKE(2, 3);

#endif
