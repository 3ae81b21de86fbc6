/* jobpulse key - makes the cluster key. */
#include <stdio.h>
#include <string.h>

#include "cli/caller.h"
#include "cli/command.h"
#include "common/wire/address.h"
#include "common/wire/keyfile.h"

/* The packages run the daemon in this group. */
#define DAEMON_GROUP "jobpulse"

static int create(const char *path, const char *daemon, const char *settings)
{
    struct error err;
    struct config *config = caller_config(settings, &err);
    int status = STATUS_FAILED;

    if (config && !path)
        path = config->key_file;
    if (config && !daemon)
        daemon = config->daemon.address ? config->daemon.address : config->node;
    if (config && keyfile_create(path, daemon, DAEMON_GROUP, &err) == 0) {
        printf("Wrote %s, for a daemon at %s.\n"
               "Copy it to each node, for root alone to read.\n",
               path, daemon);
        status = STATUS_OK;
    } else {
        log_error("%s", err.text);
    }
    config_destroy(config);
    return status;
}

static int key_main(int argc, char **argv)
{
    const char *daemon = NULL;
    const char *settings = NULL;
    struct address address;
    struct error err;
    int option;

    while ((option = command_next_option(&command_key, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'd')
            daemon = optarg;
        else if (option == 'c')
            settings = optarg;
        else
            return command_stop_at(&command_key, option);
    }
    if (optind == argc || argc - optind > 2 ||
        strcmp(argv[optind], "create") != 0)
        return command_misused(&command_key,
                               "expected 'create', and at most one file");
    if (daemon && address_parse(daemon, &address, &err) < 0)
        return command_misused(&command_key, "--daemon: %s", err.text);
    return create(argv[optind + 1], daemon, settings);
}

static const struct option options[] = {
    {"daemon", required_argument, NULL, 'd'},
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
        "  --config FILE         read settings from FILE\n"
        "\n"
        "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  sudo jobpulse key create\n"
        "  sudo jobpulse key create --daemon head-ib0\n",
};
