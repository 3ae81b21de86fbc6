#include "common/wire/codec.h"

#include <stdbool.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "wire.pb-c.h"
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

static void a_copy_is_clean_and_shares_nothing(UNUSED void **state)
{
    struct arena *arena = arena_create();
    Pb__StateRanks entry = PB__STATE_RANKS__INIT;
    Pb__StateRanks *entries[] = {&entry};
    Pb__Report report = PB__REPORT__INIT;
    char ranks[] = "0-3\n";
    const Pb__Report *copy;

    entry.ranks = ranks;
    report.states = entries;
    report.n_states = 1;
    report.has_round = true;
    report.round = UINT64_MAX;
    report.blocked_ms = 7;
    copy = codec_copy(arena, &report.base);
    ranks[0] = '1';
    entries[0] = NULL;
    assert_int_equal(copy->n_states, 1);
    assert_string_equal(copy->states[0]->ranks, "0-3?");
    assert_true(copy->has_round && copy->round == UINT64_MAX);
    assert_true(!copy->has_blocked_ms && copy->blocked_ms == 0);
    assert_string_equal(copy->world, "");
    assert_null(copy->io_ranks);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_without_end_is_refused),
        cmocka_unit_test(the_densest_messages_still_decode),
        cmocka_unit_test(unknown_fields_are_not_passed_on),
        cmocka_unit_test(a_copy_is_clean_and_shares_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
