#include "agent/worker/packet.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/wire/codec.h"

struct header {
    uint32_t size;
    int32_t error;
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct packet_fds))];
};

void packet_fds_close(struct packet_fds *fds)
{
    if (fds->proc >= 0)
        close(fds->proc);
    if (fds->memory >= 0)
        close(fds->memory);
    *fds = (struct packet_fds){-1, -1};
}

static int fail(int error)
{
    errno = error == ECONNRESET ? EPIPE : error;
    return -1;
}

/* Returns 0 when it is worth trying the socket. */
static int await(int socket, short events, int64_t deadline_ms)
{
    struct pollfd wanted = {.fd = socket, .events = events};
    int64_t left_ms = deadline_ms - clock_now_ms();

    if (left_ms <= 0)
        return fail(ETIMEDOUT);
    if (poll(&wanted, 1, left_ms > INT32_MAX ? -1 : (int)left_ms) < 0 &&
        errno != EINTR)
        return -1;
    return 0;
}

static void attach(struct msghdr *message, union control *control,
                   struct packet_fds fds)
{
    size_t size = fds.memory >= 0 ? sizeof(fds) : sizeof(fds.proc);

    message->msg_control = control;
    message->msg_controllen = CMSG_SPACE(size);
    control->header.cmsg_level = SOL_SOCKET;
    control->header.cmsg_type = SCM_RIGHTS;
    control->header.cmsg_len = CMSG_LEN(size);
    memcpy(CMSG_DATA(&control->header), &fds, size);
}

int packet_send(int socket, const ProtobufCMessage *message,
                struct packet_fds fds, int64_t deadline_ms, struct arena *arena)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    struct header header = {(uint32_t)size, 0};
    uint8_t *bytes;

    if (size > PACKET_MAX_BYTES)
        return fail(EMSGSIZE);
    size += sizeof(header);
    bytes = arena_alloc(arena, size, 1);
    memcpy(bytes, &header, sizeof(header));
    protobuf_c_message_pack(message, bytes + sizeof(header));
    for (size_t done = 0; done < size;) {
        struct iovec rest = {bytes + done, size - done};
        struct msghdr part = {.msg_iov = &rest, .msg_iovlen = 1};
        union control control = {.bytes = {0}};
        ssize_t sent;

        if (done == 0 && fds.proc >= 0)
            attach(&part, &control, fds);
        sent = sendmsg(socket, &part, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return fail(errno);
        else if (await(socket, POLLOUT, deadline_ms) < 0)
            return -1;
    }
    return 0;
}

void packet_send_failure(int socket, int error)
{
    struct header header = {0, error};

    send(socket, &header, sizeof(header), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static ssize_t receive_some(int socket, struct iovec room,
                            struct packet_fds *fds)
{
    struct msghdr part = {.msg_iov = &room, .msg_iovlen = 1};
    union control control = {.bytes = {0}};
    ssize_t got;

    if (fds) {
        part.msg_control = &control;
        part.msg_controllen = sizeof(control);
    }
    got = recvmsg(socket, &part, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got > 0 && fds && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, CMSG_DATA(&control.header),
               control.header.cmsg_len - CMSG_LEN(0));
    return got;
}

static int receive_all(int socket, void *bytes, size_t size,
                       struct packet_fds *fds, int64_t deadline_ms)
{
    for (size_t done = 0; done < size;) {
        struct iovec rest = {(uint8_t *)bytes + done, size - done};
        ssize_t got;

        if (await(socket, POLLIN, deadline_ms) < 0)
            return -1;
        got = receive_some(socket, rest, fds);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EAGAIN)
            return fail(got == 0 ? EPIPE : errno);
    }
    return 0;
}

void *packet_receive(int socket, const ProtobufCMessageDescriptor *type,
                     struct packet_fds *fds, int64_t deadline_ms,
                     struct arena *arena)
{
    struct header header;
    uint8_t *bytes;
    void *message;

    if (fds)
        *fds = (struct packet_fds){-1, -1};
    if (receive_all(socket, &header, sizeof(header), fds, deadline_ms) < 0)
        return NULL;
    if (header.error || header.size > PACKET_MAX_BYTES) {
        errno = header.error ? header.error : EMSGSIZE;
        return NULL;
    }
    bytes = arena_alloc(arena, header.size, 1);
    if (receive_all(socket, bytes, header.size, NULL, deadline_ms) < 0)
        return NULL;
    message = codec_decode(arena, type, bytes, header.size);
    if (!message)
        errno = EBADMSG;
    return message;
}
