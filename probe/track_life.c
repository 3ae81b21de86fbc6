/* track_life.c - the beginning and the end of a rank. */
#include <errno.h>

#include "probe/last_words.h"
#include "probe/track.h"

static bool has_sessions;

static bool open_board(const struct scope *scope)
{
    static bool tried;
    int saved = errno;
    bool opened = !__atomic_load_n(&tried, __ATOMIC_RELAXED) &&
                  abi_recognize(scope) &&
                  !__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED) &&
                  thread_prepare() && publish_create() && thread_enroll();

    errno = saved;
    return opened;
}

static void join_world(const struct scope *scope)
{
    int saved = errno;
    int rank, size, level;

    abi_learn_handles();
    if (abi.comm_rank(abi.world, &rank) == ABI_SUCCESS &&
        abi.comm_size(abi.world, &size) == ABI_SUCCESS &&
        abi.query_thread(&level) == ABI_SUCCESS) {
        if (level == ABI_THREAD_MULTIPLE || has_sessions)
            publish_flag(BOARD_MULTIPLE);
        board->size = size;
        communicators_start(rank, size);
        PUBLISH(board->rank, rank);
        PUBLISH(publish_library, scope->library);
    }
    errno = saved;
}

/* Nothing else is recorded until it returns, so what a tool does in its own
 * MPI_Init passes through. */
int track_init(struct invocation *in)
{
    const struct scope *scope = scope_of_caller(in->site.return_address);
    int status;

    if (!open_board(scope))
        return call_next(in);
    last_words_start();
    in->slot = thread.slot;
    status = thread_call(in, track_operation(in));
    if (status == ABI_SUCCESS)
        join_world(scope);
    in->slot->tick = 0;
    return status;
}

int track_finalize(struct invocation *in)
{
    struct board_operation operation = track_operation(in);
    int status;

    operation.communicator = communicators_find(abi.world);
    status = thread_call(in, operation);
    if (status == ABI_SUCCESS) {
        publish_flag(BOARD_FINALIZED);
        last_words_finalize();
    }
    return status;
}

int track_abort(struct invocation *in)
{
    last_words_abort((int)in->arguments[2]);
    return track_plain(in);
}

/* A session has a thread level of its own. */
int track_session(struct invocation *in)
{
    has_sessions = true;
    if (board)
        publish_flag(BOARD_MULTIPLE);
    return call_next(in);
}
