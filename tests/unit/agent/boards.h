/* boards.h - builds the boards that a probe would publish. */
#ifndef TESTS_BOARDS_H
#define TESTS_BOARDS_H

#include <stdio.h>
#include <string.h>

#include "agent/calls/snapshot.h"

enum {
    SEND = 1,
    RECV,
    SENDRECV,
    BCAST,
    ISEND,
    IRECV,
    WAITALL,
    WAITANY,
    IPROBE,
    TESTALL,
    CALLS
};

enum {
    WORLD = 0,
    WORLD_ID = 100,
    TID = 7
};

/* Returns its index. */
static inline uint16_t add_communicator(struct board *board,
                                        struct board_run members)
{
    uint16_t index = (uint16_t)board->communicator_count++;
    struct board_communicator *communicator = &board->communicators[index];

    communicator->id = WORLD_ID + index;
    snprintf(communicator->name, sizeof(communicator->name), "c%u", index);
    communicator->members = (struct board_group){board->run_count, 1};
    board->runs[board->run_count++] = members;
    return index;
}

/* With one thread, which is outside MPI. */
static inline void fill_board(struct board *board, int32_t rank, int32_t size)
{
    static const struct board_call calls[CALLS] = {
        [SEND] = {"MPI_Send", BOARD_SEND, BOARD_BLOCKS},
        [RECV] = {"MPI_Recv", BOARD_RECEIVE, BOARD_BLOCKS},
        [SENDRECV] = {"MPI_Sendrecv", BOARD_EXCHANGE, BOARD_BLOCKS},
        [BCAST] = {"MPI_Bcast", BOARD_COLLECTIVE, BOARD_BLOCKS},
        [ISEND] = {"MPI_Isend", BOARD_SEND, BOARD_STARTS},
        [IRECV] = {"MPI_Irecv", BOARD_RECEIVE, BOARD_STARTS},
        [WAITALL] = {"MPI_Waitall", BOARD_AWAIT_ALL, BOARD_BLOCKS},
        [WAITANY] = {"MPI_Waitany", BOARD_AWAIT_ANY, BOARD_BLOCKS},
        [IPROBE] = {"MPI_Iprobe", BOARD_RECEIVE, BOARD_POLLS},
        [TESTALL] = {"MPI_Testall", BOARD_AWAIT_ALL, BOARD_POLLS},
    };

    memset(board, 0, sizeof(*board));
    board->magic = BOARD_MAGIC;
    board->version = BOARD_VERSION;
    board->rank = rank;
    board->size = size;
    board->call_count = CALLS;
    memcpy(board->calls, calls, sizeof(calls));
    board->thread_count = 1;
    board->threads[0].tid = TID;
    add_communicator(board, (struct board_run){0, 1, (uint32_t)size});
}

static inline struct board_operation message(uint16_t call, int32_t peer)
{
    return (struct board_operation){call, WORLD, peer, 5, 0};
}

static inline void enter(struct board *board, struct board_operation operation)
{
    board->threads[0].depth = 1;
    board->threads[0].current = operation;
}

static inline void add_request(struct board *board,
                               struct board_operation operation, bool awaited)
{
    struct board_thread *thread = &board->threads[0];

    if (awaited && thread->awaited_count < BOARD_AWAITED)
        thread->awaited[thread->awaited_count] = (uint16_t)board->request_count;
    thread->awaited_count += awaited;
    board->requests[board->request_count++].operation = operation;
}

static inline void miss(struct board *board, struct board_operation poll)
{
    struct board_thread *thread = &board->threads[0];

    thread->current = poll;
    thread->polled[thread->empty_polls++ % BOARD_RECENT] = poll;
}

#endif
