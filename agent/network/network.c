#include "agent/network/network.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "agent/network/links.h"
#include "agent/network/rdma.h"
#include "agent/watch/meter.h"
#include "common/base/clock.h"
#include "common/wire/codec.h"

enum {
    /* Less than this between two reports is a keep-alive. */
    TCP_BULK_BYTES = 1024,
    /* RDMA counters include the file system's and other jobs' traffic. */
    RDMA_BULK_BYTES = 1 << 20,
    RDMA_TIMEOUT_MS = 500,
    RDMA_SHUN_MS = 600000,
    /* While the world advances, a reading is followed by a rest this many times
     * as long as the CPU time that it took. */
    REST_FACTOR = 8000,
    MAX_REST_MS = 300000,
    /* Those counters cost the device's time, and another thread's. */
    RDMA_REST_MS = 10000,
};

/* What has moved over a series of readings. */
struct traffic {
    struct links *links; /* NULL before the first */
    struct rdma latest;
    uint64_t tcp_bytes;
    uint64_t rdma_bytes;
    int64_t moved_ms; /* 0 if none did */
    struct meter meter;
};

struct network {
    uint64_t progress;
    struct traffic now;    /* since the world went still */
    struct traffic casual; /* read now and then, while it advances */
    int64_t casual_due_ms;
    struct rdma first; /* when watching began */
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
    links_destroy(network->casual.links);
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

static void forget(struct traffic *traffic)
{
    if (!traffic->links)
        return;
    links_destroy(traffic->links);
    *traffic = (struct traffic){0};
}

/* Returns the flow since the reading before, or NULL if there was none or the
 * ranks use no network that can be read. */
static Pb__Flow *measure(struct network *network, struct traffic *now,
                         const struct scene *scene, struct arena *arena)
{
    struct rdma *rdma = arena_alloc(arena, 1, sizeof(*rdma));
    uint64_t rdma_bytes = 0;
    uint64_t tcp_bytes;
    Pb__Flow *flow;

    if (!now->links)
        now->links = links_create();
    tcp_bytes = read_tcp(now->links, scene->roster, arena);
    if (read_rdma(network, rdma)) {
        rdma_bytes = rdma_moved_bytes(&now->latest, rdma);
        now->latest = *rdma;
    }
    now->tcp_bytes += tcp_bytes;
    now->rdma_bytes += rdma_bytes;
    if (tcp_bytes >= TCP_BULK_BYTES || rdma_bytes >= RDMA_BULK_BYTES)
        now->moved_ms = clock_now_ms();
    flow = meter_read(&now->meter, now->tcp_bytes + now->rdma_bytes,
                      clock_now_ms(), arena);
    return links_any(now->links) || now->latest.port_count > 0 ? flow : NULL;
}

static Pb__Flow *measure_if_due(struct network *network,
                                const struct scene *scene, struct arena *arena)
{
    int64_t began_us, rest_ms;
    Pb__Flow *flow;

    if (scene->last || clock_now_ms() < network->casual_due_ms)
        return NULL;
    began_us = clock_us(CLOCK_THREAD_CPUTIME_ID);
    flow = measure(network, &network->casual, scene, arena);
    rest_ms =
        MIN((clock_us(CLOCK_THREAD_CPUTIME_ID) - began_us) * REST_FACTOR / 1000,
            MAX_REST_MS);
    if (network->first.port_count > 0)
        rest_ms = MAX(rest_ms, RDMA_REST_MS);
    network->casual_due_ms = clock_now_ms() + rest_ms;
    return flow;
}

static void report_network(void *state, const struct scene *scene,
                           Pb__Report *report, struct arena *arena)
{
    struct network *network = state;
    struct traffic *now = &network->now;
    bool still = scene->watches_all && !scene->rests;

    if (!still || report->progress != network->progress)
        forget(now);
    network->progress = report->progress;
    if (!still) {
        report->network_flow = measure_if_due(network, scene, arena);
        return;
    }
    report->network_flow = measure(network, now, scene, arena);
    /* Or these bytes would be told again. */
    if (report->network_flow)
        forget(&network->casual);
    report->has_network_ms = now->moved_ms != 0;
    report->network_ms = clock_now_ms() - now->moved_ms;
    if (!report->has_round)
        return;
    report->network = codec_new(arena, &pb__network__descriptor);
    report->network->tcp_bytes = now->tcp_bytes;
    report->network->has_rdma_bytes = now->latest.port_count > 0;
    report->network->rdma_bytes = now->rdma_bytes;
    links_describe(now->links, report->network, arena);
    rdma_add_faults(&network->first, &now->latest, report->network, arena);
}

const struct sense network_sense = {create, destroy, report_network};
