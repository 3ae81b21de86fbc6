#include "common/wire/codec.h"

#include <string.h>

#include "tests/unit/unit.h"
#include "worker.pb-c.h"

#define DECODE(arena, type, text, times)                                       \
    decode_repeats(arena, &pb__##type##__descriptor, text, sizeof(text) - 1,   \
                   times)

static void *decode_repeats(struct arena *arena,
                            const ProtobufCMessageDescriptor *type,
                            const char *piece, size_t size, size_t times)
{
    uint8_t *bytes = arena_alloc(arena, times, size);

    for (size_t i = 0; i < times; i++)
        memcpy(bytes + i * size, piece, size);
    return codec_decode(arena, type, bytes, times * size);
}

static void merging_without_end_is_refused(UNUSED void **state)
{
    struct arena *arena = arena_create();
    const Pb__WorkerReply *reply =
        DECODE(arena, worker_reply, "\x22\x02\x08\x01", 3);

    assert_int_equal(reply->regions->n_bounds, 3);
    assert_null(DECODE(arena, worker_reply, "\x22\x02\x08\x01", 5000));
    arena_destroy(arena);
}

static void the_densest_messages_still_decode(UNUSED void **state)
{
    /* The library's tables double just below each of these. */
    for (size_t count = 17; count < 20000; count = count * 2 - 1) {
        struct arena *arena = arena_create();
        const Pb__LocateReply *reply =
            DECODE(arena, locate_reply, "\x0a\x00", count);

        assert_int_equal(reply->n_paths, count);
        assert_non_null(DECODE(arena, locate_reply, "\x78\x00", count));
        arena_destroy(arena);
    }
}

static void unknown_fields_are_not_passed_on(UNUSED void **state)
{
    struct arena *arena = arena_create();
    const Pb__WorkerReply *reply =
        DECODE(arena, worker_reply, "\x78\x01\x2a\x04\x08\x07\x78\x01", 1);
    size_t size;
    const uint8_t *bytes = codec_encode(arena, &reply->base, &size);

    assert_int_equal(size, 4);
    assert_memory_equal(bytes, "\x2a\x02\x08\x07", size);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_without_end_is_refused),
        cmocka_unit_test(the_densest_messages_still_decode),
        cmocka_unit_test(unknown_fields_are_not_passed_on),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
