/* jobpulse web - a link to the dashboard that carries the caller's rights. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/inquiry.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"

static void print_tunnel(struct arena *arena, const json_t *tunnel)
{
    const char *host = field_text(arena, tunnel, "host");
    const char *address = field_text(arena, tunnel, "address");
    const char *port = address ? strrchr(address, ':') : NULL;
    bool here = field_flag(tunnel, "here");
    const char *quote;

    if (!host || !port || (here && !getenv("SSH_CONNECTION")))
        return;
    quote = *address == '[' ? "'" : "";
    printf("\nThe dashboard listens only on %s's loopback. First run this "
           "where your\nbrowser is, and leave it running:\n\n"
           "  ssh -N -L %s%s:%s%s %s\n",
           host, quote,
           text_starts_with(address, "127.0.0.1:") ? port + 1 : address,
           address, quote, host);
    if (!here)
        printf("\nAdd -J LOGIN_NODE if you cannot reach %s directly.\n", host);
}

static void print_link(const json_t *result, bool full)
{
    struct arena *arena = arena_create();

    (void)full;
    printf("Open this link in a browser:\n\n  %s\n\n"
           "For the next %s it shows %s jobs to whoever has it.\n",
           field_text(arena, result, "link"),
           phrase_duration(arena, field_count(result, "seconds")),
           field_flag(result, "admin") ? "everyone's" : "your");
    print_tunnel(arena, json_object_get(result, "tunnel"));
    arena_destroy(arena);
}

static int web_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    json_t *result;
    int status;

    if (!inquiry_read(&inquiry, &command_web, argc, argv, &status))
        return status;
    if (optind < argc)
        return command_misused(&command_web, "unexpected argument '%.80s'",
                               argv[optind]);
    result = inquiry_ask(&inquiry, "web", json_object(), INQUIRY_WAIT_MS, &err);
    if (!result && errno == ENOENT)
        error_set(&err,
                  "the dashboard needs the cluster's services, and %s; to see "
                  "a run of your own in a browser, use 'jobpulse show last "
                  "--html run.html'",
                  err.text);
    /* The JSON holds the token. */
    umask(0077);
    return inquiry_finish(&inquiry, result, print_link, &err);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_web = {
    .name = "web",
    .summary = "print a link to the cluster's dashboard",
    .options = options,
    .main = web_main,
    .help =
        "Usage: jobpulse web [OPTION]...\n"
        "\n"
        "Prints a link to the dashboard, and the ssh command that reaches it "
        "if one is\n"
        "needed. The link's token shows your jobs, or everyone's if you are an "
        "admin,\n"
        "for an hour by default. It also opens the JSON API. Keep it to "
        "yourself.\n"
        "It works on any node that runs jobpulse-agent. Without the services, "
        "use\n"
        "'jobpulse show --html FILE'.\n"
        "\n"
        "Options:\n"
        "  --json FILE    also write the link and token as JSON; - prints it "
        "instead\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0; 1 if the services do not answer or serve no "
        "dashboard; 2 for a\n"
        "wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse web\n"
        "  TOKEN=$(jobpulse web --json - | jq -r .token)\n",
};
