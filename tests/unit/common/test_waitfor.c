#include "common/verdict/waitfor/graph.h"
#include "common/verdict/waitfor/waitfor.h"
#include "tests/unit/common/waits.h"

static const char *text(const struct scene *scene, const char *key)
{
    return json_string_value(json_object_get(scene->incident, key));
}

static void expect(struct scene *scene, uint32_t size, const char *kind,
                   const char *culprits, bool proved)
{
    scene_diagnose(scene, size);
    assert_string_equal(text(scene, "kind"), kind);
    assert_string_equal(text(scene, "culprit_ranks"), culprits);
    assert_int_equal(
        json_is_true(json_object_get(scene->incident, "culprit_proved")),
        proved);
}

/* The ranks that are stuck whatever the rest do. The scene stays. */
static const char *knot(struct scene *scene, uint32_t size)
{
    struct evidence evidence = {
        .size = size, .nodes = scene->nodes, .node_count = scene->node_count};
    struct rankset stuck = {0};

    json_decref(waitfor_diagnose_part(&evidence, 10000, &stuck));
    stuck = rankset_move(&stuck, scene->arena);
    return rankset_text(&stuck, scene->arena);
}

static void cycle_with_a_queue(struct scene *scene)
{
    Pb__Communicator *world;

    waits_block(scene, "0", "MPI_Send", 1, 7);
    waits_block(scene, "1", "MPI_Send", 0, 7);
    waits_block(scene, "2", "MPI_Recv", ANY, 1);
    waits_block(scene, "3", "MPI_Barrier", ANY, 2);
    world = waits_communicator(scene, WORLD, "0-3");
    waits_turn(scene, world, "0-2", "MPI_Barrier", ANY, 1);
    waits_turn(scene, world, "3", "MPI_Barrier", ANY, 2);
}

static void only_the_cycle_is_blamed(void **state)
{
    struct scene *scene = *state;
    const char *signature;

    cycle_with_a_queue(scene);
    expect(scene, 4, "deadlock", "0-1", true);
    assert_string_equal(text(scene, "summary"),
                        "Rank 0 waits to send to 1 (tag 7), which waits to "
                        "send to 0 (tag 7).");
    signature = arena_strdup(scene->arena, text(scene, "signature"));
    cycle_with_a_queue(scene);
    scene->report->calls = NULL;
    expect(scene, 4, "deadlock", "", false);
    assert_string_equal(text(scene, "signature"), signature);
}

static void nothing_is_proved_through_a_rank_without_the_probe(void **state)
{
    struct scene *scene = *state;

    waits_block(scene, "0", "MPI_Recv", 1, 0);
    scene_wait(scene, "1", "MPI_Recv", "main");
    expect(scene, 2, "deadlock", "", false);
}

static void without_samples_only_a_proof_confirms(void **state)
{
    struct scene *scene = *state;

    cycle_with_a_queue(scene);
    scene->report->unsampled = true;
    expect(scene, 4, "deadlock", "0-1", true);
    assert_string_equal(text(scene, "certainty"), "confirmed");
    waits_block(scene, "0", "MPI_Send", 1, 7);
    waits_block(scene, "1", "MPI_Recv", 0, 7);
    scene->report->unsampled = true;
    expect(scene, 2, "deadlock", "", false);
    assert_string_equal(text(scene, "certainty"), "suspected");
}

static void a_chain_ends_at_the_rank_that_is_waited_for(void **state)
{
    struct scene *scene = *state;

    waits_block(scene, "0", "MPI_Recv", 1, 0);
    waits_block(scene, "1", "MPI_Recv", 3, 4);
    waits_add(scene, "2-5", NULL);
    assert_string_equal(knot(scene, 6), "");
    expect(scene, 6, "rank_stuck", "3", true);
    assert_string_equal(text(scene, "certainty"), "suspected");
    assert_contains(text(scene, "summary"), "Rank 3 computes in solve while");
}

static void a_finished_majority_is_blamed(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *world;

    waits_block(scene, "0-1", "MPI_Allreduce", ANY, 9);
    waits_add(scene, "2-7", "MPI_Finalize");
    world = waits_communicator(scene, WORLD, "0-7");
    waits_turn(scene, world, "0-1", "MPI_Allreduce", ANY, 9);
    waits_turn(scene, world, "2-7", "MPI_Allreduce", ANY, 8);
    expect(scene, 8, "collective_mismatch", "2-7", true);
}

static void who_is_wrong_in_a_mismatch_is_a_guess(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *world;

    waits_block(scene, "0-2", "MPI_Bcast", 0, 5);
    waits_block(scene, "3", "MPI_Barrier", ANY, 6);
    world = waits_communicator(scene, WORLD, "0-3");
    waits_turn(scene, world, "0-2", "MPI_Bcast", 0, 5);
    waits_turn(scene, world, "3", "MPI_Barrier", ANY, 6);
    ARENA_APPEND(scene->arena, world->turns[1]->latest,
                 world->turns[1]->n_latest,
                 waits_operation(scene, "MPI_Bcast", 3, 5));
    expect(scene, 4, "collective_mismatch", "3", false);
    assert_string_equal(text(scene, "culprit_basis"), "guess");
    assert_contains(text(scene, "summary"), "3 called MPI_Bcast with root 3");
}

static void agreement_is_a_stall(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *world;

    waits_block(scene, "0-3", "MPI_Bcast", 0, 5);
    world = waits_communicator(scene, WORLD, "0-3");
    waits_turn(scene, world, "0-2", "MPI_Bcast", 0, 5);
    waits_turn(scene, world, "3", "MPI_Bcast_c", 0, 5);
    expect(scene, 4, "collective_stall", "", false);
    assert_contains(text(scene, "next_step"), "counts and datatypes");
}

static void a_near_miss_names_what_differs(void **state)
{
    struct scene *scene = *state;

    waits_block(scene, "0", "MPI_Send", 1, 7)->needs[0]->communicator = 2;
    waits_block(scene, "1", "MPI_Recv", 0, 7);
    expect(scene, 2, "deadlock", "0-1", true);
    assert_contains(text(scene, "next_step"), "check the communicator of");
}

/* The message from rank 1 may have come already. */
static void a_wait_for_several_proves_no_cycle_through_one(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *wait = waits_add(scene, "0", "MPI_Waitall");

    waits_need(scene, wait, "MPI_Irecv", 1, 0);
    waits_need(scene, wait, "MPI_Irecv", 2, 0);
    waits_block(scene, "1", "MPI_Recv", 0, 1);
    waits_add(scene, "2", NULL);
    assert_string_equal(knot(scene, 3), "");
    expect(scene, 3, "rank_stuck", "2", false);
}

static void any_way_out_undoes_a_knot(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *first = waits_block(scene, "0", "MPI_Recv", 1, 0);
    Pb__Wait *second = waits_block(scene, "1", "MPI_Recv", 0, 0);
    protobuf_c_boolean *ways[] = {&first->polls, &first->threaded,
                                  &first->more_pending,
                                  &scene->report->groups[0]->working};
    Pb__Communicator *world = waits_communicator(scene, WORLD, "0-2");

    waits_add(scene, "2", NULL);
    assert_string_equal(knot(scene, 3), "0-1");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        *ways[i] = true;
        assert_string_equal(knot(scene, 3), "");
        *ways[i] = false;
    }
    first->held_ms = 9999;
    assert_string_equal(knot(scene, 3), "");
    first->held_ms = 10000;
    first->needs[0]->has_peer = false;
    assert_string_equal(knot(scene, 3), "");
    world->members = "0-1";
    assert_string_equal(knot(scene, 3), "0-1");
    ARENA_APPEND(scene->arena, second->pending, second->n_pending,
                 waits_operation(scene, "MPI_Isend", 0, 0));
    assert_string_equal(knot(scene, 3), "");
}

static void a_barrier_is_stuck_if_one_member_is(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *wait = waits_block(scene, "0", "MPI_Barrier", ANY, 2);
    Pb__Communicator *world = waits_communicator(scene, WORLD, "0-2");

    waits_block(scene, "1", "MPI_Recv", 0, 0);
    waits_add(scene, "2", NULL);
    waits_turn(scene, world, "1-2", "MPI_Barrier", ANY, 1);
    waits_turn(scene, world, "0", "MPI_Barrier", ANY, 2);
    assert_string_equal(knot(scene, 3), "0-1");
    wait->needs[0]->call = "MPI_Bcast";
    assert_string_equal(knot(scene, 3), "");
}

static void a_count_that_was_left_out_is_no_absence(void **state)
{
    struct scene *scene = *state;

    for (int abridged = 0; abridged <= 1; abridged++) {
        waits_block(scene, "0-1", "MPI_Barrier", ANY, 2);
        waits_turn(scene, waits_communicator(scene, WORLD, "0-2"), "0-1",
                   "MPI_Barrier", ANY, 2);
        scene_node(scene, "n2");
        waits_add(scene, "2", NULL);
        waits_calls(scene)->more_communicators = abridged;
        expect(scene, 3, "rank_stuck", "2", !abridged);
    }
}

static void need_offset(struct scene *scene, Pb__Wait *wait, char *call,
                        int offset)
{
    Pb__Operation *need = waits_need(scene, wait, call, ANY, 0);

    need->has_peer_offset = true;
    need->peer_offset = offset;
}

/* Ranks in a line, which exchange with both neighbours at each step. */
static void halo(struct scene *scene, char *ranks)
{
    Pb__Wait *wait = waits_add(scene, ranks, "MPI_Waitall");

    for (int offset = -1; offset <= 1; offset += 2) {
        need_offset(scene, wait, "MPI_Isend", offset);
        need_offset(scene, wait, "MPI_Irecv", offset);
    }
}

static void halo_end(struct scene *scene, char *rank, int peer)
{
    Pb__Wait *wait = waits_add(scene, rank, "MPI_Waitall");

    waits_need(scene, wait, "MPI_Isend", peer, 0);
    waits_need(scene, wait, "MPI_Irecv", peer, 0);
}

static void a_halo_exchange_ends_at_its_stopped_rank(void **state)
{
    struct scene *scene = *state;

    halo_end(scene, "0", 1);
    halo(scene, "1-2,4-6");
    halo_end(scene, "7", 6);
    halo(scene, "3");
    scene->report->groups[3]->state = PB__STATE__STOPPED;
    assert_string_equal(knot(scene, 8), "");
    expect(scene, 8, "rank_stuck", "3", true);
    assert_contains(text(scene, "summary"), "2 waits to receive from 3");
}

static void a_shift_is_told_by_its_receive(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *wait = waits_add(scene, "1,3-4", "MPI_Sendrecv");

    need_offset(scene, wait, "MPI_Send", 1);
    need_offset(scene, wait, "MPI_Recv", -1);
    wait = waits_block(scene, "0", "MPI_Sendrecv", 1, 0);
    waits_need(scene, wait, "MPI_Recv", 5, 0);
    wait = waits_block(scene, "5", "MPI_Sendrecv", 0, 0);
    waits_need(scene, wait, "MPI_Recv", 4, 0);
    waits_add(scene, "2", NULL);
    expect(scene, 6, "rank_stuck", "2", true);
    assert_contains(text(scene, "summary"), "3 waits to receive from 2");
}

/* Rank 0 left the loop three steps early. So 1 waits for it, 2 for 1 and 3 for
 * 2, each a step further on, while rank 4 has finished as it should. */
static void a_neighbour_that_is_ahead_is_not_proved_guilty(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *world;

    halo(scene, "1-3");
    waits_add(scene, "0,4", "MPI_Finalize");
    expect(scene, 5, "deadlock", "0,4", false);
    halo(scene, "1-3");
    waits_block(scene, "0,4", "MPI_Allreduce", ANY, 1);
    world = waits_communicator(scene, WORLD, "0-4");
    waits_turn(scene, world, "0,4", "MPI_Allreduce", ANY, 1);
    waits_turn(scene, world, "1-3", "", ANY, 0);
    expect(scene, 5, "deadlock", "0-1,3-4", false);
}

static void a_lost_halo_message_is_narrowed_to_the_neighbours(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *world;

    halo(scene, "3");
    waits_block(scene, "0-2,4-7", "MPI_Allreduce", ANY, 2);
    world = waits_communicator(scene, WORLD, "0-7");
    waits_turn(scene, world, "0-2,4-7", "MPI_Allreduce", ANY, 2);
    waits_turn(scene, world, "3", "MPI_Allreduce", ANY, 1);
    expect(scene, 8, "deadlock", "2-4", false);
    assert_contains(text(scene, "summary"), "waits to receive from");
}

static void a_wait_for_any_is_stuck_only_if_all_are(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *wait = waits_add(scene, "0", "MPI_Waitany");

    wait->needs_any = true;
    waits_need(scene, wait, "MPI_Irecv", 1, 0);
    waits_need(scene, wait, "MPI_Irecv", 3, 0);
    waits_block(scene, "1-2", "MPI_Recv", 0, 1);
    waits_add(scene, "3", NULL);
    assert_string_equal(knot(scene, 4), "");
    wait->needs[1]->peer = 2;
    assert_string_equal(knot(scene, 4), "0-2");
    expect(scene, 4, "deadlock", "0-2", true);
}

static void an_intercommunicator_proves_less(void **state)
{
    struct scene *scene = *state;
    Pb__Communicator *both;

    /* Its barrier need not wait for the caller's own group. */
    waits_block(scene, "0", "MPI_Barrier", ANY, 2);
    waits_block(scene, "1", "MPI_Recv", 0, 0);
    waits_add(scene, "2", NULL);
    both = waits_communicator(scene, WORLD, "0-2");
    both->first_group = "0-1";
    waits_turn(scene, both, "1-2", "MPI_Barrier", ANY, 1);
    waits_turn(scene, both, "0", "MPI_Barrier", ANY, 2);
    assert_string_equal(knot(scene, 3), "");
    scene_diagnose(scene, 3);

    waits_block(scene, "0-1", "MPI_Recv", ANY, 0);
    waits_add(scene, "2", NULL);
    waits_communicator(scene, WORLD, "0-2")->first_group = "0-1";
    expect(scene, 3, "rank_stuck", "2", false);
}

static void a_lost_rank_is_proved_only_if_it_is_waited_for(void **state)
{
    struct scene *scene = *state;

    for (int peer = 1; peer <= 2; peer++) {
        waits_block(scene, "0", "MPI_Recv", peer, 0);
        waits_block(scene, "1", "MPI_Recv", 0, 0);
        scene_add(scene, "2", PB__STATE__GONE, NULL, NULL);
        expect(scene, 3, "rank_lost", "2", peer == 2);
    }
}

static void nonsense_proves_nothing(void **state)
{
    struct scene *scene = *state;

    waits_block(scene, "0", "MPI_Recv", 77, 0);
    waits_block(scene, "1", "MPI_Recv", 0, 0)->ranks = "1-99999999";
    waits_block(scene, "2", "MPI_Barrier", ANY, 0);
    waits_turn(scene, waits_communicator(scene, WORLD, "x"), "9-0", "", 99, 0);
    expect(scene, 3, "deadlock", "", false);
}

static void a_ring_of_a_million_is_told_briefly(void **state)
{
    struct scene *scene = *state;
    Pb__Operation *send =
        waits_block(scene, "0-999998", "MPI_Send", ANY, 0)->needs[0];

    send->has_peer_offset = true;
    send->peer_offset = 1;
    waits_block(scene, "999999", "MPI_Send", 0, 0);
    expect(scene, 1000000, "deadlock", "0-999999", true);
    assert_contains(text(scene, "summary"), "a cycle of 1000000 ranks");
    assert_int_equal(json_array_size(json_object_get(
                         json_object_get(scene->incident, "waits"), "path")),
                     16);
}

/* Two pairs of nodes that wait for each other. Returns the last one's wait. */
static Pb__Wait *pair_nodes(struct scene *scene)
{
    Pb__Wait *wait = NULL;

    for (int node = 0; node < 4; node++) {
        static char *const ranks[] = {"0-1", "2-3", "4-5", "6-7"};

        scene_node(scene, arena_printf(scene->arena, "n%d", node));
        wait = waits_block(scene, ranks[node], "MPI_Recv", ANY, 0);
        wait->needs[0]->has_peer_offset = true;
        wait->needs[0]->peer_offset = node % 2 ? -2 : 2;
    }
    return wait;
}

/* A ninth rank is unseen, and so may go on. */
static void nodes_that_wait_alike_keep_their_own_past(void **state)
{
    struct scene *scene = *state;
    Pb__Wait *last = pair_nodes(scene);

    assert_string_equal(knot(scene, 9), "0-7");
    last->held_ms = 9999;
    assert_string_equal(knot(scene, 9), "0-3");
    last->held_ms = 10000;
    assert_string_equal(knot(scene, 9), "0-7");
    ARENA_APPEND(scene->arena, last->recent, last->n_recent,
                 waits_operation(scene, "MPI_Bsend", 4, 0));
    assert_string_equal(knot(scene, 9), "0-3");
}

/* Each of the 2^16 graphs of four vertices, against its transitive closure. */
static void knots_are_the_components_with_no_way_out(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits < 1U << 16; bits++) {
        unsigned reach[4] = {1, 2, 4, 8};
        struct graph graph;

        graph_init(&graph, 4);
        for (uint32_t i = 0; i < 16; i++) {
            if (bits >> i & 1)
                graph_link(&graph, (struct edge){.from = i / 4, .to = i % 4});
            reach[i / 4] |= (bits >> i & 1) << i % 4;
        }
        graph_solve(&graph);
        for (unsigned i = 0; i < 16; i++)
            reach[i % 4] |= reach[i % 4] >> i / 4 & 1 ? reach[i / 4] : 0;
        for (unsigned v = 0; v < 4; v++) {
            bool closed = true;

            for (unsigned w = 0; w < 4; w++)
                closed &= !(reach[v] >> w & 1) || reach[w] >> v & 1;
            assert_int_equal(graph.vertices[v].knot != 0, closed);
        }
        graph_clear(&graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(only_the_cycle_is_blamed),
        SCENE_TEST(nothing_is_proved_through_a_rank_without_the_probe),
        SCENE_TEST(without_samples_only_a_proof_confirms),
        SCENE_TEST(a_chain_ends_at_the_rank_that_is_waited_for),
        SCENE_TEST(a_finished_majority_is_blamed),
        SCENE_TEST(who_is_wrong_in_a_mismatch_is_a_guess),
        SCENE_TEST(agreement_is_a_stall),
        SCENE_TEST(a_near_miss_names_what_differs),
        SCENE_TEST(a_wait_for_several_proves_no_cycle_through_one),
        SCENE_TEST(any_way_out_undoes_a_knot),
        SCENE_TEST(a_barrier_is_stuck_if_one_member_is),
        SCENE_TEST(a_count_that_was_left_out_is_no_absence),
        SCENE_TEST(a_halo_exchange_ends_at_its_stopped_rank),
        SCENE_TEST(a_shift_is_told_by_its_receive),
        SCENE_TEST(a_neighbour_that_is_ahead_is_not_proved_guilty),
        SCENE_TEST(a_lost_halo_message_is_narrowed_to_the_neighbours),
        SCENE_TEST(a_wait_for_any_is_stuck_only_if_all_are),
        SCENE_TEST(an_intercommunicator_proves_less),
        SCENE_TEST(a_lost_rank_is_proved_only_if_it_is_waited_for),
        SCENE_TEST(nonsense_proves_nothing),
        SCENE_TEST(nodes_that_wait_alike_keep_their_own_past),
        SCENE_TEST(a_ring_of_a_million_is_told_briefly),
        cmocka_unit_test(knots_are_the_components_with_no_way_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
