/* Prints the probe's board of a process as JSON: null if it has none. */
#include <inttypes.h>

#include "own_board.h"

static const struct board *board;

static void print_operation(const char *before, struct board_operation it)
{
    printf("%s[\"%s\", %d, %d, %d, %u]", before, board->calls[it.call].name,
           it.communicator == BOARD_NO_INDEX ? -1 : it.communicator, it.peer,
           it.tag, it.sequence);
}

static void print_thread(const struct board_thread *thread)
{
    uint64_t end = thread->completed;
    uint64_t first = end < BOARD_RECENT ? 0 : end - BOARD_RECENT + 1;

    printf("\"completed\": %" PRIu64 ", \"depth\": %u", end, thread->depth);
    print_operation(", \"current\": ", thread->current);
    printf(", \"recent\": [");
    for (uint64_t n = first; n < end; n++)
        print_operation(n > first ? ", " : "",
                        thread->recent[n % BOARD_RECENT]);
    printf("], \"awaited\": [");
    for (uint32_t i = 0; i < thread->awaited_count && i < BOARD_AWAITED; i++) {
        if (thread->awaited[i] != BOARD_NO_INDEX)
            print_operation(i ? ", " : "",
                            board->requests[thread->awaited[i]].operation);
    }
    printf("]");
}

int main(int argc, char **argv)
{
    board = argc == 2 ? board_of(argv[1]) : NULL;
    if (!board || board->magic != BOARD_MAGIC) {
        puts("null");
        return 0;
    }
    printf("{\"rank\": %d, \"size\": %d, ", board->rank, board->size);
    print_thread(&board->threads[0]);
    printf(", \"ids\": [");
    for (uint32_t i = 0; i < board->communicator_count; i++)
        printf("%s%" PRIu64, i ? ", " : "", board->communicators[i].id);
    puts("]}");
    return 0;
}
