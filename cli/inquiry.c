#include "cli/inquiry.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <strings.h>

#include "cli/caller.h"
#include "cli/output.h"
#include "common/base/log.h"
#include "common/base/text.h"

static int read_user(const struct command *command, int64_t *owner)
{
    const struct passwd *user;
    uint64_t uid;

    if (text_to_number(optarg, UINT32_MAX, &uid))
        *owner = (int64_t)uid;
    else if ((user = getpwnam(optarg)))
        *owner = user->pw_uid;
    else
        return command_misused(command, "--user: there is no user '%.80s'",
                               optarg);
    return STATUS_OK;
}

static int read_number(const struct command *command, const char *name,
                       uint64_t least, int64_t *field)
{
    uint64_t number;

    if (!text_to_number(optarg, INT64_MAX, &number) || number < least)
        return command_misused(command,
                               "--%s: expected a whole number from %" PRIu64
                               ", not '%.80s'",
                               name, least, optarg);
    *field = (int64_t)number;
    return STATUS_OK;
}

static int read_format(const struct command *command,
                       enum export_format *format)
{
    for (size_t i = 0; export_formats[i]; i++) {
        if (strcasecmp(optarg, export_formats[i]) == 0) {
            *format = (enum export_format)i;
            return STATUS_OK;
        }
    }
    return command_misused(
        command, "--format: expected text, dot or folded, not '%.80s'", optarg);
}

bool inquiry_read(struct inquiry *inquiry, const struct command *command,
                  int argc, char **argv, int *status)
{
    return inquiry_read_and(inquiry, command, argc, argv, NULL, NULL, status);
}

bool inquiry_read_and(struct inquiry *inquiry, const struct command *command,
                      int argc, char **argv, inquiry_option_fn *take,
                      void *owner, int *status)
{
    int option;

    *inquiry = (struct inquiry){.owner = INQUIRY_UNSET,
                                .attempt = INQUIRY_UNSET,
                                .limit = INQUIRY_UNSET};
    *status = STATUS_OK;
    while (*status == STATUS_OK &&
           (option = command_next_option(command, argc, argv,
                                         OPTIONS_ANYWHERE)) != -1) {
        if (option == 'c') {
            inquiry->config_path = optarg;
        } else if (option == 'j') {
            inquiry->json_path = optarg;
        } else if (option == 'H') {
            inquiry->html_path = optarg;
        } else if (option == 'f') {
            inquiry->full = true;
        } else if (option == 'F') {
            *status = read_format(command, &inquiry->format);
        } else if (option == 'u') {
            *status = read_user(command, &inquiry->owner);
        } else if (option == 'a') {
            *status = read_number(command, "attempt", 0, &inquiry->attempt);
        } else if (option == 'l') {
            *status = read_number(command, "limit", 1, &inquiry->limit);
        } else if (take && option != 'h' && option != '?') {
            *status = take(owner, option);
        } else {
            *status = command_stop_at(command, option);
            return false;
        }
    }
    return *status == STATUS_OK;
}

json_t *inquiry_ask(const struct inquiry *inquiry, const char *verb,
                    json_t *arguments, int timeout_ms, struct error *err)
{
    struct config *config = caller_config(inquiry->config_path, err);
    json_t *result = NULL;
    int cause = EINVAL;

    if (inquiry->owner != INQUIRY_UNSET)
        json_object_set_new(arguments, "owner", json_integer(inquiry->owner));
    if (inquiry->attempt != INQUIRY_UNSET)
        json_object_set_new(arguments, "attempt",
                            json_integer(inquiry->attempt));
    if (config) {
        result = caller_ask(config, verb, arguments, timeout_ms, err);
        cause = errno;
    } else {
        json_decref(arguments);
    }
    config_destroy(config);
    errno = cause;
    return result;
}

void inquiry_explain_absence(const struct inquiry *inquiry, const char *id,
                             struct error *err)
{
    error_set(err, "there is no job '%.80s'", id);
    if (inquiry->attempt != INQUIRY_UNSET)
        error_set(err, "%s with attempt %" PRId64, err->text, inquiry->attempt);
    error_set(err,
              "%s that you may see; 'jobpulse jobs' and 'jobpulse "
              "history' list them",
              err->text);
}

int inquiry_finish(const struct inquiry *inquiry, json_t *result,
                   void (*print)(const json_t *result, bool full),
                   struct error *err)
{
    int rc = result ? 0 : -1;

    if (result && !output_is_stdout(inquiry->json_path)) {
        if (inquiry->format == EXPORT_NONE)
            print(result, inquiry->full);
        else
            rc = export_stacks(stdout, result, inquiry->format, inquiry->full,
                               err);
    }
    if (result && inquiry->json_path &&
        output_write(inquiry->json_path, result, err) < 0)
        rc = -1;
    if (rc < 0)
        log_error("%s", err->text);
    json_decref(result);
    return rc < 0 ? STATUS_FAILED : STATUS_OK;
}
