#include "tests/fuzz/lib/mutate.h"

#include <string.h>

#include "common/wire/codec.h"
#include "tests/sim/dice.h"

#define GROWTH_BYTES 64

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                               unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                 const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);

struct mutation {
    struct arena *arena;
    struct dice dice;
    ProtobufCMessage **messages; /* all that are nested in the inputs */
    size_t count;
};

/* A field's values, whatever its label. */
struct values {
    char *first;
    size_t count;
    size_t size; /* of each */
};

static size_t below(struct mutation *mutation, size_t limit)
{
    return (size_t)dice_between(&mutation->dice, 0, (int64_t)limit - 1);
}

static bool is_pointer(const ProtobufCFieldDescriptor *field)
{
    return field->type == PROTOBUF_C_TYPE_STRING ||
           field->type == PROTOBUF_C_TYPE_MESSAGE;
}

static size_t size_of(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return is_pointer(field) ? sizeof(void *) : sizeof(uint32_t);
    }
}

static struct values values_of(ProtobufCMessage *message,
                               const ProtobufCFieldDescriptor *field)
{
    char *member = (char *)message + field->offset;
    void *quantifier = (char *)message + field->quantifier_offset;
    struct values values = {member, 1, size_of(field)};

    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        values.first = *(char **)member;
        values.count = *(size_t *)quantifier;
    } else if (is_pointer(field)) {
        values.count = *(void **)member != NULL;
    } else if (field->label == PROTOBUF_C_LABEL_OPTIONAL) {
        values.count = *(protobuf_c_boolean *)quantifier != 0;
    }
    return values;
}

static void gather(struct mutation *mutation, ProtobufCMessage *message)
{
    ARENA_APPEND(mutation->arena, mutation->messages, mutation->count, message);
    for (unsigned f = 0; f < message->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[f];
        struct values values = values_of(message, field);

        for (size_t i = 0;
             field->type == PROTOBUF_C_TYPE_MESSAGE && i < values.count; i++)
            gather(mutation, ((ProtobufCMessage **)values.first)[i]);
    }
}

/* One that the inputs already hold, from the index first on; or NULL. */
static ProtobufCMessage *pick(struct mutation *mutation,
                              const ProtobufCMessageDescriptor *type,
                              size_t first)
{
    ProtobufCMessage *found = NULL;
    size_t seen = 0;

    for (size_t i = first; i < mutation->count; i++) {
        if (mutation->messages[i]->descriptor == type &&
            below(mutation, ++seen) == 0)
            found = mutation->messages[i];
    }
    return found;
}

static uint64_t change_number(struct mutation *mutation, uint64_t number)
{
    uint64_t power = UINT64_C(1) << below(mutation, 64);
    const uint64_t edges[] = {INT32_MAX,  UINT32_MAX, INT64_MAX, UINT64_MAX,
                              99999999,   100000000,  power,     -power,
                              0x7f800000, 0x7fc00000 /* infinity and NaN */};

    switch (below(mutation, 5)) {
    case 0:
        return edges[below(mutation, COUNT_OF(edges))] - below(mutation, 2);
    case 1:
        return number + below(mutation, 5) - 2;
    case 2:
        LLVMFuzzerMutate((uint8_t *)&number, sizeof(number), sizeof(number));
        return number;
    default:
        return below(mutation, 10);
    }
}

/* The result also ends with a NUL. */
static ProtobufCBinaryData change_bytes(struct mutation *mutation,
                                        const void *old, size_t size)
{
    uint8_t *data = arena_alloc(mutation->arena, size + GROWTH_BYTES + 1, 1);

    if (size > 0)
        memcpy(data, old, size);
    size = LLVMFuzzerMutate(data, size, size + GROWTH_BYTES);
    data[size] = '\0';
    return (ProtobufCBinaryData){size, data};
}

static char *change_text(struct mutation *mutation,
                         const ProtobufCFieldDescriptor *field, const char *old)
{
    static char *const ranks[] = {"",    "0",   "1",   "2",   "3",
                                  "0-1", "2-3", "0,2", "0-3", "0-99999999"};

    if (strstr(field->name, "ranks") && below(mutation, 4) > 0)
        return ranks[below(mutation, COUNT_OF(ranks))];
    return (char *)change_bytes(mutation, old, old ? strlen(old) : 0).data;
}

static void change_value(struct mutation *mutation,
                         const ProtobufCFieldDescriptor *field, void *value);

static ProtobufCMessage *invent(struct mutation *mutation,
                                const ProtobufCMessageDescriptor *type)
{
    ProtobufCMessage *message = pick(mutation, type, 0);

    if (message && below(mutation, 4) > 0)
        return message;
    message = codec_new(mutation->arena, type);
    for (unsigned f = 0; f < type->n_fields; f++) {
        if (type->fields[f].label == PROTOBUF_C_LABEL_REQUIRED)
            change_value(mutation, &type->fields[f],
                         (char *)message + type->fields[f].offset);
    }
    return message;
}

static void change_value(struct mutation *mutation,
                         const ProtobufCFieldDescriptor *field, void *value)
{
    ProtobufCBinaryData *bytes = value;

    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        *(ProtobufCMessage **)value = invent(mutation, field->descriptor);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        *(char **)value = change_text(mutation, field, *(char **)value);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *bytes = change_bytes(mutation, bytes->data, bytes->len);
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        *(protobuf_c_boolean *)value = !*(protobuf_c_boolean *)value;
    else if (size_of(field) == sizeof(uint64_t))
        *(uint64_t *)value = change_number(mutation, *(uint64_t *)value);
    else
        *(uint32_t *)value = change_number(mutation, *(uint32_t *)value);
}

/* Removes a value, or adds one and now and then many copies of it. */
static void resize(struct mutation *mutation, ProtobufCMessage *message,
                   const ProtobufCFieldDescriptor *field, struct values old)
{
    size_t at = below(mutation, old.count + 1);
    size_t removed = at < old.count && below(mutation, 2) == 0;
    size_t added = removed ? 0 : below(mutation, 20) ? 1 : below(mutation, 300);
    size_t count = old.count + added - removed;
    char *list = arena_alloc(mutation->arena, count + 1, old.size);

    change_value(mutation, field, list + at * old.size);
    for (size_t i = 0; i < count; i++) {
        const char *from = list + at * old.size;

        if (i < at || i >= at + added)
            from = old.first + (i < at ? i : i - added + removed) * old.size;
        memmove(list + i * old.size, from, old.size);
    }
    *(char **)((char *)message + field->offset) = list;
    *(size_t *)((char *)message + field->quantifier_offset) = count;
}

static void change_field(struct mutation *mutation, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    const ProtobufCFieldDescriptor *field =
        &type->fields[below(mutation, type->n_fields)];
    struct values values = values_of(message, field);
    bool keeps = values.count > 0 && below(mutation, 3) > 0;

    if (keeps || field->label == PROTOBUF_C_LABEL_REQUIRED) {
        change_value(mutation, field,
                     values.first +
                         below(mutation, values.count) * values.size);
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        resize(mutation, message, field, values);
    } else {
        change_value(mutation, field, values.first);
        if (!is_pointer(field))
            *(protobuf_c_boolean *)((char *)message +
                                    field->quantifier_offset) = !values.count;
        else if (values.count)
            *(void **)values.first = NULL;
    }
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, 1, size);
}

static void keep(void *arena, void *pointer)
{
    (void)arena;
    (void)pointer;
}

static void take(struct mutation *mutation, const uint8_t *data, size_t size)
{
    ProtobufCAllocator allocator = {allocate, keep, mutation->arena};
    ProtobufCMessage *input =
        protobuf_c_message_unpack(mutate_type, &allocator, size, data);

    gather(mutation, input ? input : codec_new(mutation->arena, mutate_type));
}

/* Returns the size, or 0 if it does not fit. */
static size_t finish(struct mutation *mutation, uint8_t *out, size_t max_size)
{
    size_t size = protobuf_c_message_get_packed_size(mutation->messages[0]);

    if (size <= max_size)
        protobuf_c_message_pack(mutation->messages[0], out);
    arena_destroy(mutation->arena);
    return size <= max_size ? size : 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                               unsigned seed)
{
    struct mutation mutation = {.arena = arena_create(), .dice = {seed}};

    take(&mutation, data, size);
    for (size_t left = 1 + below(&mutation, 3); left > 0; left--) {
        /* Of two, the one that has more fields to change. */
        ProtobufCMessage *a =
            mutation.messages[below(&mutation, mutation.count)];
        ProtobufCMessage *b =
            mutation.messages[below(&mutation, mutation.count)];

        change_field(&mutation,
                     a->descriptor->n_fields > b->descriptor->n_fields ? a : b);
    }
    return finish(&mutation, data, max_size);
}

/* Gives one message some fields of its like in the other input. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                 const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed)
{
    struct mutation mutation = {.arena = arena_create(), .dice = {seed}};
    ProtobufCMessage *target;
    ProtobufCMessage *source;
    size_t own;

    take(&mutation, data, size);
    own = mutation.count;
    take(&mutation, other, other_size);
    target = mutation.messages[below(&mutation, own)];
    source = pick(&mutation, target->descriptor, own);
    for (unsigned f = 0; source && f < target->descriptor->n_fields; f++) {
        const ProtobufCFieldDescriptor *field = &target->descriptor->fields[f];
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;

        if (values_of(source, field).count == 0 || below(&mutation, 2) == 0)
            continue;
        memcpy((char *)target + field->offset, (char *)source + field->offset,
               repeated ? sizeof(void *) : size_of(field));
        if (field->quantifier_offset)
            memcpy((char *)target + field->quantifier_offset,
                   (char *)source + field->quantifier_offset,
                   repeated ? sizeof(size_t) : sizeof(protobuf_c_boolean));
    }
    return finish(&mutation, out, max_size);
}
