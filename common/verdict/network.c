/* Dead links, and what else the network's counters show. */
#include <inttypes.h>
#include <string.h>
#include <uthash.h>

#include "common/base/text.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"

enum {
    MAX_CUTS = 1024,
    MAX_LISTED = 64,
};

/* The ranks at one address. */
struct host {
    const char *node;
    const Pb__Address *address;
    size_t cuts;      /* that it is an end of */
    bool unanswering; /* it is the far end of one */
    UT_hash_handle hh;
};

/* A dead link between ranks, or to an address at which none is known. */
struct cut {
    const char *node;
    const Pb__DeadLink *link;
    struct host *near; /* either may be NULL */
    struct host *far;
};

struct cuts {
    struct cut *list;
    size_t count;
};

static struct host *index_hosts(const struct picture *picture)
{
    struct host *hosts = NULL;

    for (size_t n = 0; n < picture->node_count; n++) {
        const Pb__Network *network = picture->nodes[n].report->network;

        for (size_t i = 0; network && i < network->n_addresses; i++) {
            struct host *host = arena_alloc(picture->arena, 1, sizeof(*host));
            const char *key = network->addresses[i]->address;

            host->node = picture->nodes[n].node;
            host->address = network->addresses[i];
            HASH_ADD_KEYPTR(hh, hosts, key, strlen(key), host);
        }
    }
    return hosts;
}

/* The ends of a link within one node are its own ranks, not all at its address,
 * which loopback addresses on other nodes would also match. */
static struct host *local_end(const struct picture *picture, const char *node,
                              char *address, char *ranks)
{
    struct host *host = arena_alloc(picture->arena, 1, sizeof(*host));
    Pb__Address *own = arena_alloc(picture->arena, 1, sizeof(*own));

    own->address = address;
    own->ranks = ranks;
    host->node = node;
    host->address = own;
    return host;
}

static struct cut place_cut(const struct picture *picture, struct host *hosts,
                            const char *node, const Pb__DeadLink *link)
{
    struct cut cut = {node, link, NULL, NULL};

    if (link->peer_ranks && strcmp(link->address, link->peer_address) == 0) {
        cut.near = local_end(picture, node, link->address, link->ranks);
        cut.far = local_end(picture, node, link->address, link->peer_ranks);
    } else {
        HASH_FIND_STR(hosts, link->address, cut.near);
        HASH_FIND_STR(hosts, link->peer_address, cut.far);
    }
    return cut;
}

static struct cuts find_cuts(const struct picture *picture)
{
    struct host *hosts = NULL;
    struct cuts cuts = {0};

    for (size_t n = 0; n < picture->node_count; n++) {
        const Pb__Network *network = picture->nodes[n].report->network;

        for (size_t i = 0;
             network && i < network->n_dead_links && cuts.count < MAX_CUTS;
             i++) {
            if (!hosts)
                hosts = index_hosts(picture);
            ARENA_APPEND(picture->arena, cuts.list, cuts.count,
                         place_cut(picture, hosts, picture->nodes[n].node,
                                   network->dead_links[i]));
        }
    }
    HASH_CLEAR(hh, hosts);
    return cuts;
}

/* A link to a licence or log server is not what the ranks wait for. One whose
 * far end has no socket yet, or no agent, may be. */
static bool parts_ranks(const struct picture *picture, const struct cut *cut)
{
    return cut->near && (cut->far || cut->link->silent_ms == 0 ||
                         picture->unseen.range_count > 0);
}

/* Behind the cut is the host at which most dead links end, and among equals
 * one that does not answer. */
static size_t blame(const struct host *host)
{
    return host ? 2 * host->cuts + host->unanswering : 0;
}

static size_t most_blame(const struct picture *picture, const struct cuts *cuts)
{
    size_t most = 0;

    for (size_t i = 0; i < cuts->count; i++) {
        const struct cut *cut = &cuts->list[i];

        if (!parts_ranks(picture, cut))
            continue;
        cut->near->cuts++;
        if (cut->far) {
            cut->far->cuts++;
            cut->far->unanswering = true;
        }
        most = blame(cut->near) > most ? blame(cut->near) : most;
        most = blame(cut->far) > most ? blame(cut->far) : most;
    }
    return most;
}

static const char *end_name(const struct picture *picture,
                            const struct host *host, const char *address)
{
    return host ? arena_printf(picture->arena, "%s (%s)", host->node, address)
                : address;
}

static void set_texts(const struct picture *picture, struct finding *finding,
                      const struct cut *first, size_t count)
{
    struct side waiting = picture_side(picture, STATES_WAITING, NULL);
    const char *near = end_name(picture, first->near, first->link->address);
    const char *far = end_name(picture, first->far, first->link->peer_address);

    finding->summary = arena_printf(
        picture->arena, "packets from %s to %s go unanswered%s, and %s", near,
        far,
        count > 1 ? arena_printf(picture->arena, " (%zu dead links)", count)
                  : "",
        describe_side(picture, &waiting));
    finding->next_step = arena_printf(
        picture->arena,
        "check the links, switches and firewalls between %s and %s. The job "
        "can go on if they heal before TCP gives up.",
        near, far);
}

bool rule_network_stall(const struct picture *picture, struct finding *finding)
{
    struct cuts cuts = find_cuts(picture);
    size_t most = most_blame(picture, &cuts);
    const struct cut *first = NULL;
    struct rankset behind = {0};
    struct rankset ends = {0};
    size_t count = 0;

    if (!(picture->states & STATES_WAITING))
        return false;
    for (size_t i = 0; i < cuts.count; i++) {
        const struct cut *cut = &cuts.list[i];
        const struct host *hosts[] = {cut->near, cut->far};

        if (!parts_ranks(picture, cut))
            continue;
        first = count++ ? first : cut;
        for (size_t j = 0; j < COUNT_OF(hosts) && hosts[j]; j++) {
            rankset_add_text(&ends, hosts[j]->address->ranks);
            /* A sender is not behind a cut whose far end is unknown. */
            if (blame(hosts[j]) == most && cut->far)
                rankset_add_text(&behind, hosts[j]->address->ranks);
        }
    }
    if (!first)
        return false;
    /* A node that is cut off from the daemon too cannot say its address. */
    for (size_t n = 0; !first->far && n < picture->node_count; n++) {
        if (picture->nodes[n].lost_ms) {
            rankset_add_text(&behind, picture->nodes[n].report->ranks);
            rankset_add_text(&ends, picture->nodes[n].report->ranks);
        }
    }
    finding->culprits = picture_side_of(picture, &behind);
    finding_set(finding, "culprit_nodes", finding_nodes_json(picture, &ends));
    set_texts(picture, finding, first, count);
    rankset_clear(&behind);
    rankset_clear(&ends);
    return true;
}

static json_t *cut_json(const struct cut *cut)
{
    const Pb__DeadLink *link = cut->link;
    const char *peer_ranks = cut->far ? cut->far->address->ranks : "";

    return json_pack("{ss ss ss ss? ss ss sI sI sI}", "node", cut->node,
                     "address", link->address, "ranks", link->ranks,
                     "peer_node", cut->far ? cut->far->node : NULL,
                     "peer_address", link->peer_address, "peer_ranks",
                     link->peer_ranks ? link->peer_ranks : peer_ranks,
                     "silent_seconds", (json_int_t)(link->silent_ms / 1000),
                     "attempts", (json_int_t)link->attempts, "queued_bytes",
                     (json_int_t)(link->queued_bytes & INT64_MAX));
}

static void add_fault(const struct picture *picture, struct finding *finding,
                      const char *node, const Pb__PortFault *fault,
                      json_t *list)
{
    if (json_array_size(list) == MAX_LISTED)
        return;
    if (json_array_size(list) == 0 && text_equal(fault->counter, "state"))
        FINDING_NOTE(picture, finding,
                     "RDMA port %s of %s went down during this job.",
                     fault->port, node);
    else if (json_array_size(list) == 0)
        FINDING_NOTE(picture, finding,
                     "On RDMA port %s of %s, %s rose by %" PRIu64
                     " during this job.",
                     fault->port, node, fault->counter, fault->rise);
    json_array_append_new(
        list, json_pack("{ss ss ss sI}", "node", node, "port", fault->port,
                        "counter", fault->counter, "rise",
                        (json_int_t)(fault->rise & INT64_MAX)));
}

void finding_add_network(const struct picture *picture, struct finding *finding)
{
    struct cuts cuts = find_cuts(picture);
    json_t *links = json_array();
    json_t *faults = json_array();
    uint64_t tcp_bytes = 0;
    uint64_t rdma_bytes = 0;
    bool has_rdma = false;

    for (size_t i = 0; i < cuts.count && i < MAX_LISTED; i++)
        json_array_append_new(links, cut_json(&cuts.list[i]));
    if (cuts.count > 0 && !text_equal(finding->kind, "network_stall"))
        FINDING_NOTE(picture, finding, "Packets from %s to %s go unanswered.",
                     cuts.list[0].node, cuts.list[0].link->peer_address);
    for (size_t n = 0; n < picture->node_count; n++) {
        const Pb__Network *network = picture->nodes[n].report->network;

        if (!network)
            continue;
        tcp_bytes += network->tcp_bytes;
        rdma_bytes += network->rdma_bytes;
        has_rdma |= network->has_rdma_bytes != 0;
        for (size_t i = 0; i < network->n_port_faults; i++)
            add_fault(picture, finding, picture->nodes[n].node,
                      network->port_faults[i], faults);
    }
    finding_set(
        finding, "network",
        json_pack("{sI so so so}", "tcp_bytes",
                  (json_int_t)(tcp_bytes & INT64_MAX), "rdma_bytes",
                  has_rdma ? json_integer((json_int_t)(rdma_bytes & INT64_MAX))
                           : json_null(),
                  "dead_links", links, "port_faults", faults));
}
