#include "agent/network/rdma.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/proc/errand.h"
#include "common/base/text.h"
#include "common/procfs.h"
#include "common/wire/codec.h"

#define WORD_BYTES 4
#define STATE_ACTIVE "4:"

static const char *const data_counters[] = {
    "counters/port_xmit_data",
    "counters/port_rcv_data",
};

/* hw_counters belong to the driver; those here are mlx5's. */
static const char *const error_counters[RDMA_ERROR_COUNTERS] = {
    "counters/link_downed",
    "counters/link_error_recovery",
    "counters/symbol_error",
    "counters/port_rcv_errors",
    "counters/port_rcv_remote_physical_errors",
    "counters/port_xmit_discards",
    "counters/local_link_integrity_errors",
    "counters/excessive_buffer_overrun_errors",
    "hw_counters/local_ack_timeout_err",
    "hw_counters/packet_seq_err",
    "hw_counters/req_cqe_error",
    "hw_counters/resp_cqe_error",
};

struct reading {
    char *pattern;
    struct rdma rdma;
};

static uint64_t read_counter(int dir, const char *name)
{
    uint64_t value;
    char text[32];

    if (procfs_read(dir, 0, name, text, sizeof(text)) < 0)
        return RDMA_UNKNOWN;
    text[strcspn(text, "\n")] = '\0';
    return text_to_number(text, UINT64_MAX, &value) ? value : RDMA_UNKNOWN;
}

/* path is ROOT/DEVICE/ports/NUMBER, and is cut up. */
static void read_port(char *path, struct rdma_port *port)
{
    int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const char *number = text_basename(path);
    char state[32];

    path[number - path - strlen("/ports/")] = '\0';
    snprintf(port->name, sizeof(port->name), "%s/%s", text_basename(path),
             number);
    port->active = procfs_read(dir, 0, "state", state, sizeof(state)) == 0 &&
                   text_starts_with(state, STATE_ACTIVE);
    for (size_t i = 0; i < COUNT_OF(data_counters); i++)
        port->words[i] = read_counter(dir, data_counters[i]);
    for (size_t i = 0; i < COUNT_OF(error_counters); i++)
        port->errors[i] = read_counter(dir, error_counters[i]);
    if (dir >= 0)
        close(dir);
}

static void read_ports(void *task)
{
    struct reading *reading = task;
    struct rdma *rdma = &reading->rdma;
    glob_t found = {0};

    glob(reading->pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && i < RDMA_MAX_PORTS; i++)
        read_port(found.gl_pathv[i], &rdma->ports[rdma->port_count++]);
    globfree(&found);
}

static void discard(void *task)
{
    struct reading *reading = task;

    free(reading->pattern);
    free(reading);
}

int rdma_read(const char *root, struct rdma *rdma, int timeout_ms)
{
    struct reading *reading;

    rdma->port_count = 0;
    if (access(root, F_OK) < 0)
        return 0;
    reading = xcalloc(1, sizeof(*reading));
    reading->pattern = xasprintf("%s/*/ports/*", root);
    if (errand_run_routine(read_ports, discard, reading, timeout_ms) < 0)
        return -1;
    *rdma = reading->rdma;
    discard(reading);
    return 0;
}

static const struct rdma_port *find_port(const struct rdma *rdma,
                                         const char *name)
{
    for (size_t i = 0; i < rdma->port_count; i++) {
        if (strcmp(rdma->ports[i].name, name) == 0)
            return &rdma->ports[i];
    }
    return NULL;
}

/* Counters stop at their limit, and an admin's tools may reset them. */
static uint64_t rise(uint64_t before, uint64_t after)
{
    return after != RDMA_UNKNOWN && after > before ? after - before : 0;
}

uint64_t rdma_moved_bytes(const struct rdma *before, const struct rdma *after)
{
    uint64_t words = 0;

    for (size_t i = 0; i < after->port_count; i++) {
        const struct rdma_port *now = &after->ports[i];
        const struct rdma_port *old = find_port(before, now->name);

        for (size_t j = 0; old && j < COUNT_OF(now->words); j++)
            words += rise(old->words[j], now->words[j]);
    }
    return words * WORD_BYTES;
}

static void add_fault(Pb__Network *network, const char *port,
                      const char *counter, uint64_t count, struct arena *arena)
{
    Pb__PortFault *fault;

    if (count == 0)
        return;
    fault = codec_new(arena, &pb__port_fault__descriptor);
    fault->port = arena_strdup(arena, port);
    fault->counter = arena_strdup(arena, counter);
    fault->rise = count;
    ARENA_APPEND(arena, network->port_faults, network->n_port_faults, fault);
}

void rdma_add_faults(const struct rdma *before, const struct rdma *after,
                     Pb__Network *network, struct arena *arena)
{
    for (size_t i = 0; i < after->port_count; i++) {
        const struct rdma_port *now = &after->ports[i];
        const struct rdma_port *old = find_port(before, now->name);

        if (!old)
            continue;
        add_fault(network, now->name, "state", old->active && !now->active,
                  arena);
        for (size_t j = 0; j < COUNT_OF(error_counters); j++)
            add_fault(network, now->name, text_basename(error_counters[j]),
                      rise(old->errors[j], now->errors[j]), arena);
    }
}
