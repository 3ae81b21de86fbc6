/* packet.h - messages and descriptors on the socket between an agent and its
 * worker. */
#ifndef AGENT_PACKET_H
#define AGENT_PACKET_H

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"

#define PACKET_WORKER_FD 3
#define PACKET_MAX_BYTES (2 << 20)
#define PACKET_NO_DEADLINE INT64_MAX

/* A process's /proc directory and its memory. Either is -1 if absent; there is
 * no memory without the directory. */
struct packet_fds {
    int proc;
    int memory;
};

void packet_fds_close(struct packet_fds *fds);

/* deadline_ms is a time on clock_now_ms(). Returns 0, or -1 with errno set:
 * ETIMEDOUT, EMSGSIZE, or EPIPE if the other side has gone. */
int packet_send(int socket, const ProtobufCMessage *message,
                struct packet_fds fds, int64_t deadline_ms,
                struct arena *arena);

/* Makes the other side's packet_receive() fail with this errno. It is
 * async-signal-safe. */
void packet_send_failure(int socket, int error);

/* Returns the message as codec_decode() does, or NULL with errno set as above
 * or to EBADMSG. The caller closes *fds in either case. With a NULL fds, no
 * descriptor is let in. */
void *packet_receive(int socket, const ProtobufCMessageDescriptor *type,
                     struct packet_fds *fds, int64_t deadline_ms,
                     struct arena *arena);

#endif
