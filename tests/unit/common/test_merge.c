#include "common/stack/merge.h"
#include "tests/unit/common/scene.h"

#define S(state) PB__STATE__##state

static Pb__Group **merged(struct scene *scene, Pb__Group *const *groups,
                          size_t total, size_t *count)
{
    struct merge *merge = merge_create();
    Pb__Group **result;

    for (size_t i = 0; i < total; i++)
        merge_add(merge, groups[i]);
    result = merge_groups(merge, scene->arena, count);
    merge_destroy(merge);
    return result;
}

static size_t count_of_pair(struct scene *scene, Pb__Group *a, Pb__Group *b)
{
    size_t count;

    merged(scene, (Pb__Group *[]){a, b}, 2, &count);
    return count;
}

static void which_stacks_are_alike(void **state)
{
    static const struct {
        size_t groups;
        Pb__State state;
        const char *calls[2];
        const char *stacks[2];
    } cases[] = {
        {1,
         S(WAITING),
         {"MPI_Recv", "MPI_Recv"},
         {"main:1 > *a", "main:1 > *b > *c"}},
        {2, S(WAITING), {"MPI_Recv", "MPI_Send"}, {"main:1", "main:1"}},
        {2, S(WAITING), {"MPI_Recv", "MPI_Recv"}, {"main:1", "main:2"}},
        {2,
         S(WAITING),
         {"MPI_Recv", "MPI_Recv"},
         {"main:1 > f:5", "main:2 > f:5"}},
        {1, S(WAITING), {"MPI_Recv", "MPI_Recv"}, {"main:1+10", "main:1+20"}},
        {2, S(WAITING), {"MPI_Recv", "MPI_Recv"}, {"main+10", "main+20"}},
        {2, S(WAITING), {NULL, NULL}, {"_+10@a", "_+10@b"}},
        {1, S(WAITING), {NULL, NULL}, {"~stale:3 > f:1", "f:1"}},
        {1,
         S(COMPUTING),
         {NULL, NULL},
         {"main:1 > f:5", "main:1 > f:6 > %exp"}},
        {1, S(COMPUTING), {NULL, NULL}, {"_+1 > _+50", "_+1 > _+60"}},
        {2, S(COMPUTING), {NULL, NULL}, {"main:1 > f:5", "main:2 > f:5"}},
        {2, S(COMPUTING), {NULL, NULL}, {"main:1 > f:5", "main:1 > g:5"}},
        {1, S(STOPPED), {NULL, NULL}, {"f:5", "f:6"}},
        {2, S(STOPPED), {"MPI_Recv", "MPI_Recv"}, {"f:5", "f:6"}},
        {1, S(POLLING), {"MPI_Test", "MPI_Iprobe"}, {"f:5", "f:6"}},
        {2, S(SLEEPING), {NULL, NULL}, {"f:5 > %sleep", "f:6 > %sleep"}},
        {1, S(GONE), {NULL, NULL}, {"", ""}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Pb__Group *a = scene_group(*state, "0", cases[i].state,
                                   cases[i].calls[0], cases[i].stacks[0]);
        Pb__Group *b = scene_group(*state, "1", cases[i].state,
                                   cases[i].calls[1], cases[i].stacks[1]);

        if (count_of_pair(*state, a, b) != cases[i].groups)
            fail_msg("case %zu: %s and %s", i, cases[i].stacks[0],
                     cases[i].stacks[1]);
    }
}

static void state_and_flags_part_groups(void **state)
{
    Pb__Group *a = scene_group(*state, "0", S(SLEEPING), NULL, "f:1");
    Pb__Group *b = scene_group(*state, "1", S(IO), NULL, "f:1");

    assert_int_equal(count_of_pair(*state, a, b), 2);
    b->state = S(SLEEPING);
    assert_int_equal(count_of_pair(*state, a, b), 1);
    b->locked = true;
    assert_int_equal(count_of_pair(*state, a, b), 2);
    a->state = b->state = S(WAITING);
    assert_int_equal(count_of_pair(*state, a, b), 1);
    b->working = true;
    assert_int_equal(count_of_pair(*state, a, b), 2);
}

static void the_most_telling_member_stands_for_all(void **state)
{
    Pb__Group *groups[] = {
        scene_group(*state, "0", S(WAITING), "MPI_Bcast", "f:1 > *plain"),
        scene_group(*state, "1", S(WAITING), "MPI_Bcast", "f:1 > *moving"),
        scene_group(*state, "2", S(WAITING), "MPI_Bcast", "f:1 > *lock"),
        scene_group(*state, "3", S(WAITING), "MPI_Bcast", "f:1 > *plain"),
    };
    Pb__Group *group;
    size_t count;

    groups[1]->transport = "libuct.so.0";
    groups[2]->locked = true;
    group = merged(*state, groups, 2, &count)[0];
    assert_string_equal(group->frames[0]->function, "moving");
    assert_false(group->locked);

    /* Merging again, as the daemon does, loses nothing. */
    groups[2] = merged(*state, groups, 3, &count)[0];
    group = merged(*state, groups + 2, 2, &count)[0];
    assert_int_equal(count, 1);
    assert_string_equal(group->ranks, "0-3");
    assert_string_equal(group->frames[0]->function, "lock");
    assert_string_equal(group->transport, "libuct.so.0");
    assert_true(group->locked);
    assert_string_equal(group->locked_ranks, "2");
}

static void groups_come_by_lowest_rank_without_malformed_ones(void **state)
{
    Pb__Group *groups[] = {
        scene_group(*state, "7,9", S(WAITING), "MPI_Recv", "f:1"),
        scene_group(*state, "4-6", S(GONE), NULL, ""),
        scene_group(*state, "3-1", S(IO), NULL, ""),
        scene_group(*state, "", S(IO), NULL, ""),
        scene_group(*state, "2,8", S(WAITING), "MPI_Recv", "f:1"),
    };
    size_t count;
    Pb__Group **result = merged(*state, groups, COUNT_OF(groups), &count);

    assert_int_equal(count, 2);
    assert_string_equal(result[0]->ranks, "2,7-9");
    assert_string_equal(result[1]->ranks, "4-6");
}

static void a_group_speaks_only_of_its_own_ranks(UNUSED void **state)
{
    struct arena *own = arena_create();
    struct merge *merge = merge_create();
    Pb__Group group = PB__GROUP__INIT;
    const Pb__Group *merged;
    size_t count;

    group.ranks = "2-3";
    group.repeated_ranks = "3-99999999";
    merge_add(merge, &group);
    merged = merge_groups(merge, own, &count)[0];
    assert_string_equal(merged->ranks, "2-3");
    assert_string_equal(merged->repeated_ranks, "3");
    merge_destroy(merge);
    arena_destroy(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(which_stacks_are_alike),
        SCENE_TEST(state_and_flags_part_groups),
        SCENE_TEST(the_most_telling_member_stands_for_all),
        SCENE_TEST(groups_come_by_lowest_rank_without_malformed_ones),
        cmocka_unit_test(a_group_speaks_only_of_its_own_ranks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
