#include "agent/service/desk.h"

#include <errno.h>
#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

#include "common/base/text.h"
#include "common/wire/listener.h"

enum {
    /* Root's hooks are let in past both. */
    MAX_CALLERS = 512,
    MAX_CALLERS_OF_USER = 32,
    MAX_UNREAD_BYTES = 64 << 10, /* of answers, when the next question comes */
    IDLE_SECONDS = 20,
};

struct caller {
    struct desk *desk;
    struct channel *channel;
    struct event *idle;
    uid_t uid;
    uint64_t own_id; /* of its query, as it numbered it */
    uint64_t id;     /* as the daemon knows it; 0 unless one is under way */
    struct caller *prev;
    struct caller *next;
};

struct desk {
    struct event_base *base;
    char *path;
    struct uplink *uplink;
    struct desk_owner owner;
    struct listener *listener;
    struct caller *callers;
    uint64_t last_id;
    struct log_gate drops;
    struct log_gate crowding;
    struct log_gate floods;
};

static void free_caller(struct caller *caller)
{
    event_free(caller->idle);
    channel_destroy(caller->channel);
    free(caller);
}

static void on_close(void *owner, const char *reason)
{
    struct caller *caller = owner;

    if (reason)
        log_seldom(&caller->desk->drops, LOG_LEVEL_WARNING,
                   "dropping a caller with uid %u: %s", caller->uid, reason);
    DL_DELETE(caller->desk->callers, caller);
    free_caller(caller);
}

static void on_idle(evutil_socket_t fd, short events, void *owner)
{
    struct caller *caller = owner;

    (void)fd;
    (void)events;
    if (!caller->id)
        on_close(caller, "it has fallen silent");
}

static void await_question(struct caller *caller)
{
    event_add(caller->idle, &(struct timeval){.tv_sec = IDLE_SECONDS});
}

static void on_flood(void *owner)
{
    struct caller *caller = owner;

    log_seldom(&caller->desk->floods, LOG_LEVEL_WARNING,
               "a caller with uid %u sends more than %d messages a second, and "
               "is read no faster",
               caller->uid, CHANNEL_MAX_RATE);
}

/* failure is NULL for a success. */
static void reply(struct caller *caller, uint64_t id, const char *failure)
{
    Pb__Answer answer = PB__ANSWER__INIT;

    answer.id = id;
    answer.error = (char *)failure;
    channel_send(caller->channel, &answer.base, NULL);
    await_question(caller);
}

static void relay(struct caller *caller, const Pb__Query *asked)
{
    struct desk *desk = caller->desk;
    Pb__Query query = PB__QUERY__INIT;

    if (caller->id) {
        reply(caller, asked->id, "ask one query at a time");
        return;
    }
    query.id = ++desk->last_id;
    query.verb = asked->verb;
    query.json = asked->json;
    query.has_uid = true;
    query.uid = caller->uid;
    if (uplink_send(desk->uplink, &query.base) < 0) {
        reply(caller, asked->id, uplink_trouble(desk->uplink));
        return;
    }
    caller->own_id = asked->id;
    caller->id = query.id;
}

/* The one query that the agent answers itself, also without a daemon. */
static void tell_health(struct caller *caller, uint64_t id)
{
    const struct desk *desk = caller->desk;
    const struct keyfile *key = uplink_key(desk->uplink);
    char *daemon = text_scrub(xstrdup(key->daemon));
    char fingerprint[KEYFILE_FINGERPRINT_SIZE];
    Pb__Answer answer = PB__ANSWER__INIT;
    json_t *health = xcheck(
        json_pack("{ss ss ss sb}", "version", JOBPULSE_VERSION, "daemon",
                  daemon, "key", keyfile_fingerprint(key, fingerprint),
                  "tripwires", desk->owner.has_tripwires(desk->owner.owner)));

    answer.id = id;
    answer.json = xcheck(json_dumps(health, JSON_COMPACT));
    channel_send(caller->channel, &answer.base, NULL);
    free(answer.json);
    json_decref(health);
    free(daemon);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Query *query = MESSAGE_AS(message, Query, query);
    struct caller *caller = owner;
    const struct desk_owner *to = &caller->desk->owner;
    struct error err;

    await_question(caller);
    if (channel_unsent_bytes(caller->channel) > MAX_UNREAD_BYTES)
        on_close(caller, "it does not read its answers");
    else if (query && text_equal(query->verb, "health.agent"))
        tell_health(caller, query->id);
    else if (query)
        relay(caller, query);
    else
        reply(caller, 0,
              to->on_hook(to->owner, caller->uid, message, &err) < 0 ? err.text
                                                                     : NULL);
}

/* If need be at the cost of the oldest caller that awaits no answer. */
static bool make_room(struct desk *desk, uid_t uid)
{
    struct caller *each;
    size_t all = 0;
    size_t own = 0;

    DL_FOREACH (desk->callers, each) {
        all++;
        own += each->uid == uid;
    }
    if (uid == 0 || (all < MAX_CALLERS && own < MAX_CALLERS_OF_USER))
        return true;
    log_seldom(&desk->crowding, LOG_LEVEL_WARNING,
               "too many callers on %s: uid %u has %zu of %zu; dropping an "
               "idle one, or else the new one",
               desk->path, uid, own, all);
    DL_FOREACH (desk->callers, each) {
        if (!each->id && each->uid != 0 &&
            (each->uid == uid || own < MAX_CALLERS_OF_USER)) {
            on_close(each, NULL);
            return true;
        }
    }
    return false;
}

static void on_accept(void *owner, int fd)
{
    struct desk *desk = owner;
    struct channel_options options = {.role = PB__ROLE__AGENT,
                                      .peer_role = PB__ROLE__CLIENT,
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .on_flood = on_flood};
    struct caller *caller;
    struct ucred who;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &who,
                   &(socklen_t){sizeof(who)}) < 0 ||
        !make_room(desk, who.uid)) {
        close(fd);
        return;
    }
    caller = options.owner = xcalloc(1, sizeof(*caller));
    caller->desk = desk;
    caller->uid = who.uid;
    caller->channel = channel_create_on(desk->base, fd, &options);
    caller->idle = xcheck(evtimer_new(desk->base, on_idle, caller));
    await_question(caller);
    DL_APPEND(desk->callers, caller);
}

/* Removes the socket of an agent that has died, and nothing else. */
static int clear_path(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    char *copy = xstrdup(address->sun_path);
    struct stat status;
    int rc = 0;

    if (mkdir(dirname(copy), 0755) == 0)
        chmod(copy, 0755);
    if (lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 &&
        errno == ECONNREFUSED)
        rc = unlink(address->sun_path);
    if (fd >= 0)
        close(fd);
    free(copy);
    return rc;
}

struct desk *desk_create(struct event_base *base, const char *path,
                         struct uplink *uplink, const struct desk_owner *owner,
                         struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct desk *desk = xcalloc(1, sizeof(*desk));

    *desk = (struct desk){
        .base = base, .path = xstrdup(path), .uplink = uplink, .owner = *owner};
    /* An answer to an earlier agent's query must not reach our callers. */
    evutil_secure_rng_get_bytes(&desk->last_id, sizeof(desk->last_id));
    desk->last_id >>= 1;
    strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
    errno = ENAMETOOLONG;
    if (strlen(path) < sizeof(address.sun_path) && clear_path(&address) == 0)
        desk->listener = listener_create(base, (struct sockaddr *)&address,
                                         sizeof(address), on_accept, desk);
    if (desk->listener && chmod(path, 0666) == 0)
        return desk;
    error_set(err, "listening on %s: %s", path, strerror(errno));
    desk_destroy(desk);
    return NULL;
}

void desk_destroy(struct desk *desk)
{
    if (!desk)
        return;
    for (struct caller *each = desk->callers, *next; each; each = next) {
        next = each->next;
        free_caller(each);
    }
    if (desk->listener)
        unlink(desk->path);
    listener_destroy(desk->listener);
    free(desk->path);
    free(desk);
}

void desk_answer(struct desk *desk, const Pb__Answer *answer)
{
    Pb__Answer own = *answer;
    struct caller *caller;

    DL_SEARCH_SCALAR(desk->callers, caller, id, answer->id);
    if (!caller || !answer->id)
        return;
    own.id = caller->own_id;
    caller->id = 0;
    channel_send(caller->channel, &own.base, NULL);
    await_question(caller);
}

void desk_fail_queries(struct desk *desk)
{
    for (struct caller *each = desk->callers; each; each = each->next) {
        if (each->id)
            reply(each, each->own_id, uplink_trouble(desk->uplink));
        each->id = 0;
    }
}
