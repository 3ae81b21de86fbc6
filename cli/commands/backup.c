/* jobpulse backup - a copy of the daemon's database, while it runs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/caller.h"
#include "cli/inquiry.h"
#include "common/base/text.h"
#include "common/store/store.h"

/* Even a reader may create files beside a database. Root opens it as its
 * owner, so that the daemon can still use those. */
static struct store *open_as_owner(const char *path, struct error *err)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    struct store *store = NULL;
    struct stat status;
    int rc = stat(path, &status);

    if (rc < 0 && errno != EACCES) {
        error_set(err, "reading %s: %s; run this on jobpulsed's host", path,
                  strerror(errno));
    } else if (rc < 0 || (uid != 0 && uid != status.st_uid)) {
        error_set(err, "only root and jobpulsed's own account may copy %s",
                  path);
    } else if (uid == status.st_uid) {
        store = store_open_snapshot(path, err);
    } else {
        if (setegid(status.st_gid) < 0 || seteuid(status.st_uid) < 0)
            error_set(err, "becoming the owner of %s: %s", path,
                      strerror(errno));
        else
            store = store_open_snapshot(path, err);
        if (seteuid(uid) < 0 || setegid(gid) < 0)
            abort();
    }
    return store;
}

static json_t *describe(const char *path, struct error *err)
{
    struct stat status;
    json_t *result;
    char *name;

    if (stat(path, &status) < 0) {
        error_set(err, "reading %s: %s", path, strerror(errno));
        return NULL;
    }
    name = text_scrub(xstrdup(path));
    result =
        xcheck(json_pack("{si ss sI}", "format", STORE_REPORT_FORMAT, "file",
                         name, "bytes", (json_int_t)status.st_size));
    free(name);
    return result;
}

static json_t *back_up(const char *config_path, const char *path,
                       struct error *err)
{
    struct config *config = caller_config(config_path, err);
    struct store *store = NULL;
    json_t *result = NULL;

    if (config && lstat(path, &(struct stat){0}) == 0)
        error_set(err, "%s exists, and a backup replaces nothing", path);
    else if (config)
        store = open_as_owner(config->daemon.database, err);
    if (store && store_write_archive(store, path, err) == 0)
        result = describe(path, err);
    store_close(store);
    config_destroy(config);
    return result;
}

static void print_result(const json_t *result, bool full)
{
    (void)full;
    printf("Wrote %s (%" JSON_INTEGER_FORMAT " bytes).\n",
           json_string_value(json_object_get(result, "file")),
           json_integer_value(json_object_get(result, "bytes")));
}

static int backup_main(int argc, char **argv)
{
    struct inquiry inquiry;
    struct error err;
    int status;

    if (!inquiry_read(&inquiry, &command_backup, argc, argv, &status))
        return status;
    if (argc - optind != 1 || !*argv[optind] || text_equal(argv[optind], "-"))
        return command_misused(&command_backup, "name one file to write");
    if (text_equal(inquiry.json_path, argv[optind]))
        return command_misused(&command_backup,
                               "--json would overwrite the backup");
    return inquiry_finish(&inquiry,
                          back_up(inquiry.config_path, argv[optind], &err),
                          print_result, &err);
}

static const struct option options[] = {
    {"json", required_argument, NULL, 'j'},
    {"config", required_argument, NULL, 'c'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const struct command command_backup = {
    .name = "backup",
    .summary = "copy the daemon's database while it runs",
    .options = options,
    .main = backup_main,
    .help =
        "Usage: jobpulse backup FILE [OPTION]...\n"
        "\n"
        "Checks daemon.database and writes a consistent copy to FILE, which "
        "must not\n"
        "exist. Run it on jobpulsed's host, as root or as jobpulsed's account. "
        "The\n"
        "daemon goes on writing meanwhile.\n"
        "\n"
        "Options:\n"
        "  --json FILE    also write the copy's name and size as JSON; - "
        "prints them\n"
        "                 instead\n"
        "  --config FILE  the services' settings, if not in the usual place\n"
        "\n"
        "Exit status: 0; 1 on a failure; 2 for a wrong option.\n"
        "\n"
        "Examples:\n"
        "  jobpulse backup /srv/backup/jobpulse-$(date +%F).db\n",
};
