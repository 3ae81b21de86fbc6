/* make-manual - completes a manual page, so that it cannot fall behind the
 * programs. It runs where they are, and replaces these lines:
 *
 *   .\" @title NAME SECTION   the page's heading, with the version
 *   .\" @help PROGRAM         what PROGRAM prints for --help
 *   .\" @commands             the help of each of jobpulse's commands
 *   .\" @keys                 every configuration key */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "packaging/manual/roff.h"

#define DIRECTIVE ".\\\" @"
#define COMMANDS "\nCommands:\n"

/* The caller frees the result. Says so and returns NULL on failure. */
static char *read_help(const char *program)
{
    char *command = xasprintf("./%s --help", program);
    /* NOLINTNEXTLINE(cert-env33-c): the words are from our own sources */
    FILE *in = xcheck(popen(command, "r"));
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', in);

    if (pclose(in) != 0 || length <= 0) {
        log_error("'%s' failed", command);
        free(text);
        text = NULL;
    }
    free(command);
    return text;
}

static int put_help(FILE *out, const char *program)
{
    char *help = read_help(program);

    if (!help)
        return -1;
    roff_help(out, help);
    free(help);
    return 0;
}

static int put_commands(FILE *out)
{
    char *overview = read_help("jobpulse");
    char *rest = overview ? strstr(overview, COMMANDS) : NULL;
    int rc = rest ? 0 : -1;

    if (rest)
        rest += strlen(COMMANDS);
    else
        log_error("found no list of commands in 'jobpulse --help'");
    while (rc == 0 && rest && *rest == ' ') {
        char *words = strsep(&rest, "\n");
        char *command = xasprintf("jobpulse %s", strtok_r(words, " ", &words));

        fprintf(out, ".SS %s\n", command);
        rc = put_help(out, command);
        free(command);
    }
    free(overview);
    return rc;
}

static int expand(FILE *out, char *directive)
{
    const char *name = strsep(&directive, " ");

    if (text_equal(name, "help") && directive)
        return put_help(out, directive);
    if (text_equal(name, "commands"))
        return put_commands(out);
    if (text_equal(name, "title") && directive) {
        /* Neither keys nor patterns may be stretched or hyphenated. */
        fprintf(out, ".TH %s \"\" \"jobpulse %s\"\n.ad l\n.nh\n", directive,
                JOBPULSE_VERSION);
    } else if (text_equal(name, "keys")) {
        for (size_t i = 0; i < key_count; i++)
            roff_key(out, &keys[i]);
    } else {
        log_error("unknown directive @%s", name);
        return -1;
    }
    return 0;
}

static int complete(FILE *in, FILE *out)
{
    char *line = NULL;
    size_t capacity = 0;
    int rc = 0;

    while (rc == 0 && getline(&line, &capacity, in) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (text_starts_with(line, DIRECTIVE))
            rc = expand(out, line + strlen(DIRECTIVE));
        else
            fprintf(out, "%s\n", line);
    }
    free(line);
    return rc;
}

int main(int argc, char **argv)
{
    FILE *in;
    FILE *out;
    int rc;

    log_init("make-manual", LOG_LEVEL_WARNING);
    if (argc != 3) {
        log_error("usage: make-manual SOURCE OUTPUT");
        return 2;
    }
    in = fopen(argv[1], "re");
    out = in ? fopen(argv[2], "we") : NULL;
    if (!out) {
        log_error("opening %s: %s", argv[in ? 2 : 1], strerror(errno));
        if (in)
            fclose(in);
        return 1;
    }
    rc = complete(in, out);
    fclose(in);
    if (fclose(out) != 0) {
        log_error("writing %s: %s", argv[2], strerror(errno));
        rc = -1;
    }
    /* Or the next build would take half a page for done. */
    if (rc < 0)
        remove(argv[2]);
    return rc < 0;
}
