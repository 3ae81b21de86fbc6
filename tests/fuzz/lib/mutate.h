/* mutate.h - has libFuzzer change an input field by field. Changing its bytes
 * would hardly ever leave a message that decodes. */
#ifndef FUZZ_MUTATE_H
#define FUZZ_MUTATE_H

#include <protobuf-c/protobuf-c.h>

/* The fuzzer defines it: the type of its inputs. */
extern const ProtobufCMessageDescriptor *const mutate_type;

/* The input, with nothing cleaned, or NULL. End with mutate_release(). */
static inline void *mutate_unpack(const uint8_t *data, size_t size)
{
    return protobuf_c_message_unpack(mutate_type, NULL, size, data);
}

/* Accepts NULL. */
static inline void mutate_release(void *input)
{
    protobuf_c_message_free_unpacked(input, NULL);
}

#endif
