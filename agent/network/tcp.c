#include "agent/network/tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/bell.h"

enum {
    /* The kernel's numbers for states, which its headers do not export. */
    STATE_ESTABLISHED = 1,
    STATE_SYN_SENT = 2,
    STATE_CLOSE_WAIT = 8,

    UNANSWERED_ATTEMPTS = 3,
    /* Far longer than an answer to any but the last attempt would take. */
    UNANSWERED_MS = 1000,
    BUFFER_BYTES = 32768,
};

struct opening {
    int namespace;
    int fd;
    int error;
};

static int open_socket(void)
{
    return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

/* The socket stays in the namespace after this thread has ended. */
static void *open_inside(void *argument)
{
    struct opening *opening = argument;

    if (setns(opening->namespace, CLONE_NEWNET) == 0)
        opening->fd = open_socket();
    opening->error = errno;
    return NULL;
}

int tcp_open(int dir)
{
    struct opening opening = {.fd = -1};
    struct stat theirs;
    struct stat ours;
    pthread_t thread;

    if (fstatat(dir, "ns/net", &theirs, 0) < 0 ||
        stat("/proc/self/ns/net", &ours) < 0)
        return -1;
    if (theirs.st_ino == ours.st_ino)
        return open_socket();
    opening.namespace = openat(dir, "ns/net", O_RDONLY | O_CLOEXEC);
    if (opening.namespace < 0)
        return -1;
    if (bell_start_thread(&thread, open_inside, &opening) == 0)
        pthread_join(thread, NULL);
    else
        opening.error = errno;
    close(opening.namespace);
    errno = opening.error;
    return opening.fd;
}

static struct endpoint endpoint_of(int family, const __be32 address[4],
                                   __be16 port)
{
    struct endpoint endpoint = {.port = ntohs(port)};

    if (family == AF_INET6) {
        memcpy(&endpoint.address, address, sizeof(endpoint.address));
    } else {
        endpoint.address.s6_addr32[2] = htonl(0xffff);
        endpoint.address.s6_addr32[3] = address[0];
    }
    return endpoint;
}

/* The structure has grown over the years, so its length varies. */
static int take_info(const struct nlattr *attribute, void *info)
{
    if (mnl_attr_get_type(attribute) == INET_DIAG_INFO)
        memcpy(
            info, mnl_attr_get_payload(attribute),
            MIN(mnl_attr_get_payload_len(attribute), sizeof(struct tcp_info)));
    return MNL_CB_OK;
}

struct listing {
    void (*each)(void *owner, const struct tcp_socket *socket);
    void *owner;
};

static int take_socket(const struct nlmsghdr *header, void *argument)
{
    const struct inet_diag_msg *message = mnl_nlmsg_get_payload(header);
    const struct inet_diag_sockid *id = &message->id;
    const struct listing *listing = argument;
    struct tcp_info info = {0};

    if (mnl_nlmsg_get_payload_len(header) < sizeof(*message))
        return MNL_CB_OK;
    mnl_attr_parse(header, sizeof(*message), take_info, &info);
    listing->each(
        listing->owner,
        &(struct tcp_socket){
            .inode = message->idiag_inode,
            .local = endpoint_of(message->idiag_family, id->idiag_src,
                                 id->idiag_sport),
            .peer = endpoint_of(message->idiag_family, id->idiag_dst,
                                id->idiag_dport),
            .moved_bytes = info.tcpi_bytes_acked + info.tcpi_bytes_received,
            .queued_bytes = message->idiag_wqueue,
            .connecting = message->idiag_state == STATE_SYN_SENT,
            .retransmissions = info.tcpi_retransmits,
            .probes = info.tcpi_probes,
            .since_sent_ms = info.tcpi_last_data_sent,
            .since_acknowledged_ms = info.tcpi_last_ack_recv,
        });
    return MNL_CB_OK;
}

static int list_family(int fd, int family, struct listing *listing)
{
    alignas(struct nlmsghdr) char buffer[BUFFER_BYTES];
    struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);
    struct inet_diag_req_v2 *request =
        mnl_nlmsg_put_extra_header(header, sizeof(*request));
    int rc = MNL_CB_OK;

    header->nlmsg_type = SOCK_DIAG_BY_FAMILY;
    header->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
    request->sdiag_family = (uint8_t)family;
    request->sdiag_protocol = IPPROTO_TCP;
    request->idiag_ext = 1 << (INET_DIAG_INFO - 1);
    request->idiag_states =
        1 << STATE_ESTABLISHED | 1 << STATE_SYN_SENT | 1 << STATE_CLOSE_WAIT;
    if (send(fd, header, header->nlmsg_len, 0) < 0)
        return -1;
    /* The kernel queues each part as the one before is read. */
    while (rc == MNL_CB_OK) {
        ssize_t length = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT);

        if (length <= 0)
            return -1;
        rc = mnl_cb_run(buffer, (size_t)length, 0, 0, take_socket, listing);
    }
    return rc == MNL_CB_STOP ? 0 : -1;
}

int tcp_list(int fd, void (*each)(void *owner, const struct tcp_socket *socket),
             void *owner)
{
    struct listing listing = {each, owner};

    if (list_family(fd, AF_INET, &listing) < 0)
        return -1;
    /* A kernel may have no IPv6. */
    list_family(fd, AF_INET6, &listing);
    return 0;
}

bool tcp_is_unanswered(const struct tcp_socket *socket)
{
    if (socket->probes >= UNANSWERED_ATTEMPTS)
        return true;
    if (socket->retransmissions < UNANSWERED_ATTEMPTS)
        return false;
    /* A receiver that is short of memory drops segments, but answers them. */
    return socket->connecting ||
           socket->since_acknowledged_ms >=
               (uint64_t)socket->since_sent_ms + UNANSWERED_MS;
}

char *tcp_address_text(const struct in6_addr *address,
                       char text[INET6_ADDRSTRLEN])
{
    if (IN6_IS_ADDR_V4MAPPED(address))
        inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
    return text;
}
