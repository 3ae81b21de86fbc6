#include "daemon/service/peers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

#include "common/base/clock.h"
#include "common/wire/address.h"
#include "common/wire/listener.h"
#include "common/wire/tls.h"

enum {
    /* For the database, HTTP, web hooks and actions. */
    SPARE_DESCRIPTORS = 400,
    MAX_LISTENERS = 4,
    /* Past this, the oldest connection that has not shown the key must go. */
    MAX_STRANGERS = 2048,
    MAX_DEPARTED = 100000,
};

struct peer {
    struct peers *peers;
    struct channel *channel;
    char address[INET6_ADDRSTRLEN];
    const char *node; /* the channel's; NULL for a stranger */
    int64_t connected_ms;
    struct log_gate floods;
    struct log_gate failed_sends;
    UT_hash_handle hh;
    struct peer *prev;
    struct peer *next;
};

struct peers {
    struct event_base *base;
    struct peers_owner owner;
    struct keyfile key;
    struct tls *tls;
    struct listener *listeners[MAX_LISTENERS];
    size_t listener_count;
    bool is_cramped;        /* for descriptors, and has said so */
    struct peer *nodes;     /* a hash table */
    struct peer *strangers; /* a list, oldest first */
    size_t stranger_count;
    struct log_gate refusals;
    struct log_gate evictions;
    json_t *departed; /* when each node that is not connected left */
};

static void unlist_stranger(struct peer *peer)
{
    DL_DELETE(peer->peers->strangers, peer);
    peer->peers->stranger_count--;
}

static void drop(struct peer *peer)
{
    if (peer->node)
        HASH_DEL(peer->peers->nodes, peer);
    else
        unlist_stranger(peer);
    channel_destroy(peer->channel);
    free(peer);
}

static struct peer *find(const struct peers *peers, const char *node)
{
    struct peer *peer;

    HASH_FIND_STR(peers->nodes, node, peer);
    return peer;
}

size_t peers_count(const struct peers *peers)
{
    return HASH_COUNT(peers->nodes);
}

static void on_close(void *owner, const char *reason)
{
    struct peer *peer = owner;
    int64_t now_ms = clock_now_ms();

    if (peer->node) {
        log_write(reason ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO, "%s left: %s",
                  peer->node, reason ? reason : "it hung up");
        if (json_object_size(peer->peers->departed) < MAX_DEPARTED)
            json_object_set_new(peer->peers->departed, peer->node,
                                json_integer(now_ms));
    } else if (reason) {
        log_seldom(&peer->peers->refusals, LOG_LEVEL_WARNING, "refused %s: %s",
                   peer->address, reason);
    }
    drop(peer);
}

/* Once, and before the descriptors run out. */
static void check_descriptors(struct peers *peers)
{
    long limit = sysconf(_SC_OPEN_MAX);

    if (peers->is_cramped ||
        (long)peers_count(peers) + SPARE_DESCRIPTORS <= limit)
        return;
    peers->is_cramped = true;
    log_warning("the limit of %ld open files is too low: each agent takes one "
                "(%zu so far), and other work up to %d; "
                "raise LimitNOFILE or 'ulimit -Hn'",
                limit, peers_count(peers), SPARE_DESCRIPTORS);
}

/* The node's earlier connection may be dead without our knowing. */
static void on_open(void *owner)
{
    struct peer *peer = owner;
    const char *node = channel_peer_node(peer->channel);
    struct peer *earlier = find(peer->peers, node);

    if (!*node) {
        on_close(peer, "it has no node name");
        return;
    }
    if (earlier && strcmp(earlier->address, peer->address) != 0)
        log_warning("%s and %s both call themselves %s", earlier->address,
                    peer->address, node);
    if (earlier)
        drop(earlier);
    json_object_del(peer->peers->departed, node);
    unlist_stranger(peer);
    peer->node = node;
    peer->connected_ms = clock_now_ms();
    HASH_ADD_KEYPTR(hh, peer->peers->nodes, node, strlen(node), peer);
    log_info("%s connected from %s", node, peer->address);
    check_descriptors(peer->peers);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const struct peer *peer = owner;
    const struct peers_owner *to = &peer->peers->owner;

    to->on_message(to->owner, peer->node, message);
}

static void on_flood(void *owner)
{
    struct peer *peer = owner;

    log_seldom(&peer->floods, LOG_LEVEL_WARNING,
               "%s sends more than %d messages a second, and is read no faster",
               peer->node ? peer->node : peer->address, CHANNEL_MAX_RATE);
}

static void on_accept(void *owner, int fd)
{
    struct peers *peers = owner;
    struct peer *peer = xcalloc(1, sizeof(*peer));
    struct channel_options options = {.role = PB__ROLE__DAEMON,
                                      .peer_role = PB__ROLE__AGENT,
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .owner = peer,
                                      .on_open = on_open,
                                      .explain = tls_explain,
                                      .on_flood = on_flood};
    struct sockaddr_storage address;
    socklen_t size = sizeof(address);

    if (peers->stranger_count >= MAX_STRANGERS) {
        log_seldom(&peers->evictions, LOG_LEVEL_WARNING,
                   "dropping %s, the oldest of %d connections that have not "
                   "shown the key",
                   peers->strangers->address, MAX_STRANGERS);
        drop(peers->strangers);
    }
    if (getpeername(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, peer->address,
                    sizeof(peer->address), NULL, 0, NI_NUMERICHOST);
    address_tune_socket(fd);
    peer->peers = peers;
    peer->channel =
        channel_create(tls_open(peers->tls, peers->base, fd, true), &options);
    DL_APPEND(peers->strangers, peer);
    peers->stranger_count++;
}

static int listen_on(struct peers *peers, const char *text, struct error *err)
{
    struct addrinfo *list = address_resolve(text, err);
    int error = list ? 0 : -1;

    for (const struct addrinfo *each = list;
         each && !error && peers->listener_count < MAX_LISTENERS;
         each = each->ai_next) {
        struct listener *listener = listener_create(
            peers->base, each->ai_addr, each->ai_addrlen, on_accept, peers);

        if (listener)
            peers->listeners[peers->listener_count++] = listener;
        else if (each->ai_family != AF_INET6 || errno == EADDRINUSE)
            error = errno; /* a host need not have IPv6 */
    }
    if (!list)
        return -1;
    freeaddrinfo(list);
    if (error || peers->listener_count == 0)
        return error_set(err, "listening on %s: %s", text,
                         strerror(error ? error : EADDRNOTAVAIL));
    return 0;
}

static void drop_all(struct peers *peers)
{
    struct peer *peer = peers->nodes;

    HASH_CLEAR(hh, peers->nodes);
    while (peer) {
        struct peer *next = peer->hh.next;

        channel_destroy(peer->channel);
        free(peer);
        peer = next;
    }
    for (peer = peers->strangers; peer;) {
        struct peer *next = peer->next;

        channel_destroy(peer->channel);
        free(peer);
        peer = next;
    }
    peers->strangers = NULL;
    peers->stranger_count = 0;
}

int peers_load_key(struct peers *peers, const struct config *config,
                   struct error *err)
{
    struct keyfile key;
    struct tls *tls;

    if (keyfile_read(config->key_file, &key, err) < 0)
        return -1;
    if (peers->tls && memcmp(key.key, peers->key.key, sizeof(key.key)) == 0)
        return 0;
    tls = tls_create(&key, err);
    if (!tls)
        return -1;
    drop_all(peers);
    tls_destroy(peers->tls);
    peers->tls = tls;
    peers->key = key;
    return 0;
}

struct peers *peers_create(struct event_base *base, const struct config *config,
                           const struct peers_owner *owner, struct error *err)
{
    struct peers *peers = xcalloc(1, sizeof(*peers));

    peers->base = base;
    peers->owner = *owner;
    peers->departed = xcheck(json_object());
    if (peers_load_key(peers, config, err) == 0 &&
        listen_on(peers, config->daemon.listen, err) == 0)
        return peers;
    peers_destroy(peers);
    return NULL;
}

void peers_destroy(struct peers *peers)
{
    if (!peers)
        return;
    for (size_t i = 0; i < peers->listener_count; i++)
        listener_destroy(peers->listeners[i]);
    drop_all(peers);
    tls_destroy(peers->tls);
    json_decref(peers->departed);
    free(peers);
}

int peers_send(struct peers *peers, const char *node,
               const ProtobufCMessage *message)
{
    struct peer *peer = find(peers, node);
    struct error err;

    if (!peer)
        return -1;
    if (channel_send(peer->channel, message, &err) == 0)
        return 0;
    log_seldom(&peer->failed_sends, LOG_LEVEL_WARNING, "%s: %s", node,
               err.text);
    return -1;
}

int64_t peers_connected_ms(const struct peers *peers, const char *node)
{
    const struct peer *peer = find(peers, node);

    return peer ? peer->connected_ms : -1;
}

json_t *peers_departed(const struct peers *peers)
{
    return peers->departed;
}
