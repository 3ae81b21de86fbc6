#include "agent/calls/waits.h"

#include <stdlib.h>

#include "agent/calls/turns.h"
#include "common/wire/codec.h"
#include "tests/unit/agent/boards.h"
#include "tests/unit/unit.h"

enum {
    LONG_MS = 5000,
    MANY = 4096
};

struct bench {
    struct arena *arena;
    struct board *board;
    struct waits *waits;
    struct turns *turns;
    Pb__Calls calls;
};

static int set_up(void **state)
{
    struct bench *bench = *state = xcalloc(1, sizeof(*bench));

    bench->arena = arena_create();
    bench->board = snapshot_create();
    fill_board(bench->board, 1, 8);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    arena_destroy(bench->arena);
    free(bench->board);
    free(bench);
    return 0;
}

static Pb__Wait *in_call(struct bench *bench)
{
    assert_true(snapshot_tidy(bench->board));
    return wait_in_call(bench->arena, bench->board, bench->board->threads);
}

static Pb__Wait *in_loop(struct bench *bench)
{
    return wait_in_loop(bench->arena, bench->board, bench->board->threads,
                        bench->board->threads[0].empty_polls);
}

/* Such as "S3 R* ?": a send to 3, a receive from any, and something opaque. */
static const char *brief(struct bench *bench, Pb__Operation *const *list,
                         size_t count)
{
    const char *text = "";

    for (size_t i = 0; i < count; i++) {
        const Pb__Operation *each = list[i];
        const char *peer = each->verb == PB__VERB__RECEIVE ? "*" : "";

        if (each->has_peer)
            peer = arena_printf(bench->arena, "%u", each->peer);
        if (each->has_peer_offset)
            peer = arena_printf(bench->arena, "%+d", each->peer_offset);
        text = arena_printf(bench->arena, "%s%s%c%s", text, i ? " " : "",
                            "?SRC"[each->verb], peer);
    }
    return text;
}

static const char *needs(struct bench *bench, const Pb__Wait *wait)
{
    return brief(bench, wait->needs, wait->n_needs);
}

static void begin(struct bench *bench, size_t ranks)
{
    pb__calls__init(&bench->calls);
    bench->calls.ranks = "";
    bench->waits = waits_create(bench->arena, ranks, LONG_MS);
    bench->turns = turns_create(bench->arena);
}

static void add(struct bench *bench, uint32_t rank, uint64_t held_ms)
{
    struct arena *scratch = arena_create();
    Pb__Wait *wait = wait_in_call(scratch, bench->board, bench->board->threads);

    wait->held_ms = held_ms;
    assert_true(waits_add(bench->waits, rank, &wait, 1, scratch));
    turns_add(bench->turns, rank, bench->board, &wait, 1);
    arena_destroy(scratch);
}

static Pb__Calls *finish(struct bench *bench)
{
    waits_finish(bench->waits, &bench->calls);
    turns_finish(bench->turns, &bench->calls);
    assert_true(pb__calls__get_packed_size(&bench->calls) <=
                WAITS_MAX_BYTES + TURNS_MAX_BYTES);
    return &bench->calls;
}

static void peers_and_roots_are_world_ranks(void **state)
{
    struct bench *bench = *state;
    uint16_t odd = add_communicator(bench->board, (struct board_run){7, -2, 4});
    uint16_t alien =
        add_communicator(bench->board, (struct board_run){BOARD_UNKNOWN, 1, 4});
    const struct {
        struct board_operation operation;
        const char *needs;
    } cases[] = {
        {{SEND, odd, 1, 0, 0}, "S5"},
        {{RECV, odd, BOARD_ANY, 0, 0}, "R*"},
        {{BCAST, odd, 3, 0, 1}, "C1"},
        {{SENDRECV, odd, 0, 0, 0}, "S7 R3"},
        {{SENDRECV, odd, BOARD_NONE, 0, 0}, "R3"},
        {{RECV, odd, 4, 0, 0}, "?"},
        {{RECV, odd, BOARD_UNKNOWN, 0, 0}, "?"},
        {{RECV, alien, 0, 0, 0}, "?"},
        {{RECV, BOARD_NO_INDEX, BOARD_ANY, 0, 0}, "?"},
        {{IRECV, odd, 0, 0, 0}, "?"},
    };

    bench->board->threads[0].source = 2;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        enter(bench->board, cases[i].operation);
        assert_string_equal(needs(bench, in_call(bench)), cases[i].needs);
    }
}

static void requests_are_needed_or_pending(void **state)
{
    struct bench *bench = *state;
    Pb__Wait *wait;

    add_request(bench->board, message(IRECV, 2), true);
    add_request(bench->board, message(ISEND, 3), false);
    add_request(bench->board, message(ISEND, BOARD_NONE), true);
    enter(bench->board, message(WAITALL, BOARD_NONE));
    wait = in_call(bench);
    assert_string_equal(needs(bench, wait), "R2");
    assert_string_equal(brief(bench, wait->pending, wait->n_pending), "S3");
    enter(bench->board, message(WAITANY, BOARD_NONE));
    assert_string_equal(needs(bench, in_call(bench)), "R2 ?");
    wait = wait_outside(bench->arena, bench->board, NULL);
    assert_null(wait->call);
    assert_string_equal(brief(bench, wait->pending, wait->n_pending), "R2 S3");
}

static void a_loop_needs_any_of_what_it_polls_for(void **state)
{
    struct bench *bench = *state;
    Pb__Wait *wait;

    add_request(bench->board, message(IRECV, 4), false);
    for (int i = 0; i < BOARD_RECENT; i++) {
        miss(bench->board, message(TESTALL, BOARD_NONE));
        miss(bench->board, message(IPROBE, 2));
    }
    wait = in_loop(bench);
    assert_true(wait->polls && wait->needs_any);
    assert_string_equal(needs(bench, wait), "R2 R4");
    /* Seen only once, so the ring may not hold all of the loop. */
    miss(bench->board, message(IPROBE, 6));
    assert_string_equal(needs(bench, in_loop(bench)), "R2 R4 R6 ?");
}

static void alike_ranks_merge_by_peer_or_offset(void **state)
{
    struct bench *bench = *state;
    Pb__Calls *calls;

    begin(bench, 8);
    enter(bench->board, message(SENDRECV, 0));
    for (uint32_t rank = 0; rank < 8; rank++) {
        bench->board->threads[0].source = (int32_t)(rank + 1) % 8;
        add(bench, rank, rank == 3 ? 0 : LONG_MS + 8 - rank);
    }
    calls = finish(bench);
    assert_int_equal(calls->n_waits, 3);
    assert_string_equal(calls->waits[0]->ranks, "0-2,4-6");
    assert_string_equal(needs(bench, calls->waits[0]), "S0 R+1");
    assert_int_equal(calls->waits[0]->held_ms, LONG_MS + 2);
    assert_string_equal(calls->waits[1]->ranks, "3");
    assert_string_equal(needs(bench, calls->waits[2]), "S0 R0");
}

static void members_and_turns_are_merged(void **state)
{
    struct bench *bench = *state;
    struct board *board = bench->board;
    uint16_t bridge = add_communicator(board, (struct board_run){1, 2, 3});
    Pb__Communicator **list;

    add_communicator(board, (struct board_run){0, 2, 2});
    board->communicators[bridge].remote = board->communicators[2].members;
    add_communicator(board, (struct board_run){1, 1, 1});
    board->communicators[WORLD].latest[1] = (struct board_collective){BCAST, 2};
    begin(bench, 3);
    for (uint32_t rank = 0; rank < 3; rank++) {
        board->communicators[WORLD].entered = rank != 1;
        add(bench, rank, 0);
    }
    assert_int_equal(finish(bench)->n_communicators, 3);
    list = bench->calls.communicators;
    assert_string_equal(list[WORLD]->members, "0-7");
    assert_int_equal(list[WORLD]->n_turns, 2);
    assert_string_equal(list[WORLD]->turns[0]->ranks, "0,2");
    assert_string_equal(brief(bench, list[WORLD]->turns[0]->latest,
                              list[WORLD]->turns[0]->n_latest),
                        "C2");
    assert_string_equal(list[bridge]->members, "0-3,5");
    assert_string_equal(list[bridge]->first_group, "0,2");
}

static void what_does_not_fit_is_marked(void **state)
{
    struct bench *bench = *state;
    struct board *board = bench->board;
    const Pb__Wait *last;

    fill_board(board, 0, MANY);
    enter(board, message(WAITALL, BOARD_NONE));
    for (int i = 0; i < 32; i++)
        add_request(board, message(IRECV, i), true);
    for (int i = 0; i < 4; i++)
        add_communicator(board, (struct board_run){0, 2, MANY / 2});
    begin(bench, MANY);
    for (uint32_t rank = 0; rank < MANY; rank++) {
        board->requests[0].operation.tag = (int32_t)rank;
        for (uint32_t i = 1; i < board->communicator_count; i++)
            board->communicators[i].id += BOARD_COMMUNICATORS;
        add(bench, rank, 0);
    }
    assert_true(finish(bench)->more_communicators);
    assert_int_equal(bench->calls.waits[0]->n_needs, 32);
    last = bench->calls.waits[bench->calls.n_waits - 1];
    assert_true(last->n_needs < 32 && last->more_pending);
    assert_int_equal(last->needs[last->n_needs - 1]->verb, PB__VERB__OPAQUE);
}

/* Small numbers pass for indexes, and so reach further than random ones. */
static void scribble(struct board *board, unsigned *seed)
{
    size_t skipped = offsetof(struct board, flags) / sizeof(uint32_t);
    uint32_t *words = (uint32_t *)board;

    for (size_t i = skipped; i < sizeof(*board) / sizeof(*words); i++) {
        uint32_t dice = (uint32_t)rand_r(seed);

        if (dice % 8 == 0)
            words[i] = dice * dice;
        else if (dice % 8 < 4)
            words[i] = dice >> 8 & 0x30007;
    }
}

static void any_bytes_give_a_message_within_the_limit(void **state)
{
    struct bench *bench = *state;
    struct board *board = bench->board;

    begin(bench, 200);
    for (unsigned rank = 0, seed = 1; rank < 200; rank++) {
        fill_board(board, 0, 1 << 20);
        scribble(board, &seed);
        assert_true(snapshot_tidy(board));
        for (size_t i = 0; i < board->thread_count; i++)
            assert_true(wait_in_loop(bench->arena, board, &board->threads[i],
                                     BOARD_RECENT)
                            ->n_needs > 0);
        if (board->thread_count > 0)
            add(bench, rank, 0);
    }
    assert_non_null(codec_copy(bench->arena, &finish(bench)->base));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(peers_and_roots_are_world_ranks),
        TEST(requests_are_needed_or_pending),
        TEST(a_loop_needs_any_of_what_it_polls_for),
        TEST(alike_ranks_merge_by_peer_or_offset),
        TEST(members_and_turns_are_merged),
        TEST(what_does_not_fit_is_marked),
        TEST(any_bytes_give_a_message_within_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
