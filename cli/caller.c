#include "cli/caller.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/wire/channel.h"

struct call {
    struct event_base *base;
    json_t *result;
    struct error *err;
    bool is_relayed;
    int timeout_ms;
};

static bool config_was_wrong;

struct config *caller_config(const char *path, struct error *err)
{
    const char *chosen = getenv("JOBPULSE_CONFIG");
    struct config *config;

    if (!path)
        path = chosen && *chosen ? chosen : config_service_file();
    config = config_load(path, NULL, 0, err);
    config_was_wrong |= !config;
    return config;
}

bool caller_config_was_wrong(void)
{
    return config_was_wrong;
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Answer *answer = MESSAGE_AS(message, Answer, answer);
    struct call *call = owner;

    if (!answer || call->result)
        return;
    if (answer->error)
        error_set(call->err, "%s", answer->error);
    else if (!(call->result = json_loads(answer->json ? answer->json : "null",
                                         JSON_DECODE_ANY, NULL)))
        error_set(call->err, "the answer is not JSON");
    event_base_loopbreak(call->base);
}

/* An agent that has greeted us is not the one that keeps us waiting. */
static void on_open(void *owner)
{
    struct call *call = owner;

    if (call->is_relayed)
        error_set(call->err, "jobpulsed gave no answer in %.1f s",
                  call->timeout_ms / 1e3);
}

static void on_close(void *owner, const char *reason)
{
    struct call *call = owner;

    error_set(call->err, "jobpulse-agent did not answer: %s",
              reason ? reason : "it hung up");
    event_base_loopbreak(call->base);
}

static int connect_to(const char *path, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int error;

    strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
    if (fd >= 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
        return fd;
    error = errno == ECONNREFUSED ? ENOENT : errno;
    if (fd >= 0)
        close(fd);
    errno = error;
    if (error == ENOENT)
        return error_set(err,
                         "no jobpulse-agent runs on this node (nothing "
                         "listens on %s)",
                         path);
    return error_set(err, "connecting to jobpulse-agent at %s: %s", path,
                     strerror(error));
}

json_t *caller_send(const struct config *config,
                    const ProtobufCMessage *message, int timeout_ms,
                    struct error *err)
{
    int fd = connect_to(config->agent.socket, err);
    struct call call = {.err = err,
                        .is_relayed = MESSAGE_AS(message, Query, query) != NULL,
                        .timeout_ms = timeout_ms};
    struct channel_options options = {.role = PB__ROLE__CLIENT,
                                      .peer_role = PB__ROLE__AGENT,
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .owner = &call,
                                      .on_open = on_open};
    struct channel *channel;
    sighandler_t before;

    if (fd < 0)
        return NULL;
    before = signal(SIGPIPE, SIG_IGN);
    call.base = xcheck(event_base_new());
    channel = channel_create_on(call.base, fd, &options);
    error_set(err, "jobpulse-agent gave no answer in %.1f s", timeout_ms / 1e3);
    event_base_loopexit(
        call.base,
        &(struct timeval){timeout_ms / 1000, timeout_ms % 1000 * 1000L});
    if (channel_send(channel, message, err) == 0)
        event_base_dispatch(call.base);
    channel_destroy(channel);
    event_base_free(call.base);
    signal(SIGPIPE, before);
    errno = EIO;
    return call.result;
}

json_t *caller_ask(const struct config *config, const char *verb,
                   json_t *arguments, int timeout_ms, struct error *err)
{
    Pb__Query query = PB__QUERY__INIT;
    json_t *result;

    if (!arguments) {
        errno = EINVAL;
        error_set(err, "an argument is not valid UTF-8");
        return NULL;
    }
    query.verb = (char *)verb;
    query.json =
        xcheck(json_dumps(arguments, JSON_COMPACT | JSON_ENSURE_ASCII));
    result = caller_send(config, &query.base, timeout_ms, err);
    free(query.json);
    json_decref(arguments);
    return result;
}
