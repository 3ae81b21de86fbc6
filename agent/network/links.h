/* links.h - the TCP connections of a world's local ranks. */
#ifndef AGENT_LINKS_H
#define AGENT_LINKS_H

#include <stdbool.h>

#include "common/base/arena.h"
#include "wire.pb-c.h"

struct links;

struct link_holder {
    uint32_t rank;
    int dir; /* its /proc directory */
};

struct links *links_create(void);

/* Accepts NULL. */
void links_destroy(struct links *links);

/* Reads each holder's sockets, in its own network namespace. Returns the bytes
 * that they moved since the last call; 0 at the first. Connections to other
 * processes of the same host, such as the launcher, do not count. */
uint64_t links_read(struct links *links, const struct link_holder *holders,
                    size_t count);

/* Whether the last read found a connection that counts. */
bool links_any(const struct links *links);

/* Adds the addresses and the dead links that the last read found. */
void links_describe(const struct links *links, Pb__Network *network,
                    struct arena *arena);

#endif
