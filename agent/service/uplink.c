#include "agent/service/uplink.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/service/dialer.h"
#include "agent/service/spool.h"
#include "common/base/clock.h"
#include "common/wire/address.h"
#include "common/wire/backoff.h"
#include "common/wire/tls.h"

enum {
    /* Reports that wait behind more than this would be stale on arrival. */
    MAX_BACKLOG_BYTES = 1 << 20,
    /* For an Ack. It doubles, lest a daemon in trouble get more of it. */
    FIRST_PATIENCE_S = 60,
    MAX_DOUBLINGS = 6,
};

struct uplink {
    struct uplink_owner owner;
    char *node;
    struct channel *channel; /* NULL while there is no connection */
    bool up;
    int64_t up_ms;
    struct error trouble;

    /* The rest is for TLS. */
    struct spool *spool;
    uint64_t sent_number;    /* of the last event sent on this connection */
    struct keyfile key;      /* with the address that is in force */
    uint64_t awaited_number; /* it and all before are due an Ack at overdue */
    unsigned doublings;
    struct event *overdue;
    struct event *unsaved;
    struct log_gate backlogs;
    struct tls *tls;
    struct event *retry;
    struct backoff backoff;
};

static void await_acks(struct uplink *uplink)
{
    if (evtimer_pending(uplink->overdue, NULL))
        return;
    uplink->awaited_number = uplink->sent_number;
    event_add(
        uplink->overdue,
        &(struct timeval){.tv_sec = FIRST_PATIENCE_S << uplink->doublings});
}

static void send_spooled(struct uplink *uplink)
{
    while (uplink->up &&
           channel_unsent_bytes(uplink->channel) < MAX_BACKLOG_BYTES) {
        struct arena *arena = arena_create();
        const Pb__Spooled *event =
            spool_next(uplink->spool, uplink->sent_number, arena);
        struct error err;

        if (event) {
            uplink->sent_number = event->number;
            await_acks(uplink);
            if (channel_send(uplink->channel, &event->base, &err) < 0) {
                log_warning("dropping an event: %s", err.text);
                spool_remove(uplink->spool, event->number);
            }
        }
        arena_destroy(arena);
        if (!event)
            return;
    }
}

static void retry_later(struct uplink *uplink, const char *reason)
{
    struct timeval wait = backoff_next(&uplink->backoff);
    struct error trouble;

    error_set(&trouble, "no connection to jobpulsed at %s: %s",
              uplink->key.daemon, reason);
    if (strcmp(trouble.text, uplink->trouble.text) != 0)
        log_warning("%s; trying on", trouble.text);
    uplink->trouble = trouble;
    event_add(uplink->retry, &wait);
}

/* The daemon withholds the Ack for what it could not store, or refused. */
static void on_overdue(evutil_socket_t fd, short events, void *owner)
{
    struct uplink *uplink = owner;
    struct arena *arena = arena_create();
    const Pb__Spooled *oldest = spool_next(uplink->spool, 0, arena);

    (void)fd;
    (void)events;
    if (oldest && oldest->number <= uplink->awaited_number) {
        log_warning("jobpulsed at %s has not acknowledged an event in %d s: it "
                    "is stuck, or cannot store it; sending it again",
                    uplink->key.daemon, FIRST_PATIENCE_S << uplink->doublings);
        uplink->doublings += uplink->doublings < MAX_DOUBLINGS;
        uplink->sent_number = 0;
        send_spooled(uplink);
    } else {
        uplink->doublings = 0;
    }
    if (oldest)
        await_acks(uplink);
    arena_destroy(arena);
}

static void save_later(struct uplink *uplink)
{
    event_add(uplink->unsaved, &(struct timeval){.tv_sec = 1});
}

static void save_rest(evutil_socket_t fd, short events, void *owner)
{
    struct uplink *uplink = owner;

    (void)fd;
    (void)events;
    if (!spool_save_rest(uplink->spool))
        save_later(uplink);
}

static void on_close(void *owner, const char *reason)
{
    struct uplink *uplink = owner;

    if (uplink->up)
        backoff_note_connection(&uplink->backoff,
                                clock_now_ms() - uplink->up_ms);
    if (uplink->tls)
        retry_later(uplink, reason ? reason : "it hung up");
    else if (reason)
        log_warning("lost the daemon: %s", reason);
    if (uplink->overdue)
        event_del(uplink->overdue);
    channel_destroy(uplink->channel);
    uplink->channel = NULL;
    uplink->up = false;
    uplink->owner.on_state(uplink->owner.owner, false);
}

static void on_open(void *owner)
{
    struct uplink *uplink = owner;

    log_write(uplink->trouble.text[0] ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
              "connected to jobpulsed at %s", uplink->key.daemon);
    uplink->trouble.text[0] = '\0';
    uplink->up = true;
    uplink->up_ms = clock_now_ms();
    uplink->sent_number = 0;
    send_spooled(uplink);
    uplink->owner.on_state(uplink->owner.owner, true);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Ack *ack = MESSAGE_AS(message, Ack, ack);
    struct uplink *uplink = owner;

    if (!ack) {
        uplink->owner.on_message(uplink->owner.owner, message);
    } else if (uplink->spool) {
        spool_remove(uplink->spool, ack->number);
        send_spooled(uplink);
    }
}

static struct channel_options options_of(struct uplink *uplink)
{
    return (struct channel_options){.role = PB__ROLE__AGENT,
                                    .peer_role = PB__ROLE__DAEMON,
                                    .node = uplink->node,
                                    .on_message = on_message,
                                    .on_close = on_close,
                                    .owner = uplink};
}

static void on_dialed(void *owner, int fd, const char *failure)
{
    struct uplink *uplink = owner;
    struct channel_options options = options_of(uplink);

    if (fd < 0) {
        retry_later(uplink, failure);
        return;
    }
    options.on_open = on_open;
    options.explain = tls_explain;
    uplink->channel = channel_create(
        tls_open(uplink->tls, uplink->owner.base, fd, false), &options);
}

static void dial(evutil_socket_t fd, short events, void *owner)
{
    struct uplink *uplink = owner;

    (void)fd;
    (void)events;
    dialer_dial(uplink->owner.mailbox, uplink->key.daemon, on_dialed, uplink);
}

static struct uplink *create(const struct config *config,
                             const struct uplink_owner *owner)
{
    struct uplink *uplink = xcalloc(1, sizeof(*uplink));

    uplink->owner = *owner;
    uplink->node = xstrdup(config->node);
    return uplink;
}

struct uplink *uplink_create_on(int fd, const struct config *config,
                                const struct uplink_owner *owner)
{
    struct uplink *uplink = create(config, owner);
    struct channel_options options = options_of(uplink);

    uplink->channel = channel_create_on(owner->base, fd, &options);
    uplink->up = true;
    return uplink;
}

int uplink_configure(struct uplink *uplink, const struct config *config,
                     struct error *err)
{
    struct address address;
    struct keyfile key;
    struct tls *tls;

    if (keyfile_read(config->key_file, &key, err) < 0)
        return -1;
    if (config->daemon.address)
        strncpy(key.daemon, config->daemon.address, sizeof(key.daemon) - 1);
    if (address_parse(key.daemon, &address, err) < 0)
        return error_set(err,
                         "the daemon's address, from daemon.address or %s: %s",
                         config->key_file, err->text);
    if (uplink->tls && memcmp(&key, &uplink->key, sizeof(key)) == 0)
        return 0;
    tls = tls_create(&key, err);
    if (!tls)
        return -1;
    tls_destroy(uplink->tls);
    uplink->tls = tls;
    uplink->key = key;
    uplink->backoff = (struct backoff){0};
    if (uplink->channel)
        on_close(uplink, "the key or the address has changed");
    return 0;
}

struct uplink *uplink_create(const struct config *config,
                             const struct uplink_owner *owner,
                             struct error *err)
{
    struct uplink *uplink = create(config, owner);

    if (uplink_configure(uplink, config, err) < 0 ||
        !(uplink->spool = spool_open(config->agent.spool, err))) {
        tls_destroy(uplink->tls);
        free(uplink->node);
        free(uplink);
        return NULL;
    }
    uplink->retry = xcheck(evtimer_new(owner->base, dial, uplink));
    uplink->overdue = xcheck(evtimer_new(owner->base, on_overdue, uplink));
    uplink->unsaved = xcheck(evtimer_new(owner->base, save_rest, uplink));
    dial(-1, 0, uplink);
    return uplink;
}

int uplink_send(struct uplink *uplink, const ProtobufCMessage *message)
{
    struct error err;

    if (uplink->spool)
        send_spooled(uplink);
    if (!uplink->up)
        return -1;
    if (uplink->tls &&
        channel_unsent_bytes(uplink->channel) >= MAX_BACKLOG_BYTES) {
        log_seldom(&uplink->backlogs, LOG_LEVEL_WARNING,
                   "jobpulsed at %s does not keep up: dropping reports",
                   uplink->key.daemon);
        return -1;
    }
    if (channel_send(uplink->channel, message, &err) == 0)
        return 0;
    log_info("%s", err.text);
    return -1;
}

void uplink_send_surely(struct uplink *uplink, const ProtobufCMessage *message)
{
    Pb__Spooled event = PB__SPOOLED__INIT;

    if (!uplink->spool) {
        uplink_send(uplink, message);
        return;
    }
    event.report = (Pb__Report *)MESSAGE_AS(message, Report, report);
    event.start = (Pb__JobStart *)MESSAGE_AS(message, JobStart, job_start);
    event.end = (Pb__JobEnd *)MESSAGE_AS(message, JobEnd, job_end);
    if (!spool_add(uplink->spool, &event))
        save_later(uplink);
    send_spooled(uplink);
}

bool uplink_is_flushed(const struct uplink *uplink)
{
    return !uplink->up || channel_unsent_bytes(uplink->channel) == 0;
}

const char *uplink_trouble(const struct uplink *uplink)
{
    if (uplink->up)
        return "jobpulsed does not keep up";
    return uplink->trouble.text[0]
               ? uplink->trouble.text
               : "the agent is still connecting to jobpulsed";
}

const struct keyfile *uplink_key(const struct uplink *uplink)
{
    return &uplink->key;
}
