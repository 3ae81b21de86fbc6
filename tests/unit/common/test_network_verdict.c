#include "tests/unit/common/scene.h"

/* Node nN has address 10.0.0.N and ranks 2N-2 and 2N-1. dead lists the last
 * digit of each address that does not answer it. */
static Pb__Network *add_node(struct scene *scene, int number, const char *dead)
{
    struct arena *arena = scene->arena;
    Pb__Network *network = codec_new(arena, &pb__network__descriptor);
    Pb__Address *own = codec_new(arena, &pb__address__descriptor);

    own->address = arena_printf(arena, "10.0.0.%d", number);
    own->ranks = arena_printf(arena, "%d-%d", 2 * number - 2, 2 * number - 1);
    ARENA_APPEND(arena, network->addresses, network->n_addresses, own);
    for (; *dead; dead++) {
        Pb__DeadLink *link = codec_new(arena, &pb__dead_link__descriptor);

        link->ranks = own->ranks;
        link->address = own->address;
        link->peer_address = arena_printf(arena, "10.0.0.%c", *dead);
        link->silent_ms = 9000;
        ARENA_APPEND(arena, network->dead_links, network->n_dead_links, link);
    }
    scene_node(scene, arena_printf(arena, "n%d", number))->network = network;
    scene_add(scene, own->ranks, PB__STATE__WAITING, "MPI_Allreduce", "main:1");
    return network;
}

static void expect(struct scene *scene, const char *verdict)
{
    const json_t *incident = scene_diagnose(scene, 6);
    char *nodes = json_dumps(json_object_get(incident, "culprit_nodes"), 0);

    assert_string_equal(
        arena_printf(
            scene->arena, "%s %s %s",
            json_string_value(json_object_get(incident, "kind")),
            json_string_value(json_object_get(incident, "culprit_ranks")),
            arena_take(scene->arena, nodes)),
        verdict);
}

static void the_node_that_does_not_answer_is_behind_the_cut(void **state)
{
    add_node(*state, 1, "3");
    add_node(*state, 2, "");
    add_node(*state, 3, "");
    expect(*state, "network_stall 4-5 [\"n1\", \"n3\"]");
}

static void so_is_the_one_that_reaches_nobody(void **state)
{
    add_node(*state, 1, "");
    add_node(*state, 2, "13");
    add_node(*state, 3, "");
    expect(*state, "network_stall 2-3 [\"n1\", \"n2\", \"n3\"]");
}

static void a_dead_outside_server_is_only_a_note(void **state)
{
    struct scene *scene = *state;
    Pb__Network *network = add_node(scene, 1, "9");
    Pb__PortFault *fault = codec_new(scene->arena, &pb__port_fault__descriptor);
    char *notes;

    fault->port = "mlx5_0/1";
    fault->counter = "symbol_error";
    fault->rise = 7;
    ARENA_APPEND(scene->arena, network->port_faults, network->n_port_faults,
                 fault);
    add_node(scene, 2, "");
    add_node(scene, 3, "");
    expect(scene, "collective_stall  []");
    notes = arena_take(
        scene->arena, json_dumps(json_object_get(scene->incident, "notes"), 0));
    assert_non_null(strstr(notes, "from n1 to 10.0.0.9 go unanswered"));
    assert_non_null(strstr(notes, "mlx5_0/1 of n1, symbol_error rose by 7"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(the_node_that_does_not_answer_is_behind_the_cut),
        SCENE_TEST(so_is_the_one_that_reaches_nobody),
        SCENE_TEST(a_dead_outside_server_is_only_a_note),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
