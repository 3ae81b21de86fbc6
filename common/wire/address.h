/* address.h - HOST, HOST:PORT, [IPV6]:PORT or a bare IPv6 address. */
#ifndef COMMON_ADDRESS_H
#define COMMON_ADDRESS_H

#include <netdb.h>

#include "common/base/error.h"

#define ADDRESS_DEFAULT_PORT "7471"

struct address {
    char host[256]; /* "*" stands for all of this host's */
    char port[8];
};

/* Returns 0 or -1. */
int address_parse(const char *text, struct address *address, struct error *err);

/* The same, with another port for text that has none. */
int address_parse_or(const char *text, const char *port,
                     struct address *address, struct error *err);

/* May block on a name server. The caller frees the list with freeaddrinfo().
 * Returns NULL on failure. */
struct addrinfo *address_resolve(const char *text, struct error *err);

/* Makes a TCP socket notice within a minute that its peer has vanished. */
void address_tune_socket(int fd);

#endif
