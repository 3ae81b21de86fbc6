#include "agent/calls/wait.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/wire/codec.h"

struct builder {
    struct arena *arena;
    const struct board *board;
    Pb__Wait *wait;
    bool needed[BOARD_REQUESTS];
    size_t needed_count;
};

static enum board_kind kind_of(const struct board *board,
                               const struct board_operation *operation)
{
    return board->calls[operation->call].kind;
}

static bool is_await(enum board_kind kind)
{
    return kind == BOARD_AWAIT_ALL || kind == BOARD_AWAIT_ANY;
}

static bool is_among(const Pb__Operation *operation,
                     Pb__Operation *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operation_equal(operation, others[i]))
            return true;
    }
    return false;
}

/* NULL, which needs nobody, ends a wait for any one need. */
static void add_need(struct builder *builder, Pb__Operation *need)
{
    Pb__Wait *wait = builder->wait;

    if (!need && !wait->needs_any)
        return;
    if (!need || wait->n_needs >= BOARD_AWAITED)
        need = operation_opaque(builder->arena, wait->call);
    if (!is_among(need, wait->needs, wait->n_needs))
        ARENA_APPEND(builder->arena, wait->needs, wait->n_needs, need);
}

static void add_unknown_need(struct builder *builder)
{
    add_need(builder, operation_opaque(builder->arena, builder->wait->call));
}

static void need_request(struct builder *builder, size_t index)
{
    const struct board *board = builder->board;
    const struct board_operation *request = &board->requests[index].operation;

    if (!request->call || builder->needed[index])
        return;
    builder->needed[index] = true;
    builder->needed_count++;
    add_need(builder, operation_of(builder->arena, board, request));
    /* A request has room for only one half of an exchange. */
    if (kind_of(board, request) == BOARD_EXCHANGE)
        add_unknown_need(builder);
}

static void need_awaited(struct builder *builder,
                         const struct board_thread *thread)
{
    bool unknown = thread->awaited_count > BOARD_AWAITED;

    for (size_t i = 0; i < MIN(thread->awaited_count, BOARD_AWAITED); i++) {
        if (thread->awaited[i] == BOARD_NO_INDEX)
            unknown = true;
        else
            need_request(builder, thread->awaited[i]);
    }
    if (unknown)
        add_unknown_need(builder);
}

static void add_pending(struct builder *builder)
{
    const struct board *board = builder->board;
    Pb__Wait *wait = builder->wait;
    size_t examined = 0;

    wait->more_pending = (board->flags & BOARD_MORE_REQUESTS) != 0;
    for (size_t i = 0; i < board->request_count; i++) {
        const struct board_operation *request = &board->requests[i].operation;
        Pb__Operation *operation;

        if (!request->call)
            continue;
        wait->more_pending |= kind_of(board, request) == BOARD_EXCHANGE;
        if (builder->needed[i])
            continue;
        if (examined++ == WAIT_MAX_PENDING) {
            wait->more_pending = true;
            return;
        }
        operation = operation_of(builder->arena, board, request);
        if (operation && !is_among(operation, wait->pending, wait->n_pending))
            ARENA_APPEND(builder->arena, wait->pending, wait->n_pending,
                         operation);
    }
}

static void add_recent(struct builder *builder,
                       const struct board_thread *thread)
{
    Pb__Wait *wait = builder->wait;

    for (size_t age = 1; age <= MIN(thread->completed, WAIT_MAX_RECENT);
         age++) {
        Pb__Operation *operation = operation_of(
            builder->arena, builder->board,
            &thread->recent[(thread->completed - age) % BOARD_RECENT]);

        if (operation && operation->call[0])
            ARENA_APPEND(builder->arena, wait->recent, wait->n_recent,
                         operation);
    }
}

static void begin(struct builder *builder, struct arena *arena,
                  const struct board *board, const char *call)
{
    *builder = (struct builder){.arena = arena, .board = board};
    builder->wait = codec_new(arena, &pb__wait__descriptor);
    builder->wait->call = arena_strdup(arena, call);
}

static Pb__Wait *finish(struct builder *builder,
                        const struct board_thread *thread)
{
    Pb__Wait *wait = builder->wait;

    if (wait->call && wait->n_needs == 0)
        add_unknown_need(builder);
    add_pending(builder);
    /* What did not fit among the needs is pending all the same. */
    wait->more_pending |= wait->n_needs > BOARD_AWAITED;
    if (thread)
        add_recent(builder, thread);
    return wait;
}

Pb__Wait *wait_in_call(struct arena *arena, const struct board *board,
                       const struct board_thread *thread)
{
    const struct board_call *call = &board->calls[thread->current.call];
    struct builder builder;

    begin(&builder, arena, board, call->name);
    builder.wait->needs_any = call->kind == BOARD_AWAIT_ANY;
    /* Whatever holds up a call that returns at once, it is not its peer. */
    if (call->manner != BOARD_BLOCKS)
        return finish(&builder, thread);
    if (is_await(call->kind))
        need_awaited(&builder, thread);
    else
        add_need(&builder, operation_of(arena, board, &thread->current));
    if (call->kind == BOARD_EXCHANGE)
        add_need(&builder, operation_of_source(arena, board, thread));
    return finish(&builder, thread);
}

static const struct board_operation *poll_at(const struct board_thread *thread,
                                             size_t age)
{
    return &thread->polled[(thread->empty_polls - 1 - age) % BOARD_RECENT];
}

static bool recurs(const struct board_thread *thread, size_t age, size_t count)
{
    const struct board_operation *poll = poll_at(thread, age);

    for (size_t i = 0; i < count; i++) {
        const struct board_operation *other = poll_at(thread, i);

        if (i != age && other->call == poll->call &&
            other->communicator == poll->communicator &&
            other->peer == poll->peer && other->tag == poll->tag &&
            other->sequence == poll->sequence)
            return true;
    }
    return false;
}

/* The ring does not say which requests a poll of several was for. */
static void need_every_request(struct builder *builder)
{
    const struct board *board = builder->board;
    size_t i = 0;

    while (i < board->request_count && builder->needed_count < BOARD_AWAITED)
        need_request(builder, i++);
    if (i < board->request_count || board->flags & BOARD_MORE_REQUESTS)
        add_unknown_need(builder);
}

static int compare_needs(const void *a, const void *b)
{
    const Pb__Operation *first = *(Pb__Operation *const *)a;
    const Pb__Operation *second = *(Pb__Operation *const *)b;

    if (first->peer != second->peer)
        return first->peer < second->peer ? -1 : 1;
    return (first->tag > second->tag) - (first->tag < second->tag);
}

Pb__Wait *wait_in_loop(struct arena *arena, const struct board *board,
                       const struct board_thread *thread, uint64_t polls)
{
    size_t count = MIN(polls, BOARD_RECENT);
    struct builder builder;
    bool complete = true;

    begin(&builder, arena, board, board->calls[thread->current.call].name);
    builder.wait->polls = builder.wait->needs_any = true;
    for (size_t age = 0; age < count; age++) {
        const struct board_operation *poll = poll_at(thread, age);

        if (is_await(kind_of(board, poll)))
            need_every_request(&builder);
        else
            add_need(&builder, operation_of(arena, board, poll));
        /* Otherwise the loop may be longer than the ring. */
        complete &= recurs(thread, age, count);
    }
    /* So that a loop reads the same wherever in it the thread is. */
    if (builder.wait->n_needs > 1)
        qsort(builder.wait->needs, builder.wait->n_needs, sizeof(void *),
              compare_needs);
    if (!complete)
        add_unknown_need(&builder);
    return finish(&builder, thread);
}

Pb__Wait *wait_outside(struct arena *arena, const struct board *board,
                       const struct board_thread *thread)
{
    struct builder builder;

    begin(&builder, arena, board, NULL);
    return finish(&builder, thread);
}

void wait_cut(struct arena *arena, Pb__Wait *wait, size_t most)
{
    if (wait->n_needs > most) {
        wait->n_needs = most;
        wait->needs[most - 1] = operation_opaque(arena, wait->call);
        wait->more_pending = true;
    }
    most -= wait->n_needs;
    wait->more_pending |= wait->n_pending > most;
    wait->n_pending = MIN(wait->n_pending, most);
    wait->n_recent = MIN(wait->n_recent, most - wait->n_pending);
}
