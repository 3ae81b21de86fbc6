/* codec.h - protobuf messages in arenas, decoded with distrust. */
#ifndef COMMON_CODEC_H
#define COMMON_CODEC_H

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"

/* An empty message. */
void *codec_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* The encoded message. Sets *size. */
uint8_t *codec_encode(struct arena *arena, const ProtobufCMessage *message,
                      size_t *size);

/* Returns NULL for malformed bytes. Takes memory in proportion to size. In the
 * result, each string has passed text_scrub(), and there is only what this
 * build knows: other fields are dropped, and another value of an enum reads as
 * its lowest. */
void *codec_decode(struct arena *arena, const ProtobufCMessageDescriptor *type,
                   const uint8_t *bytes, size_t size);

/* A deep copy, cleaned as by codec_decode(), that shares no memory with
 * message. Neither function handles a oneof, and the schemas have none. */
void *codec_copy(struct arena *arena, const ProtobufCMessage *message);

#endif
