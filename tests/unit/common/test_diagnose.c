#include "common/stack/merge.h"
#include "tests/unit/common/scene.h"

#define S(state) PB__STATE__##state

static const char *text(const struct scene *scene, const char *key)
{
    return json_string_value(json_object_get(scene->incident, key));
}

static const char *dump(const struct scene *scene, const char *key)
{
    return arena_take(scene->arena,
                      json_dumps(json_object_get(scene->incident, key),
                                 JSON_ENCODE_ANY | JSON_COMPACT));
}

static void expect(struct scene *scene, uint32_t size, const char *kind,
                   const char *certainty, const char *culprits)
{
    assert_non_null(scene_diagnose(scene, size));
    assert_string_equal(text(scene, "kind"), kind);
    assert_string_equal(text(scene, "certainty"), certainty);
    assert_string_equal(text(scene, "culprit_ranks"), culprits);
}

/* One letter a rank. Capitals wait: A, B and F in collectives, R in a receive.
 */
static void add_letter(struct scene *scene, size_t rank, char letter)
{
    static const struct {
        char letter;
        Pb__State state;
        const char *call;
        const char *stack;
    } letters[] = {
        {'A', S(WAITING), "MPI_Allreduce", "main:1"},
        {'W', S(WAITING), "MPI_Allreduce", "main:1"}, /* and at work */
        {'N', S(WAITING), NULL, "main:1"},
        {'E', S(WAITING), "MPI_Allreduce", "main:2"},
        {'B', S(WAITING), "MPI_Bcast", "main:3"},
        {'F', S(WAITING), "MPI_Finalize", "main:4"},
        {'R', S(WAITING), "MPI_Recv", "main:5"},
        {'D', S(WAITING), "MPI_File_write", "main:6"},
        {'P', S(POLLING), "MPI_Iprobe", "main:7"},
        {'c', S(COMPUTING), NULL, "main:8"},
        {'s', S(SLEEPING), NULL, "main:9"},
        {'w', S(SLEEPING), NULL, "main:9"}, /* and at work */
        {'i', S(IO), NULL, "main:10"},
        {'t', S(STOPPED), NULL, "main:11"},
        {'g', S(GONE), NULL, ""},
        {'u', S(UNSEEN), NULL, ""},
    };

    for (size_t i = 0; i < COUNT_OF(letters); i++) {
        if (letters[i].letter == letter)
            scene_add(scene, arena_printf(scene->arena, "%zu", rank),
                      letters[i].state, letters[i].call, letters[i].stack)
                ->working = letter == 'W' || letter == 'w';
    }
}

static void each_picture_gets_its_kind(void **state)
{
    /* A dot is a rank that no node reports. */
    static const char *const cases[][2] = {
        {"AgA", "rank_lost confirmed 1"},
        {"gtcP", "rank_lost suspected 0"},
        {"AcA", "rank_stuck suspected 1"},
        {"Rsic", "rank_stuck suspected 1-3"},
        {"AtA", "rank_stuck confirmed 1"},
        {"Atc", "rank_stuck suspected 1"},
        {"sts", "rank_stuck suspected 1"},
        {"AWA", "rank_stuck suspected 1"},
        {"Acu.", "rank_stuck suspected 1"},
        {"RR", "deadlock confirmed "},
        {"AAAR", "deadlock confirmed "},
        {"FP", "deadlock confirmed "},
        {"AD", "deadlock confirmed "},
        {"RRu", "deadlock suspected "},
        {"ABA", "collective_mismatch confirmed 1"},
        {"AAE", "collective_mismatch confirmed 2"},
        {"FAABA", "collective_mismatch confirmed 0,3"},
        {"AABB", "collective_mismatch confirmed "},
        {"AABBF", "collective_mismatch confirmed "},
        {"AAB.", "collective_mismatch suspected "},
        {"ANNBB", "collective_mismatch confirmed 3-4"},
        {"AAA", "collective_stall confirmed "},
        {"ANA", "collective_stall confirmed "},
        {"NN", "collective_stall confirmed "},
        {"WW", "collective_stall suspected "},
        {"AAu", "collective_stall suspected "},
        {"ss", "job_idle suspected "},
        {"sgu", "job_idle suspected "},
        {"cc", "none"},
        {"cs", "none"},
        {"si", "none"},
        {"sw", "none"},
        {"tt", "none"},
        {"tc", "none"},
        {"gg", "none"},
        {"gc", "none"},
        {"uu", "none"},
        {"..", "none"},
        {"", "none"},
    };
    struct scene *scene = *state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *ranks = cases[i][0];
        const char *found = "none";

        for (size_t rank = 0; ranks[rank]; rank++)
            add_letter(scene, rank, ranks[rank]);
        if (scene_diagnose(scene, (uint32_t)strlen(ranks)))
            found = arena_printf(scene->arena, "%s %s %s", text(scene, "kind"),
                                 text(scene, "certainty"),
                                 text(scene, "culprit_ranks"));
        if (strcmp(found, cases[i][1]) != 0)
            fail_msg("%s gave \"%s\", not \"%s\"", ranks, found, cases[i][1]);
    }
}

static void a_split_by_node_points_at_the_directory(void **state)
{
    struct scene *scene = *state;

    scene_node(scene, "n10");
    scene_wait(scene, "2-7", "MPI_Allreduce", "main:5 > guess:22 > norm:31");
    scene_node(scene, "n9");
    scene_directory(scene, "/scratch/run", "xfs");
    scene_wait(scene, "0-1", "MPI_Bcast", "main:5 > guess:20 > load:88");
    expect(scene, 8, "collective_mismatch", "confirmed", "0-1");
    assert_string_equal(text(scene, "summary"),
                        "Ranks 0-1 wait in MPI_Bcast (load) while ranks 2-7 "
                        "wait in MPI_Allreduce (norm).");
    assert_string_equal(text(scene, "culprit_basis"), "guess");
    assert_string_equal(dump(scene, "culprit_nodes"), "[\"n9\"]");
    assert_string_equal(dump(scene, "split_follows_nodes"), "true");
    assert_contains(dump(scene, "parting_frame"), "\"function\":\"guess\"");
    assert_contains(dump(scene, "notes"),
                    "/scratch/run is on xfs, which is not shared");
    assert_contains(dump(scene, "groups"),
                    "{\"function\":\"load\",\"module\":\"app\",\"file\":\"/src/"
                    "app.c\",\"line\":88,");

    scene_node(scene, "n1");
    scene_directory(scene, "/scratch/run", "lustre");
    scene_wait(scene, "0-1", "MPI_Bcast", "main:1");
    scene_wait(scene, "2", "MPI_Allreduce", "main:2");
    scene_node(scene, "n2");
    scene_wait(scene, "3-7", "MPI_Allreduce", "main:2");
    expect(scene, 8, "collective_mismatch", "confirmed", "0-1");
    assert_string_equal(dump(scene, "split_follows_nodes"), "false");
    assert_contains(dump(scene, "notes"), "/scratch/run (lustre)");
}

static void one_call_from_two_places_is_told_apart(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0,2", "MPI_Barrier", "main:5 > sync:8");
    scene_wait(scene, "1", "MPI_Barrier", "main:9 > sync:8");
    expect(scene, 3, "collective_mismatch", "confirmed", "1");
    assert_contains(text(scene, "summary"),
                    "Rank 1 waits in MPI_Barrier (sync via app.c:9)");
    assert_contains(text(scene, "next_step"), "rank 1 reaches app.c:9");
    assert_contains(dump(scene, "parting_frame"), "\"main\"");
}

static void a_stall_names_transport_and_lock(void **state)
{
    struct scene *scene = *state;
    Pb__Group *group;

    scene_wait(scene, "0-2", "MPI_Alltoallv", "main:5");
    group = scene_wait(scene, "3", "MPI_Alltoallv", "main:5");
    group->locked = true;
    group->transport = "libuct.so.0";
    expect(scene, 4, "collective_stall", "confirmed", "");
    assert_string_equal(text(scene, "transport"), "libuct.so.0");
    assert_contains(text(scene, "summary"), "libuct.so.0");
    assert_contains(dump(scene, "notes"),
                    "Rank 3 waits on a lock inside libuct.so.0");
    assert_string_equal(dump(scene, "culprit_basis"), "null");
}

static void deadlocks_get_a_fitting_next_step(void **state)
{
    static const char *const cases[][3] = {
        {"MPI_Send", "MPI_Ssend", "sends before it receives"},
        {"MPI_Recv", "MPI_Mprobe", "none sends"},
        {"MPI_Recv", "MPI_Finalize", "rank 1 is already in MPI_Finalize"},
        {"MPI_Recv", "MPI_Barrier", "why rank 0 still waits"},
        {"MPI_File_write", "MPI_Barrier", "file that rank 0 uses"},
        {"MPI_Wait", "MPI_Send", "same tag"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene_wait(*state, "0", cases[i][0], "main:1");
        scene_wait(*state, "1", cases[i][1], "main:2");
        expect(*state, 2, "deadlock", "confirmed", "");
        assert_contains(text(*state, "next_step"), cases[i][2]);
    }
}

static void a_stuck_rank_s_threads_say_why(void **state)
{
    struct scene *scene = *state;

    for (int locked = 0; locked < 2; locked++) {
        scene_wait(scene, "0,2", "MPI_Barrier", "main:1");
        scene_add(scene, "1", S(SLEEPING), NULL, "main:2 > %lock")->locked =
            true;
        scene_thread(scene, locked ? "1" : "2", S(SLEEPING), "log:3 > %lock")
            ->locked = true;
        expect(scene, 3, "rank_stuck", "suspected", "1");
        assert_contains(dump(scene, "notes"),
                        locked ? "lock-order deadlock"
                               : "A thread of rank 1 is blocked on a lock");
        assert_lacks(dump(scene, "notes"), "signal");
    }
    scene_wait(scene, "0", "MPI_Barrier", "main:1");
    scene_add(scene, "1", S(SLEEPING), NULL,
              "main:2 > !_ > handler:9 > %pause");
    expect(scene, 2, "rank_stuck", "suspected", "1");
    assert_contains(dump(scene, "notes"), "crash in disguise");
    assert_string_equal(text(scene, "culprit_basis"), "observed");
}

static void two_threads_locked_at_one_place_count_as_two(void **state)
{
    struct scene *scene = *state;
    struct merge *merge = merge_create();
    Pb__Group *thread =
        scene_group(scene, "1", S(SLEEPING), NULL, "move:3 > %lock");

    scene_wait(scene, "0", "MPI_Barrier", "main:1");
    scene_add(scene, "1", S(SLEEPING), NULL, "main:2 > %pthread_join");
    thread->locked = true;
    merge_add(merge, thread);
    merge_add(merge, thread);
    scene->report->threads =
        merge_groups(merge, scene->arena, &scene->report->n_threads);
    merge_destroy(merge);
    expect(scene, 2, "rank_stuck", "suspected", "1");
    assert_contains(dump(scene, "notes"), "lock-order deadlock");
}

/* As when a stripped main() ends in a tail call. */
static void start_up_code_is_no_place(void **state)
{
    scene_add(*state, "0", S(WAITING), "MPI_Finalize",
              "_+1 > %__libc_start_main > *_");
    expect(*state, 1, "collective_stall", "confirmed", "");
    assert_string_equal(text(*state, "summary"),
                        "Rank 0 waits in MPI_Finalize.");
}

static void the_limits_of_the_evidence_are_stated(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0", "MPI_Init", "main:1");
    scene_add(scene, "1", S(COMPUTING), NULL, "main:2");
    scene_add(scene, "2", S(UNSEEN), NULL, "");
    scene->report->starting = true;
    scene->report->rung = PB__RUNG__PROC;
    expect(scene, 6, "rank_stuck", "suspected", "1");
    assert_contains(text(scene, "summary"), "During start-up, rank 1 computes");
    assert_string_equal(text(scene, "unseen_ranks"), "2-5");
    assert_string_equal(text(scene, "rung"), "proc");
    assert_contains(dump(scene, "notes"), "ranks 2-5 could not be seen");
    assert_contains(dump(scene, "notes"), "endless loop");
    assert_contains(dump(scene, "notes"), "/proc alone");
}

static void an_unsampled_call_may_be_at_work(void **state)
{
    struct scene *scene = *state;

    scene_wait(scene, "0-1", "MPI_Allreduce", "main:1");
    scene->report->rung = PB__RUNG__COUNTERS;
    expect(scene, 2, "collective_stall", "confirmed", "");
    scene_wait(scene, "0-1", "MPI_Allreduce", "main:1");
    scene->report->rung = PB__RUNG__COUNTERS;
    scene->report->unsampled = true;
    expect(scene, 2, "collective_stall", "suspected", "");
    assert_string_equal(text(scene, "rung"), "probe");
    assert_contains(dump(scene, "notes"), "without perf events");
}

static const char *signature(struct scene *scene, uint32_t size)
{
    assert_non_null(scene_diagnose(scene, size));
    return arena_strdup(scene->arena, text(scene, "signature"));
}

static void signatures_follow_the_failure_and_not_the_job(void **state)
{
    struct scene *scene = *state;
    const char *first;

    scene_wait(scene, "0", "MPI_Bcast", "main:1+10 > load:2+20");
    scene_wait(scene, "1-3", "MPI_Allreduce", "main:3 > norm:4");
    first = signature(scene, 4);
    /* Stored signatures are compared with new ones. */
    assert_string_equal(first, "bd96d2ce071ec15c");
    scene_wait(scene, "0-9", "MPI_Allreduce", "~old > main:13 > norm:14");
    scene_wait(scene, "10-49", "MPI_Bcast", "main:11+99 > load:12+77");
    assert_string_equal(signature(scene, 64), first);
    scene_wait(scene, "0", "MPI_Bcast", "main:1 > save:2");
    scene_wait(scene, "1-3", "MPI_Allreduce", "main:3 > norm:4");
    assert_string_not_equal(signature(scene, 4), first);

    scene_wait(scene, "0", "MPI_Allreduce", "main:1 > step:9");
    scene_add(scene, "1", S(COMPUTING), NULL, "main:1 > step:3 > relax:4");
    first = signature(scene, 2);
    scene_wait(scene, "0", "MPI_Allreduce", "main:1 > step:9");
    scene_add(scene, "1", S(COMPUTING), NULL, "main:1 > step:4 > dot:7 > f:1");
    scene_add(scene, "2", S(COMPUTING), NULL, "main:1 > step:2");
    assert_string_equal(signature(scene, 3), first);
}

/* Ranks are dealt round-robin, and nodes answer in no order. */
static void a_million_ranks_give_a_bounded_report(void **state)
{
    enum {
        NODES = 10000,
        RANKS_EACH = 100,
        ODD_NODES = 1000
    };
    struct scene *scene = *state;
    const json_t *omitted;

    for (uint32_t i = 0; i < NODES; i++) {
        uint32_t node = i * 7919 % NODES;
        struct rankset ranks = {0};
        const char *list;

        for (uint32_t j = 0; j < RANKS_EACH; j++)
            rankset_add(&ranks, j * NODES + node);
        list = rankset_text(&ranks, scene->arena);
        rankset_clear(&ranks);
        scene_node(scene, arena_printf(scene->arena, "n%u", node));
        if (node < ODD_NODES)
            scene_wait(scene, list, "MPI_Bcast",
                       arena_printf(scene->arena, "main:1 > f%u:1", node));
        else
            scene_wait(scene, list, "MPI_Barrier", "main:2");
    }
    assert_non_null(scene_diagnose(scene, NODES * RANKS_EACH));
    assert_contains(text(scene, "culprit_ranks"), "0-999,10000-10999,");
    assert_contains(
        text(scene, "summary"),
        "100000 ranks (0-999,...) wait in MPI_Bcast at 1000 different places");
    assert_int_equal(
        json_array_size(json_object_get(scene->incident, "culprit_nodes")),
        ODD_NODES);
    assert_int_equal(
        json_array_size(json_object_get(scene->incident, "groups")), 256);
    assert_contains(dump(scene, "groups"), "\"count\":900000");
    omitted = json_object_get(scene->incident, "omitted");
    assert_int_equal(json_integer_value(json_object_get(omitted, "ranks")),
                     (ODD_NODES - 255) * RANKS_EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(each_picture_gets_its_kind),
        SCENE_TEST(a_split_by_node_points_at_the_directory),
        SCENE_TEST(one_call_from_two_places_is_told_apart),
        SCENE_TEST(a_stall_names_transport_and_lock),
        SCENE_TEST(deadlocks_get_a_fitting_next_step),
        SCENE_TEST(a_stuck_rank_s_threads_say_why),
        SCENE_TEST(two_threads_locked_at_one_place_count_as_two),
        SCENE_TEST(start_up_code_is_no_place),
        SCENE_TEST(the_limits_of_the_evidence_are_stated),
        SCENE_TEST(an_unsampled_call_may_be_at_work),
        SCENE_TEST(signatures_follow_the_failure_and_not_the_job),
        SCENE_TEST(a_million_ranks_give_a_bounded_report),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
