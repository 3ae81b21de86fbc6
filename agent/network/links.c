#include "agent/network/links.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

#include "agent/network/tcp.h"
#include "common/base/text.h"
#include "common/procfs.h"
#include "common/rankset.h"
#include "common/wire/codec.h"

enum {
    MAX_DESCRIPTORS = 16384, /* of one rank */
    MAX_NAMESPACES = 256,
    MAX_ADDRESSES = 256,
    MAX_DEAD_LINKS = 256,
};

struct link {
    uint64_t inode;
    uint32_t rank;
    struct tcp_socket socket; /* no inode unless it is TCP and connected */
    struct endpoint ends[2];  /* the key of by_ends, without padding */
    UT_hash_handle hh;
    UT_hash_handle by_ends;
};

struct links {
    struct arena *arena; /* NULL before the first read */
    struct link *by_inode;
    struct link *by_ends;
};

struct links *links_create(void)
{
    return xcalloc(1, sizeof(struct links));
}

static void clear(struct links *links)
{
    HASH_CLEAR(hh, links->by_inode);
    HASH_CLEAR(by_ends, links->by_ends);
    arena_destroy(links->arena);
}

void links_destroy(struct links *links)
{
    if (links)
        clear(links);
    free(links);
}

static struct link *find(const struct links *links, uint64_t inode)
{
    struct link *link;

    HASH_FIND(hh, links->by_inode, &inode, sizeof(inode), link);
    return link;
}

static void add_sockets(struct links *links, const struct link_holder *holder)
{
    int *fds = xcalloc(MAX_DESCRIPTORS, sizeof(int));
    size_t count = procfs_list(holder->dir, "fd", fds, MAX_DESCRIPTORS);

    for (size_t i = 0; i < MIN(count, MAX_DESCRIPTORS); i++) {
        char target[40];
        struct link *link;
        uint64_t inode;

        if (procfs_descriptor(holder->dir, fds[i], target, sizeof(target)) <
                0 ||
            !text_starts_with(target, "socket:["))
            continue;
        inode = strtoull(target + strlen("socket:["), NULL, 10);
        if (find(links, inode))
            continue;
        link = arena_alloc(links->arena, 1, sizeof(*link));
        link->inode = inode;
        link->rank = holder->rank;
        HASH_ADD(hh, links->by_inode, inode, sizeof(inode), link);
    }
    free(fds);
}

static void set_ends(struct endpoint ends[2], const struct endpoint *from,
                     const struct endpoint *to)
{
    memset(ends, 0, 2 * sizeof(*ends));
    ends[0].address = from->address;
    ends[0].port = from->port;
    ends[1].address = to->address;
    ends[1].port = to->port;
}

static void take_socket(void *owner, const struct tcp_socket *socket)
{
    struct links *links = owner;
    struct link *link = socket->inode ? find(links, socket->inode) : NULL;

    if (!link || link->socket.inode)
        return;
    link->socket = *socket;
    set_ends(link->ends, &socket->local, &socket->peer);
    HASH_ADD(by_ends, links->by_ends, ends, sizeof(link->ends), link);
}

static void read_namespaces(struct links *links,
                            const struct link_holder *holders, size_t count)
{
    ino_t done[MAX_NAMESPACES];
    size_t done_count = 0;

    for (size_t i = 0; i < count && done_count < MAX_NAMESPACES; i++) {
        struct stat namespace;
        size_t at = 0;
        int fd;

        if (fstatat(holders[i].dir, "ns/net", &namespace, 0) < 0)
            continue;
        while (at < done_count && done[at] != namespace.st_ino)
            at++;
        if (at < done_count)
            continue;
        done[done_count++] = namespace.st_ino;
        fd = tcp_open(holders[i].dir);
        if (fd >= 0) {
            tcp_list(fd, take_socket, links);
            close(fd);
        }
    }
}

static const struct link *other_end(const struct links *links,
                                    const struct link *link)
{
    struct endpoint ends[2];
    struct link *other;

    set_ends(ends, &link->socket.peer, &link->socket.local);
    HASH_FIND(by_ends, links->by_ends, ends, sizeof(ends), other);
    return other;
}

static bool stays_on_host(const struct tcp_socket *socket)
{
    const struct in6_addr *peer = &socket->peer.address;

    return IN6_ARE_ADDR_EQUAL(peer, &socket->local.address) ||
           (IN6_IS_ADDR_V4MAPPED(peer) && peer->s6_addr[12] == IN_LOOPBACKNET);
}

/* Whether it may lead to another rank. */
static bool is_the_jobs(const struct links *links, const struct link *link)
{
    return !stays_on_host(&link->socket) || other_end(links, link) ||
           link->socket.connecting;
}

uint64_t links_read(struct links *links, const struct link_holder *holders,
                    size_t count)
{
    struct links before = *links;
    uint64_t moved = 0;

    *links = (struct links){.arena = arena_create()};
    for (size_t i = 0; i < count; i++)
        add_sockets(links, &holders[i]);
    if (links->by_inode)
        read_namespaces(links, holders, count);
    for (const struct link *link = links->by_ends; link && before.arena;
         link = link->by_ends.next) {
        const struct link *old = find(&before, link->inode);
        uint64_t had = old ? old->socket.moved_bytes : 0;

        if (is_the_jobs(links, link) && link->socket.moved_bytes > had)
            moved += link->socket.moved_bytes - had;
    }
    clear(&before);
    return moved;
}

bool links_any(const struct links *links)
{
    for (const struct link *link = links->by_ends; link;
         link = link->by_ends.next) {
        if (is_the_jobs(links, link))
            return true;
    }
    return false;
}

static char *address_text(const struct endpoint *endpoint, struct arena *arena)
{
    char text[INET6_ADDRSTRLEN];

    return arena_strdup(arena, tcp_address_text(&endpoint->address, text));
}

/* ranks may be NULL. */
static char *with_rank(char *ranks, uint32_t rank, struct arena *arena)
{
    struct rankset set = {0};

    rankset_add_text(&set, ranks ? ranks : "");
    if (!rankset_has(&set, rank)) {
        rankset_add(&set, rank);
        ranks = rankset_text(&set, arena);
    }
    rankset_clear(&set);
    return ranks;
}

static void add_address(Pb__Network *network, const struct link *link,
                        struct arena *arena)
{
    char text[INET6_ADDRSTRLEN];
    Pb__Address *address = NULL;

    tcp_address_text(&link->socket.local.address, text);
    for (size_t i = 0; i < network->n_addresses && !address; i++) {
        if (strcmp(network->addresses[i]->address, text) == 0)
            address = network->addresses[i];
    }
    if (!address && network->n_addresses == MAX_ADDRESSES)
        return;
    if (!address) {
        address = codec_new(arena, &pb__address__descriptor);
        address->address = arena_strdup(arena, text);
        ARENA_APPEND(arena, network->addresses, network->n_addresses, address);
    }
    address->ranks = with_rank(address->ranks, link->rank, arena);
}

static void add_dead_link(Pb__Network *network, const struct link *link,
                          const struct link *other, struct arena *arena)
{
    const struct tcp_socket *socket = &link->socket;
    char *address = address_text(&socket->local, arena);
    char *peer = address_text(&socket->peer, arena);
    Pb__DeadLink *dead = NULL;

    for (size_t i = 0; i < network->n_dead_links && !dead; i++) {
        if (strcmp(network->dead_links[i]->address, address) == 0 &&
            strcmp(network->dead_links[i]->peer_address, peer) == 0)
            dead = network->dead_links[i];
    }
    if (!dead && network->n_dead_links == MAX_DEAD_LINKS)
        return;
    if (!dead) {
        dead = codec_new(arena, &pb__dead_link__descriptor);
        dead->address = address;
        dead->peer_address = peer;
        ARENA_APPEND(arena, network->dead_links, network->n_dead_links, dead);
    }
    dead->ranks = with_rank(dead->ranks, link->rank, arena);
    if (other)
        dead->peer_ranks = with_rank(dead->peer_ranks, other->rank, arena);
    /* One that never connected has no time of a last answer. */
    if (!socket->connecting)
        dead->silent_ms = MAX(dead->silent_ms, socket->since_acknowledged_ms);
    dead->attempts =
        MAX(dead->attempts, MAX(socket->retransmissions, socket->probes));
    dead->queued_bytes += socket->queued_bytes;
}

void links_describe(const struct links *links, Pb__Network *network,
                    struct arena *arena)
{
    for (const struct link *link = links->by_ends; link;
         link = link->by_ends.next) {
        if (!is_the_jobs(links, link))
            continue;
        add_address(network, link, arena);
        if (tcp_is_unanswered(&link->socket))
            add_dead_link(network, link, other_end(links, link), arena);
    }
}
