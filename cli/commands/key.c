/* jobpulse key - makes the cluster key. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/caller.h"
#include "cli/inquiry.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/wire/address.h"
#include "common/wire/keyfile.h"

/* The packages run the daemon in this group. */
#define DAEMON_GROUP "jobpulse"

static json_t *describe(const char *path, const char *daemon)
{
    struct arena *arena = arena_create();
    json_t *result =
        xcheck(json_pack("{si ss ss}", "format", 1, "file",
                         text_scrub(arena_strdup(arena, path)), "daemon",
                         text_scrub(arena_strdup(arena, daemon))));

    arena_destroy(arena);
    return result;
}

static void print_result(const json_t *result, bool full)
{
    (void)full;
    printf("Wrote %s, for a daemon at %s.\n"
           "Copy it to each node, for root alone to read.\n",
           field_raw(result, "file"), field_raw(result, "daemon"));
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int create(const char *path, const char *daemon, struct inquiry *inquiry)
{
    struct error err;
    struct config *config = caller_config(inquiry->config_path, &err);
    json_t *result = NULL;

    if (config && !path)
        path = config->key_file;
    if (config && !daemon)
        daemon = config->daemon.address ? config->daemon.address : config->node;
    if (config && keyfile_create(path, daemon, DAEMON_GROUP, &err) == 0) {
        if (inquiry->json_path && is_same_file(inquiry->json_path, path))
            error_set(&err, "wrote the key to %s, and so not the JSON", path);
        else
            result = describe(path, daemon);
    }
    config_destroy(config);
    return inquiry_finish(inquiry, result, print_result, &err);
}

static int key_main(int argc, char **argv)
{
    const char *daemon = NULL;
    struct inquiry inquiry = {0};
    struct address address;
    struct error err;
    int option;

    while ((option = command_next_option(&command_key, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'd')
            daemon = optarg;
        else if (option == 'c')
            inquiry.config_path = optarg;
        else if (option == 'j')
            inquiry.json_path = optarg;
        else
            return command_stop_at(&command_key, option);
    }
    if (optind == argc || argc - optind > 2 ||
        strcmp(argv[optind], "create") != 0)
        return command_misused(&command_key,
                               "expected 'create', and at most one file");
    if (daemon && address_parse(daemon, &address, &err) < 0)
        return command_misused(&command_key, "--daemon: %s", err.text);
    return create(argv[optind + 1], daemon, &inquiry);
}

static const struct option options[] = {
    {"daemon", required_argument, NULL, 'd'},
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_key = {
    .name = "key",
    .summary = "create the key that a cluster's nodes share",
    .options = options,
    .main = key_main,
    .help =
        "Usage: jobpulse key create [FILE] [OPTION]...\n"
        "\n"
        "Writes a new cluster key, by default to the setting key_file. The "
        "file also\n"
        "tells agents where the daemon is. It never replaces a file.\n"
        "\n"
        "Options:\n"
        "  --daemon HOST[:PORT]  where jobpulsed runs; by default this host\n"
        "  --json FILE           also write its name and the address as JSON; "
        "- prints\n"
        "                        them instead\n"
        "  --config FILE         read settings from FILE\n"
        "\n"
        "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  sudo jobpulse key create\n"
        "  sudo jobpulse key create --daemon head-ib0\n",
};
