#include "tests/unit/common/scene.h"

static Pb__Stall *add_stall(struct scene *scene, char *ranks, char *file,
                            Pb__Storage storage)
{
    Pb__Stall *stall = codec_new(scene->arena, &pb__stall__descriptor);

    scene_add(scene, ranks, PB__STATE__IO, NULL, "main > save:7 > %write");
    stall->ranks = ranks;
    stall->call = "write";
    stall->file = file;
    stall->file_count = 1;
    stall->mount = "/scratch";
    stall->file_system = "lustre";
    stall->storage = storage;
    stall->has_stalled_ms = storage == PB__STORAGE__BLOCKS;
    stall->blocked_ms = scene->report->still_ms = 60000;
    ARENA_APPEND(scene->arena, scene->report->stalls, scene->report->n_stalls,
                 stall);
    return stall;
}

static Pb__Lock *add_lock(struct scene *scene, char *ranks, int holder)
{
    Pb__Stall *stall =
        add_stall(scene, ranks, "/scratch/a", PB__STORAGE__ANSWERS);

    stall->call = "flock";
    stall->has_stalled_ms = true;
    stall->lock = codec_new(scene->arena, &pb__lock__descriptor);
    stall->lock->kind = "flock";
    stall->lock->holder_seen = stall->lock->has_holder_rank = holder >= 0;
    stall->lock->holder_rank = (uint32_t)holder;
    return stall->lock;
}

static const char *member(const struct scene *scene, const char *name)
{
    return json_string_value(json_object_get(scene->incident, name));
}

static void expect(struct scene *scene, uint32_t size, const char *kind,
                   const char *certainty, const char *culprits)
{
    assert_non_null(scene_diagnose(scene, size));
    assert_string_equal(member(scene, "kind"), kind);
    assert_string_equal(member(scene, "certainty"), certainty);
    assert_string_equal(member(scene, "culprit_ranks"), culprits);
}

static void joins_the_stalls_of_nodes(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0", "MPI_Barrier", "main");
    add_stall(scene, "1", "/scratch/a", PB__STORAGE__BLOCKS);
    scene_node(scene, "n2");
    add_stall(scene, "2", "/scratch/b", PB__STORAGE__BLOCKS);
    add_stall(scene, "3", "/home/c", PB__STORAGE__ANSWERS)->mount = "/home";
    expect(scene, 4, "io_stall", "confirmed", "1-2");
    assert_contains(member(scene, "summary"),
                    "Ranks 1-2 are blocked in write on /scratch/a and others "
                    "(lustre at /scratch) while rank 0 waits in MPI_Barrier");
}

static void says_that_storage_answers_and_is_full(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0", "MPI_Barrier", "main");
    add_stall(scene, "1", "/scratch/a", PB__STORAGE__ANSWERS)->shortage =
        PB__SHORTAGE__NO_SPACE;
    expect(scene, 2, "io_stall", "suspected", "1");
    assert_string_equal(json_string_value(json_array_get(
                            json_object_get(scene->incident, "notes"), 0)),
                        "Storage answers. It is full.");
}

static void a_passing_write_is_no_stall(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0", "MPI_Barrier", "main");
    add_stall(scene, "1", "/scratch/a", PB__STORAGE__ANSWERS)->blocked_ms =
        2000;
    scene_diagnose(scene, 2);
    assert_string_equal(member(scene, "kind"), "rank_stuck");
}

static void confirms_a_lock_only_if_its_holder_waits(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0", "MPI_Barrier", "main");
    add_lock(scene, "1", 0);
    expect(scene, 2, "io_stall", "confirmed", "1");

    add_lock(scene, "0", 1);
    add_lock(scene, "1", 0);
    expect(scene, 2, "io_stall", "confirmed", "0-1");

    add_stall(scene, "0", "/scratch/a", PB__STORAGE__ANSWERS);
    add_lock(scene, "1", 0);
    expect(scene, 2, "io_stall", "suspected", "1");

    scene_add(scene, "0", PB__STATE__POLLING, "MPI_Test", "main");
    add_lock(scene, "1", 0);
    expect(scene, 2, "io_stall", "suspected", "1");

    scene_wait(scene, "0", "MPI_Barrier", "main");
    add_lock(scene, "1", -1);
    expect(scene, 2, "io_stall", "suspected", "1");
    assert_contains(member(scene, "summary"), "not on this node");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(joins_the_stalls_of_nodes),
        SCENE_TEST(says_that_storage_answers_and_is_full),
        SCENE_TEST(a_passing_write_is_no_stall),
        SCENE_TEST(confirms_a_lock_only_if_its_holder_waits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
