#include "agent/calls/operation.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

Pb__Operation *operation_opaque(struct arena *arena, const char *call)
{
    Pb__Operation *operation = codec_new(arena, &pb__operation__descriptor);

    operation->verb = PB__VERB__OPAQUE;
    operation->call = arena_strdup(arena, call);
    return operation;
}

/* Negative if it is not known. */
static int64_t world_rank(const struct board *board,
                          const struct board_group *group, int64_t rank)
{
    for (size_t i = 0; rank >= 0 && i < group->run_count; i++) {
        const struct board_run *run = &board->runs[group->first_run + i];

        if (rank < run->count)
            return run->first < 0 ? -1 : run->first + rank * run->stride;
        rank -= run->count;
    }
    return -1;
}

static void set_peer(Pb__Operation *result, int64_t peer)
{
    result->has_peer = peer >= 0;
    result->peer = result->has_peer ? (uint32_t)peer : 0;
}

static void describe_message(Pb__Operation *result, Pb__Verb verb,
                             const struct board *board,
                             const struct board_communicator *communicator,
                             const struct board_operation *operation)
{
    const struct board_group *group = communicator->remote.run_count
                                          ? &communicator->remote
                                          : &communicator->members;

    set_peer(result, world_rank(board, group, operation->peer));
    if (!result->has_peer &&
        (verb != PB__VERB__RECEIVE || operation->peer != BOARD_ANY))
        return;
    result->verb = verb;
    result->has_tag = operation->tag >= 0;
    result->tag = result->has_tag ? operation->tag : 0;
}

static void describe_collective(Pb__Operation *result,
                                const struct board *board,
                                const struct board_communicator *communicator,
                                const struct board_operation *operation)
{
    if (operation->sequence == 0)
        return;
    result->verb = PB__VERB__COLLECTIVE;
    result->has_sequence = true;
    result->sequence = operation->sequence;
    /* The two sides of an intercommunicator name a root differently. */
    if (!communicator->remote.run_count)
        set_peer(result,
                 world_rank(board, &communicator->members, operation->peer));
}

static Pb__Operation *describe(struct arena *arena, const struct board *board,
                               const struct board_operation *operation,
                               enum board_kind kind)
{
    bool sends = kind == BOARD_SEND || kind == BOARD_EXCHANGE;
    bool is_message = sends || kind == BOARD_RECEIVE;
    const struct board_communicator *communicator;
    Pb__Operation *result;

    if (is_message && operation->peer == BOARD_NONE)
        return NULL;
    result = operation_opaque(arena, board->calls[operation->call].name);
    if (operation->communicator == BOARD_NO_INDEX ||
        (!is_message && kind != BOARD_COLLECTIVE && kind != BOARD_FINALIZE))
        return result;
    communicator = &board->communicators[operation->communicator];
    result->has_communicator = true;
    result->communicator = communicator->id;
    if (is_message)
        describe_message(result, sends ? PB__VERB__SEND : PB__VERB__RECEIVE,
                         board, communicator, operation);
    else
        describe_collective(result, board, communicator, operation);
    return result;
}

Pb__Operation *operation_of(struct arena *arena, const struct board *board,
                            const struct board_operation *operation)
{
    return describe(arena, board, operation,
                    board->calls[operation->call].kind);
}

Pb__Operation *operation_of_source(struct arena *arena,
                                   const struct board *board,
                                   const struct board_thread *thread)
{
    struct board_operation receive = thread->current;

    receive.peer = thread->source;
    receive.tag = thread->source_tag;
    return describe(arena, board, &receive, BOARD_RECEIVE);
}

bool operation_has_partner(const Pb__Operation *operation)
{
    return operation->verb != PB__VERB__COLLECTIVE &&
           (operation->has_peer || operation->has_peer_offset);
}

uint64_t operation_hash(uint64_t hash, const Pb__Operation *operation)
{
    bool has_partner = operation_has_partner(operation);
    const uint64_t facts[] = {
        operation->verb,
        operation->communicator,
        has_partner,
        operation->has_peer && !has_partner ? 1 + (uint64_t)operation->peer : 0,
        operation->has_tag ? 1 + (uint64_t)operation->tag : 0,
        operation->sequence,
    };

    return hash_bytes(hash_text(hash, operation->call), facts, sizeof(facts));
}

bool operation_equal(const Pb__Operation *a, const Pb__Operation *b)
{
    return a->peer == b->peer && a->tag == b->tag && a->verb == b->verb &&
           a->communicator == b->communicator && a->sequence == b->sequence &&
           a->has_peer == b->has_peer && a->has_tag == b->has_tag &&
           text_equal(a->call, b->call);
}
