#include "agent/watch/hunt.h"
#include "common/base/text.h"
#include "common/stack/names.h"
#include "tests/unit/unit.h"

enum {
    ENTRIES = 54,
    RANKS = 4,
    TURNS = 1000
};

/* In how many turns some rank watches entry. */
static unsigned turns_watched(size_t entry, size_t favourite)
{
    struct hunt hunts[RANKS];
    unsigned watched = 0;

    for (size_t rank = 0; rank < RANKS; rank++)
        hunts[rank] = (struct hunt){.place = rank, .favourite = favourite};
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        bool found = false;

        for (size_t i = 0; i < (size_t)RANKS * HUNT_WIRES; i++)
            found |= hunt_choose(&hunts[i / HUNT_WIRES], i % HUNT_WIRES,
                                 ENTRIES, turn * 1000, false) == entry;
        watched += found;
    }
    return watched;
}

static void a_few_ranks_cover_the_commonest_calls(UNUSED void **state)
{
    for (size_t entry = 0; entry < 4; entry++) {
        assert_int_equal(turns_watched(entry, 0), TURNS);
        assert_in_range(turns_watched(4 + entry, 0), TURNS / 3, TURNS);
        assert_in_range(turns_watched(entry, ENTRIES), TURNS / 3, TURNS);
    }
    assert_int_equal(turns_watched(ENTRIES - 1, ENTRIES), TURNS);
    assert_int_not_equal(turns_watched(ENTRIES - 1, 0), 0);
}

static void a_sweep_covers_every_entry(UNUSED void **state)
{
    for (size_t count = HUNT_WIRES; count <= ENTRIES; count++) {
        struct hunt hunt = {.place = count};
        uint64_t covered = 0;

        for (size_t i = 0; i < count * HUNT_WIRES; i++)
            covered |= UINT64_C(1)
                       << hunt_choose(&hunt, i % HUNT_WIRES, count, 7, true);
        assert_int_equal(covered, (UINT64_C(1) << count) - 1);
    }
}

/* In how many turns one of some ranks that poll watches call, in a program that
 * imports every function. */
static unsigned turns_awaited(const char *poll, const char *call, size_t ranks)
{
    Pb__Entry entries[ENTRIES], *pointers[ENTRIES];
    Pb__InspectReply program = {.n_entries = ENTRIES, .entries = pointers};
    unsigned watched = 0;

    for (size_t i = 0; i < ENTRIES; i++) {
        entries[i].call = (char *)names_tripwire_call(i);
        pointers[i] = &entries[i];
    }
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        bool found = false;

        for (size_t rank = 0; rank < ranks; rank++) {
            struct hunt hunt = {.place = rank};

            hunt_expect(&hunt, &program, poll, poll);
            for (size_t wire = 0; wire < HUNT_WIRES; wire++)
                found |= text_equal(
                    entries[hunt_choose(&hunt, wire, ENTRIES, turn, false)]
                        .call,
                    call);
        }
        watched += found;
    }
    return watched;
}

static void ranks_that_poll_watch_what_would_follow(UNUSED void **state)
{
    assert_int_equal(turns_awaited("MPI_Iprobe", "MPI_Recv", 2), TURNS);
    assert_int_equal(turns_awaited("MPI_Improbe", "MPI_Mrecv", 2), TURNS);
    assert_int_equal(turns_awaited("MPI_Testany", "MPI_Irecv", 4), TURNS);
    assert_int_equal(turns_awaited("MPI_Testall", "MPI_Start", 4), TURNS);
    assert_in_range(turns_awaited("MPI_Test", "MPI_Start", 2), TURNS * 4 / 5,
                    TURNS);
    assert_int_equal(turns_awaited(NULL, "MPI_Start", 4), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_ranks_cover_the_commonest_calls),
        cmocka_unit_test(ranks_that_poll_watch_what_would_follow),
        cmocka_unit_test(a_sweep_covers_every_entry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
