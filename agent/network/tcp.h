/* tcp.h - the kernel's view of the TCP sockets in one network namespace. */
#ifndef AGENT_TCP_H
#define AGENT_TCP_H

#include <netinet/in.h>
#include <stdbool.h>

struct endpoint {
    struct in6_addr address; /* IPv4 is mapped into IPv6 */
    uint16_t port;
};

struct tcp_socket {
    uint64_t inode;
    struct endpoint local;
    struct endpoint peer;
    uint64_t moved_bytes;  /* acknowledged by the peer, and received from it */
    uint64_t queued_bytes; /* not yet acknowledged */
    bool connecting;
    unsigned retransmissions; /* in a row, of the oldest segment */
    unsigned probes;          /* in a row, without an answer */
    uint32_t since_sent_ms;
    uint32_t since_acknowledged_ms;
};

/* Returns a descriptor for asking about the namespace of the process with the
 * /proc directory dir, or -1 with errno set. Another namespace than ours takes
 * CAP_SYS_ADMIN. */
int tcp_open(int dir);

/* Calls each() for every connected or connecting socket. Returns 0, or -1 with
 * errno set. */
int tcp_list(int fd, void (*each)(void *owner, const struct tcp_socket *socket),
             void *owner);

/* Whether the network fails to carry its packets. A full send queue alone is a
 * receiver that does not read: that one still answers. */
bool tcp_is_unanswered(const struct tcp_socket *socket);

/* Such as "10.0.0.1". Returns text. */
char *tcp_address_text(const struct in6_addr *address,
                       char text[INET6_ADDRSTRLEN]);

#endif
