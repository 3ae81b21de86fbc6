#include "common/wire/codec.h"

#include <string.h>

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
    message->unknown_fields = NULL;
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

static size_t value_size(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(uint32_t);
    }
}

static void *duplicate(struct arena *arena, const ProtobufCMessage *message);

/* Makes one value of a field point into arena. A missing string that is not
 * optional becomes empty, as it does on the wire. */
static void adopt(struct arena *arena, const ProtobufCFieldDescriptor *field,
                  void *value)
{
    ProtobufCBinaryData *bytes = value;
    ProtobufCMessage **message = value;
    char **text = value;

    if (field->type == PROTOBUF_C_TYPE_STRING &&
        (*text || field->label != PROTOBUF_C_LABEL_OPTIONAL))
        *text = arena_strdup(arena, *text ? *text : "");
    else if (field->type == PROTOBUF_C_TYPE_MESSAGE && *message)
        *message = duplicate(arena, *message);
    else if (field->type == PROTOBUF_C_TYPE_BYTES && bytes->data)
        bytes->data = arena_copy(arena, bytes->data, bytes->len);
}

static void copy_field(struct arena *arena,
                       const ProtobufCFieldDescriptor *field, const char *from,
                       char *to)
{
    const void *quantifier = from + field->quantifier_offset;
    size_t size = value_size(field->type);
    char *values = to + field->offset;
    size_t count = 1;

    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        count = *(const size_t *)quantifier;
        values = count
                     ? arena_copy(arena, *(void *const *)(from + field->offset),
                                  count * size)
                     : NULL;
        *(size_t *)(to + field->quantifier_offset) = count;
        *(void **)(to + field->offset) = values;
    } else if (field->quantifier_offset &&
               !*(const protobuf_c_boolean *)quantifier) {
        return;
    } else {
        memcpy(values, from + field->offset, size);
        if (field->quantifier_offset)
            *(protobuf_c_boolean *)(to + field->quantifier_offset) = 1;
    }
    for (size_t i = 0; i < count; i++)
        adopt(arena, field, values + i * size);
}

/* Encoding and decoding would take longer, and leave scratch space in arena. */
static void *duplicate(struct arena *arena, const ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    char *copy = codec_new(arena, type);

    for (unsigned f = 0; f < type->n_fields; f++)
        copy_field(arena, &type->fields[f], (const char *)message, copy);
    return copy;
}

void *codec_copy(struct arena *arena, const ProtobufCMessage *message)
{
    ProtobufCMessage *copy = duplicate(arena, message);

    clean(copy);
    return copy;
}
