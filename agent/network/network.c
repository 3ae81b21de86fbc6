#include "agent/network/network.h"

#include <stdlib.h>

#include "agent/network/links.h"
#include "agent/network/rdma.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"

enum {
    /* Less than this between two reports is a keep-alive. */
    TCP_BULK_BYTES = 1024,
    /* RDMA counters include the file system's and other jobs' traffic. */
    RDMA_BULK_BYTES = 1 << 20,
    RDMA_TIMEOUT_MS = 500,
    RDMA_SHUN_MS = 600000,
};

/* Forgotten whenever the world makes progress. */
struct traffic {
    uint64_t progress;
    struct links *links; /* NULL while the world advances */
    uint64_t tcp_bytes;
    uint64_t rdma_bytes;
    int64_t moved_ms; /* 0 if none did */
};

struct network {
    struct traffic now;
    struct rdma first; /* when watching began */
    struct rdma latest;
    int64_t rdma_shunned_until_ms;
};

static bool read_rdma(struct network *network, struct rdma *rdma)
{
    if (clock_now_ms() < network->rdma_shunned_until_ms)
        return false;
    if (rdma_read(RDMA_ROOT, rdma, RDMA_TIMEOUT_MS) == 0)
        return true;
    network->rdma_shunned_until_ms = clock_now_ms() + RDMA_SHUN_MS;
    return false;
}

static void *create(const struct scene *scene)
{
    struct network *network = xcalloc(1, sizeof(*network));

    (void)scene;
    read_rdma(network, &network->first);
    return network;
}

static void destroy(void *state)
{
    struct network *network = state;

    links_destroy(network->now.links);
    free(network);
}

static uint64_t read_tcp(struct links *links, const struct roster *roster,
                         struct arena *arena)
{
    struct link_holder *holders = NULL;
    size_t count = 0;

    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];

        if (!rank_is_gone(rank))
            ARENA_APPEND(
                arena, holders, count,
                ((struct link_holder){rank->number, rank->process.dir}));
    }
    return links_read(links, holders, count);
}

static void measure(struct network *network, const struct scene *scene,
                    struct arena *arena)
{
    struct traffic *now = &network->now;
    struct rdma *rdma = arena_alloc(arena, 1, sizeof(*rdma));
    uint64_t rdma_bytes = 0;
    uint64_t tcp_bytes;

    if (!now->links) {
        now->links = links_create();
        network->latest.port_count = 0;
    }
    tcp_bytes = read_tcp(now->links, scene->roster, arena);
    if (read_rdma(network, rdma)) {
        rdma_bytes = rdma_moved_bytes(&network->latest, rdma);
        network->latest = *rdma;
    }
    now->tcp_bytes += tcp_bytes;
    now->rdma_bytes += rdma_bytes;
    if (tcp_bytes >= TCP_BULK_BYTES || rdma_bytes >= RDMA_BULK_BYTES)
        now->moved_ms = clock_now_ms();
}

static void report_network(void *state, const struct scene *scene,
                           Pb__Report *report, struct arena *arena)
{
    struct network *network = state;
    struct traffic *now = &network->now;

    if (!scene->watches_all || report->progress != now->progress) {
        links_destroy(now->links);
        *now = (struct traffic){.progress = report->progress};
    }
    if (!scene->watches_all)
        return;
    measure(network, scene, arena);
    report->has_network_ms = now->moved_ms != 0;
    report->network_ms = clock_now_ms() - now->moved_ms;
    if (!report->has_round)
        return;
    report->network = codec_new(arena, &pb__network__descriptor);
    report->network->tcp_bytes = now->tcp_bytes;
    report->network->has_rdma_bytes = network->latest.port_count > 0;
    report->network->rdma_bytes = now->rdma_bytes;
    links_describe(now->links, report->network, arena);
    rdma_add_faults(&network->first, &network->latest, report->network, arena);
}

const struct sense network_sense = {create, destroy, report_network};
