#include "agent/calls/account.h"

#include "common/wire/codec.h"
#include "tests/unit/unit.h"

#define RANKS 4

static const struct config config = {.detect.blocked_after_ms = 10000};

/* Of ranks with one thread each, in a report that answers no round. */
static const Pb__Calls *account_for(struct beat *beats, struct arena *arena)
{
    struct rank *ranks[RANKS];
    const struct roster roster = {.ranks = ranks, .count = RANKS};
    const struct world_setup setup = {.config = &config};
    const struct scene scene = {.setup = &setup, .roster = &roster};
    Pb__Report *report = codec_new(arena, &pb__report__descriptor);

    for (uint32_t i = 0; i < RANKS; i++) {
        ranks[i] = arena_alloc(arena, 1, sizeof(struct rank));
        ranks[i]->number = i;
        ranks[i]->pulse =
            (struct pulse){.beats = &beats[i], .count = 1, .observed_ms = 1};
    }
    account_sense.report(NULL, &scene, report, arena);
    return report->calls;
}

static void only_long_calls_are_held(UNUSED void **state)
{
    struct arena *arena = arena_create();
    struct beat beats[RANKS] = {
        {.last.in_call = true, .held_ms = 9000},
        {.last.in_call = true, .held_ms = 4999},
        {.last.in_call = false, .held_ms = 60000},
        {.last.in_call = true, .held_ms = 5000},
    };
    const Pb__Calls *first = account_for(beats, arena);

    assert_string_equal(first->ranks, "0-3");
    assert_string_equal(first->held_ranks, "0,3");
    assert_int_equal(first->held_ms, 5000);
    beats[0].held_ms += 1000;
    assert_true(account_for(beats, arena)->held_digest == first->held_digest);
    beats[0].last.completed++;
    assert_true(account_for(beats, arena)->held_digest != first->held_digest);
    beats[0].held_ms = beats[3].held_ms = 0;
    assert_null(account_for(beats, arena)->held_ranks);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_long_calls_are_held),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
