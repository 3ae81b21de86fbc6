/* rdma.h - the counters of a node's InfiniBand and RoCE ports, from sysfs. */
#ifndef AGENT_RDMA_H
#define AGENT_RDMA_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

#define RDMA_ROOT "/sys/class/infiniband"
#define RDMA_MAX_PORTS 32
#define RDMA_ERROR_COUNTERS 12
#define RDMA_UNKNOWN UINT64_MAX

struct rdma_port {
    char name[80]; /* such as "mlx5_0/1" */
    bool active;
    uint64_t words[2]; /* sent and received, in units of 4 bytes */
    uint64_t errors[RDMA_ERROR_COUNTERS];
};

/* A counter that is missing or reads "N/A" is RDMA_UNKNOWN. */
struct rdma {
    struct rdma_port ports[RDMA_MAX_PORTS];
    size_t port_count;
};

/* A read asks the device's firmware and may block, so this keeps to a deadline.
 * Returns 0, or -1 if time ran out. */
int rdma_read(const char *root, struct rdma *rdma, int timeout_ms);

/* The bytes that all ports moved between two readings. */
uint64_t rdma_moved_bytes(const struct rdma *before, const struct rdma *after);

/* Adds to network what went wrong between two readings. */
void rdma_add_faults(const struct rdma *before, const struct rdma *after,
                     Pb__Network *network, struct arena *arena);

#endif
