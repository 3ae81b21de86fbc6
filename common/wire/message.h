/* message.h - the table of wire messages, and their framing.
 *
 * A frame is a 4-byte body length and a 2-byte type number, both big-endian,
 * and then the body. */
#ifndef COMMON_MESSAGE_H
#define COMMON_MESSAGE_H

#include <stdbool.h>

#include "wire.pb-c.h"

#define MESSAGE_HEADER_BYTES 6
#define MESSAGE_VERSION 1
#define MESSAGE_OLDEST_VERSION 1

/* The size limit of messages that this build does not know, and skips. */
#define MESSAGE_UNKNOWN_MAX_BYTES (1 << 20)

struct message_type {
    const ProtobufCMessageDescriptor *descriptor;
    uint16_t number;
    uint32_t max_bytes;
    unsigned senders; /* bit N: Pb__Role N */
};

/* Both return NULL for a type that is not in the table. */
const struct message_type *message_type_by_number(uint16_t number);
const struct message_type *message_type_of(const ProtobufCMessage *message);

bool message_allowed(const struct message_type *type, Pb__Role sender);

/* message as a Pb__Name if that is what it is, else NULL. */
#define MESSAGE_AS(message, Name, name)                                        \
    ((message)->descriptor == &pb__##name##__descriptor                        \
         ? (const Pb__##Name *)(message)                                       \
         : NULL)

#endif
