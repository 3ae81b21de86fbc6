/* jobpulse completion - prints a shell's completion script. */
#include <stdio.h>
#include <strings.h>

#include "cli/command.h"
#include "common/base/text.h"

/* The build makes these from packaging/completion. */
extern const char completion_bash[], completion_zsh[], completion_fish[];

static const struct {
    const char *name;
    const char *script;
} shells[] = {
    {"bash", completion_bash},
    {"zsh", completion_zsh},
    {"fish", completion_fish},
};

static int completion_main(int argc, char **argv)
{
    int option =
        command_next_option(&command_completion, argc, argv, OPTIONS_ANYWHERE);

    if (option != -1)
        return command_stop_at(&command_completion, option);
    for (size_t i = 0; argc - optind == 1 && i < COUNT_OF(shells); i++) {
        if (strcasecmp(text_basename(argv[optind]), shells[i].name) == 0) {
            fputs(shells[i].script, stdout);
            return STATUS_OK;
        }
    }
    return command_misused(&command_completion, "expected bash, zsh or fish");
}

static const struct option options[] = {
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_completion = {
    .name = "completion",
    .summary = "print the script that lets a shell complete these commands",
    .options = options,
    .main = completion_main,
    .help = "Usage: jobpulse completion bash|zsh|fish\n"
            "\n"
            "Prints the script with which Tab completes commands, options, "
            "settings and job\n"
            "ids. The packages install it. Elsewhere, put an example's line in "
            "the shell's\n"
            "start-up file; for zsh, after compinit.\n"
            "\n"
            "Exit status: 0; 2 for a wrong option or shell.\n"
            "\n"
            "Examples:\n"
            "  eval \"$(jobpulse completion bash)\"\n"
            "  eval \"$(jobpulse completion zsh)\"\n"
            "  jobpulse completion fish | source\n",
};
