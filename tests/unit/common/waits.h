/* waits.h - the probe's records for a scene. */
#ifndef TESTS_WAITS_H
#define TESTS_WAITS_H

#include "tests/unit/common/scene.h"

#define WORLD 1
#define ANY (-1)

static inline Pb__Calls *waits_calls(struct scene *scene)
{
    if (!scene->report->calls) {
        scene->report->calls = codec_new(scene->arena, &pb__calls__descriptor);
        scene->report->calls->ranks = "";
    }
    return scene->report->calls;
}

/* On WORLD. peer may be ANY, which for a collective is no root. number is the
 * tag, or the collective's sequence. */
static inline Pb__Operation *waits_operation(struct scene *scene, char *call,
                                             int peer, int number)
{
    Pb__Operation *made = codec_new(scene->arena, &pb__operation__descriptor);

    made->verb = strcasestr(call, "send")   ? PB__VERB__SEND
                 : strcasestr(call, "recv") ? PB__VERB__RECEIVE
                                            : PB__VERB__COLLECTIVE;
    made->call = call;
    made->has_communicator = true;
    made->communicator = WORLD;
    made->has_peer = peer != ANY;
    made->peer = (uint32_t)peer;
    made->has_sequence = made->verb == PB__VERB__COLLECTIVE;
    made->sequence = (uint32_t)number;
    made->has_tag = !made->has_sequence;
    made->tag = number;
    return made;
}

/* Ranks that have long been in call, or without one compute. */
static inline Pb__Wait *waits_add(struct scene *scene, char *ranks, char *call)
{
    Pb__Wait *wait = codec_new(scene->arena, &pb__wait__descriptor);
    Pb__Calls *calls;

    if (call)
        scene_wait(scene, ranks, call, "main");
    else
        scene_add(scene, ranks, PB__STATE__COMPUTING, NULL, "main > solve");
    calls = waits_calls(scene);
    wait->ranks = ranks;
    wait->call = call;
    wait->held_ms = 60000;
    ARENA_APPEND(scene->arena, calls->waits, calls->n_waits, wait);
    return wait;
}

static inline Pb__Operation *waits_need(struct scene *scene, Pb__Wait *wait,
                                        char *call, int peer, int number)
{
    ARENA_APPEND(scene->arena, wait->needs, wait->n_needs,
                 waits_operation(scene, call, peer, number));
    return wait->needs[wait->n_needs - 1];
}

static inline Pb__Wait *waits_block(struct scene *scene, char *ranks,
                                    char *call, int peer, int number)
{
    Pb__Wait *wait = waits_add(scene, ranks, call);

    waits_need(scene, wait, call, peer, number);
    return wait;
}

static inline Pb__Communicator *waits_communicator(struct scene *scene,
                                                   uint64_t id, char *members)
{
    Pb__Communicator *made =
        codec_new(scene->arena, &pb__communicator__descriptor);
    Pb__Calls *calls = waits_calls(scene);

    made->id = id;
    made->name = id == WORLD ? "MPI_COMM_WORLD" : "copy";
    made->members = members;
    ARENA_APPEND(scene->arena, calls->communicators, calls->n_communicators,
                 made);
    return made;
}

/* The latest collective that ranks have entered. */
static inline void waits_turn(struct scene *scene,
                              Pb__Communicator *communicator, char *ranks,
                              char *call, int root, int sequence)
{
    Pb__Turn *turn = codec_new(scene->arena, &pb__turn__descriptor);

    turn->ranks = ranks;
    turn->entered = (uint32_t)sequence;
    ARENA_APPEND(scene->arena, turn->latest, turn->n_latest,
                 waits_operation(scene, call, root, sequence));
    ARENA_APPEND(scene->arena, communicator->turns, communicator->n_turns,
                 turn);
}

#endif
