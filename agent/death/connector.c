#include "agent/death/connector.h"

#include <errno.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/death/scope.h"

enum {
    BUFFER_BYTES = 4 << 20,
    MAX_BATCH = 8192,
    PAYLOAD_OFFSET = NLMSG_HDRLEN + sizeof(struct cn_msg),
    /* Headers declare these in different scopes. */
    EVENT_FORK = 1,
    EVENT_EXEC = 2,
};
#define EVENT_EXIT 0x80000000U

static int ask(int fd, uint32_t operation)
{
    uint8_t bytes[PAYLOAD_OFFSET + sizeof(operation)];
    struct nlmsghdr header = {.nlmsg_len = sizeof(bytes),
                              .nlmsg_type = NLMSG_DONE};
    struct cn_msg message = {.id = {CN_IDX_PROC, CN_VAL_PROC},
                             .len = sizeof(operation)};

    memcpy(bytes, &header, sizeof(header));
    memcpy(bytes + NLMSG_HDRLEN, &message, sizeof(message));
    memcpy(bytes + PAYLOAD_OFFSET, &operation, sizeof(operation));
    return send(fd, bytes, sizeof(bytes), 0) < 0 ? -1 : 0;
}

/* Returns 1, 0 for a message that does not count, or -1 if none is left. */
static int receive(int fd, struct proc_event *event)
{
    uint8_t bytes[PAYLOAD_OFFSET + sizeof(*event)] = {0};
    struct sockaddr_nl sender = {0};
    socklen_t size = sizeof(sender);

    if (recvfrom(fd, bytes, sizeof(bytes), 0, (struct sockaddr *)&sender,
                 &size) < 0)
        return errno == ENOBUFS ? 0 : -1;
    memcpy(event, bytes + PAYLOAD_OFFSET, sizeof(*event));
    return sender.nl_pid == 0;
}

int connector_open(void)
{
    struct sockaddr_nl address = {.nl_family = AF_NETLINK,
                                  .nl_groups = CN_IDX_PROC};
    int size = BUFFER_BYTES;
    int fd;

    /* We would hear the events that others have asked for, with pids that are
     * not ours. */
    if (scope_is_contained())
        return -1;
    fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
                NETLINK_CONNECTOR);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) < 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        ask(fd, PROC_CN_MCAST_LISTEN) == 0)
        return fd;
    close(fd);
    return -1;
}

void connector_close(int fd)
{
    if (fd < 0)
        return;
    ask(fd, PROC_CN_MCAST_IGNORE);
    close(fd);
}

static void note_fork(struct registry *registry,
                      const struct fork_proc_event *fork, int64_t at_ns)
{
    struct life *life = registry_find(registry, fork->child_tgid);

    if (fork->child_pid != fork->child_tgid) {
        if (life)
            life_start_thread(life, fork->child_pid, at_ns);
    } else if (life || registry_find(registry, fork->parent_tgid)) {
        registry_fork(registry, fork->child_tgid, fork->parent_tgid, at_ns);
    }
}

static void note(struct registry *registry, const struct proc_event *event)
{
    const struct exit_proc_event *exit = &event->event_data.exit;
    int64_t at_ns = (int64_t)event->timestamp_ns;
    struct life *life;

    if ((uint32_t)event->what == EVENT_FORK)
        note_fork(registry, &event->event_data.fork, at_ns);
    if ((uint32_t)event->what == EVENT_EXEC)
        registry_note_exec(
            registry,
            registry_find(registry, event->event_data.exec.process_tgid));
    if ((uint32_t)event->what == EVENT_EXIT &&
        (life = registry_find(registry, exit->process_tgid)))
        life_end_thread(life, exit->process_pid,
                        (int)(exit->exit_code & 0xffff), at_ns);
}

void connector_drain(int fd, struct registry *registry)
{
    struct proc_event event;
    int rc;

    for (int i = 0; i < MAX_BATCH && (rc = receive(fd, &event)) >= 0; i++) {
        if (rc)
            note(registry, &event);
    }
}
