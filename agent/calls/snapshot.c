#include "agent/calls/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/rankset.h"

#define NAME_LETTERS                                                           \
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct board *snapshot_create(void)
{
    return xcheck(aligned_alloc(_Alignof(struct board), sizeof(struct board)));
}

static void bound(uint32_t *count, uint32_t most)
{
    if (*count > most)
        *count = most;
}

bool snapshot_tidy_header(struct board *board)
{
    bound(&board->call_count, BOARD_CALLS);
    bound(&board->thread_count, BOARD_THREADS);
    bound(&board->communicator_count, BOARD_COMMUNICATORS);
    bound(&board->run_count, BOARD_RUNS);
    bound(&board->request_count, BOARD_REQUESTS);
    if (board->rank < 0 || board->rank >= board->size ||
        board->size > RANKSET_MAX_RANK) {
        board->rank = BOARD_UNKNOWN;
        board->size = 0;
    }
    return board->magic == BOARD_MAGIC && board->version == BOARD_VERSION;
}

void snapshot_tidy_call(struct board_call *call)
{
    call->name[BOARD_CALL_NAME - 1] = '\0';
    if (!text_starts_with(call->name, "MPI") ||
        call->name[strspn(call->name, NAME_LETTERS)] ||
        call->kind > BOARD_FINALIZE || call->manner > BOARD_POLLS)
        *call = (struct board_call){0};
}

static void tidy_run(const struct board *board, struct board_run *run)
{
    int64_t last;

    bound(&run->count, RANKSET_MAX_RANK);
    last = run->first + (int64_t)run->stride * ((int64_t)run->count - 1);
    if (run->first < 0 || run->first >= board->size || last < 0 ||
        last >= board->size || (run->stride == 0 && run->count > 1))
        run->first = BOARD_UNKNOWN;
}

static void tidy_group(const struct board *board, struct board_group *group)
{
    uint64_t end = (uint64_t)group->first_run + group->run_count;
    uint64_t count = 0;

    for (size_t i = group->first_run; end <= board->run_count && i < end; i++)
        count += board->runs[i].count;
    if (count == 0 || count > RANKSET_MAX_RANK)
        *group = (struct board_group){0};
}

static void tidy_communicator(const struct board *board,
                              struct board_communicator *communicator)
{
    bool joins_two = communicator->remote.run_count != 0;

    communicator->name[BOARD_COMMUNICATOR_NAME - 1] = '\0';
    text_scrub(communicator->name);
    tidy_group(board, &communicator->members);
    tidy_group(board, &communicator->remote);
    /* Or its peers would be looked up in the wrong group. */
    if (joins_two && !communicator->remote.run_count)
        communicator->members = (struct board_group){0};
    for (size_t i = 0; i < BOARD_COLLECTIVES; i++) {
        if (communicator->latest[i].call >= board->call_count)
            communicator->latest[i].call = 0;
    }
}

static void tidy_operation(const struct board *board,
                           struct board_operation *operation)
{
    if (operation->call >= board->call_count)
        operation->call = 0;
    if (operation->communicator >= board->communicator_count ||
        !board->communicators[operation->communicator].id)
        operation->communicator = BOARD_NO_INDEX;
}

static void tidy_thread(const struct board *board, struct board_thread *thread)
{
    tidy_operation(board, &thread->current);
    for (size_t i = 0; i < BOARD_RECENT; i++) {
        tidy_operation(board, &thread->recent[i]);
        tidy_operation(board, &thread->polled[i]);
    }
    for (size_t i = 0; i < BOARD_AWAITED; i++) {
        if (thread->awaited[i] >= board->request_count)
            thread->awaited[i] = BOARD_NO_INDEX;
    }
}

bool snapshot_tidy(struct board *board)
{
    if (!snapshot_tidy_header(board))
        return false;
    board->calls[0] = (struct board_call){0};
    for (size_t i = 1; i < board->call_count; i++)
        snapshot_tidy_call(&board->calls[i]);
    for (size_t i = 0; i < board->run_count; i++)
        tidy_run(board, &board->runs[i]);
    for (size_t i = 0; i < board->communicator_count; i++)
        tidy_communicator(board, &board->communicators[i]);
    for (size_t i = 0; i < board->thread_count; i++)
        tidy_thread(board, &board->threads[i]);
    for (size_t i = 0; i < board->request_count; i++)
        tidy_operation(board, &board->requests[i].operation);
    return true;
}

bool snapshot_in_call(const struct board_thread *thread,
                      const struct board_call *call)
{
    return thread->tid && thread->depth && call->name[0] &&
           call->manner != BOARD_POLLS;
}
