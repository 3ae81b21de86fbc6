#include "common/wire/codec.h"

#include <stdlib.h>

#include "common/base/text.h"

/* Decoding takes at most 50 times a message's size, unless a member that should
 * come once is repeated: then libprotobuf-c merges them in quadratic space. */
#define MAX_GROWTH 64
#define SPARE_BYTES 4096

struct budget {
    struct arena *arena;
    size_t left;
};

void *codec_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, 1, type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

uint8_t *codec_encode(struct arena *arena, const ProtobufCMessage *message,
                      size_t *size)
{
    uint8_t *bytes =
        arena_alloc(arena, protobuf_c_message_get_packed_size(message), 1);

    *size = protobuf_c_message_pack(message, bytes);
    return bytes;
}

static void clean_enum(const ProtobufCEnumDescriptor *type, int *value)
{
    if (!protobuf_c_enum_descriptor_get_value(type, *value))
        *value = type->values[0].value;
}

/* The depth is that of the schema, which has no recursive message. */
static void clean(ProtobufCMessage *message)
{
    /* No limit on a field holds for these, and they would be passed on. */
    message->n_unknown_fields = 0;
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        void *values = (char *)message + field->offset;
        size_t count = 1;

        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(size_t *)((char *)message + field->quantifier_offset);
            values = *(void **)values;
        }
        for (size_t i = 0; i < count; i++) {
            if (field->type == PROTOBUF_C_TYPE_STRING)
                text_scrub(((char **)values)[i]);
            else if (field->type == PROTOBUF_C_TYPE_ENUM)
                clean_enum(field->descriptor, (int *)values + i);
            else if (field->type == PROTOBUF_C_TYPE_MESSAGE &&
                     ((ProtobufCMessage **)values)[i])
                clean(((ProtobufCMessage **)values)[i]);
        }
    }
}

static void *allocate(void *data, size_t size)
{
    struct budget *budget = data;

    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_alloc(budget->arena, 1, size);
}

static void keep(void *budget, void *pointer)
{
    (void)budget;
    (void)pointer;
}

void *codec_decode(struct arena *arena, const ProtobufCMessageDescriptor *type,
                   const uint8_t *bytes, size_t size)
{
    struct budget budget = {arena, size * MAX_GROWTH + SPARE_BYTES};
    ProtobufCAllocator allocator = {allocate, keep, &budget};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(type, &allocator, size, bytes);

    if (message)
        clean(message);
    return message;
}

void *codec_copy(struct arena *arena, const ProtobufCMessage *message)
{
    uint8_t *bytes = xcalloc(protobuf_c_message_get_packed_size(message), 1);
    size_t size = protobuf_c_message_pack(message, bytes);
    void *copy = codec_decode(arena, message->descriptor, bytes, size);

    free(bytes);
    return xcheck(copy);
}
