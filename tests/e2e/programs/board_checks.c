/* Four ranks make calls of every shape, and check their own boards after each.
 */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "own_board.h"

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) check(condition, #condition, __LINE__)

static const struct board *board;
static const struct board_thread *me;
static int rank, value;

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: not %s\n", rank, line, text);
    _exit(1);
}

static bool is(struct board_operation it, const char *call, int peer, int tag)
{
    return strcmp(board->calls[it.call].name, call) == 0 && it.peer == peer &&
           it.tag == tag;
}

static struct board_operation latest(void)
{
    return me->recent[(me->completed - 1) % BOARD_RECENT];
}

static int pending(void)
{
    int count = 0;

    for (uint32_t i = 0; i < board->request_count; i++)
        count += board->requests[i].operation.call != 0;
    return count;
}

static void check_group(struct board_group published, MPI_Group group)
{
    MPI_Group world;
    int size, member = 0, wanted;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &size);
    for (uint32_t i = 0; i < published.run_count; i++) {
        struct board_run run = board->runs[published.first_run + i];

        for (int n = 0; n < (int)run.count; n++, member++) {
            MPI_Group_translate_ranks(group, 1, &member, world, &wanted);
            CHECK(run.first + n * run.stride == wanted);
        }
    }
    CHECK(member == size);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

/* Its members are MPI's, and its id is theirs alone. All ranks call this. */
static void check_new(MPI_Comm comm)
{
    const struct board_communicator *entry = NULL;
    uint64_t id = 0, ids[4];
    MPI_Group group;
    int size = 0, remote_size = 0, is_inter, sharers = 0;

    if (comm != MPI_COMM_NULL) {
        MPI_Comm_set_name(comm, "mine");
        CHECK(latest().communicator != BOARD_NO_INDEX);
        entry = &board->communicators[latest().communicator];
        CHECK(strcmp(entry->name, "mine") == 0 && entry->entered == 0);
        id = entry->id;
        MPI_Comm_size(comm, &size);
        MPI_Comm_group(comm, &group);
        check_group(entry->members, group);
        MPI_Comm_test_inter(comm, &is_inter);
        if (is_inter) {
            MPI_Comm_remote_size(comm, &remote_size);
            MPI_Comm_remote_group(comm, &group);
            check_group(entry->remote, group);
        }
    }
    MPI_Allgather(&id, 1, MPI_UINT64_T, ids, 1, MPI_UINT64_T, WORLD);
    if (!entry)
        return;
    for (int i = 0; i < 4; i++)
        sharers += ids[i] == id;
    CHECK(sharers == size + remote_size);
    for (uint32_t i = 0; i < board->communicator_count; i++)
        CHECK(&board->communicators[i] == entry ||
              board->communicators[i].id != id);
}

static void make_communicators(void)
{
    MPI_Comm half, grid, bridge, comm;
    MPI_Group world, three;
    MPI_Request request;

    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    check_new(half);
    MPI_Comm_idup(half, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_new(comm);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 1}, 1, &grid);
    check_new(grid);
    MPI_Cart_sub(grid, (int[]){0, 1}, &comm);
    check_new(comm);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){3, 0, 1}, &three);
    for (int i = 0; i < 2; i++) {
        comm = MPI_COMM_NULL;
        if (rank != 2)
            MPI_Comm_create_group(WORLD, three, 0, &comm);
        check_new(comm);
        MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 0, &bridge);
        check_new(bridge);
    }
    MPI_Comm_create(WORLD, three, &comm);
    check_new(comm);
    MPI_Comm_dup(bridge, &comm);
    check_new(comm);
    MPI_Intercomm_merge(bridge, rank % 2, &comm);
    check_new(comm);
}

static void reuse_communicators(void)
{
    for (int i = 0; i < 2 * BOARD_COMMUNICATORS; i++) {
        MPI_Comm comm;

        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Barrier(comm);
        CHECK(latest().sequence == 1);
        MPI_Comm_free(&comm);
    }
}

static void poll_requests(void)
{
    uint64_t completed, empty = me->empty_polls;
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    int found, index;

    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_SELF,
              &requests[1]);
    completed = me->completed;
    MPI_Testany(2, requests, &index, &found, MPI_STATUS_IGNORE);
    MPI_Test(&requests[0], &found, MPI_STATUS_IGNORE);
    CHECK(me->completed == completed && me->empty_polls == empty + 1);
    CHECK(is(me->polled[empty % BOARD_RECENT], "MPI_Irecv", BOARD_ANY, 3));
    CHECK(is(me->current, "MPI_Testany", BOARD_NONE, BOARD_NONE) && !me->depth);
    CHECK(me->awaited_count == 1 && pending() == 1);
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    CHECK(pending() == 0 && !me->current.call);
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 4, WORLD);
    CHECK(is(latest(), "MPI_Send", BOARD_NONE, 4));
}

static void use_many_requests(void)
{
    enum {
        COUNT = 600
    };
    static MPI_Request requests[2 * COUNT];
    static MPI_Status statuses[2 * COUNT];
    static int values[COUNT];

    for (int i = 0; i < COUNT; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    CHECK(pending() == COUNT);
    for (int i = 0; i < COUNT; i++)
        MPI_Isend(&rank, 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[COUNT + i]);
    MPI_Waitall(2 * COUNT, requests, statuses);
    CHECK(pending() == 0 && me->awaited_count >= COUNT);
}

static void use_persistent_requests(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int values[2], indexes[2], count;

    for (int i = 0; i < 2; i++)
        MPI_Recv_init(&values[i], 1, MPI_INT, 0, i, MPI_COMM_SELF,
                      &requests[i]);
    for (int round = 0; round < 2; round++) {
        CHECK(pending() == 0);
        MPI_Startall(2, requests);
        CHECK(pending() == 2);
        MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
        if (round)
            MPI_Waitany(2, requests, indexes, statuses);
        else
            MPI_Waitsome(2, requests, &count, indexes, statuses);
        CHECK(pending() == 1);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
        MPI_Waitall(2, requests, statuses);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
    CHECK(pending() == 0);
}

static void write_a_file(void)
{
    uint64_t completed = me->completed;
    MPI_File file;

    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 4L * rank, &rank, 1, MPI_INT,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    CHECK(me->completed == completed + 3);
}

static void pause_outside(void)
{
    uint64_t inside_ns;

    MPI_Barrier(WORLD);
    inside_ns = me->inside_ns;
    usleep(50000);
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    CHECK(me->inside_ns - inside_ns < 40000000);
}

static int on_delete(MPI_Comm comm, int key, void *attribute, void *state)
{
    (void)comm, (void)key, (void)attribute, (void)state;
    MPI_Barrier(MPI_COMM_SELF);
    CHECK(is(latest(), "MPI_Barrier", BOARD_NONE, BOARD_NONE));
    CHECK(is(me->current, "MPI_Comm_free", BOARD_NONE, BOARD_NONE));
    usleep(50000);
    return MPI_SUCCESS;
}

static void call_from_a_callback(void)
{
    uint64_t completed, inside_ns = me->inside_ns;
    MPI_Comm comm;
    int key;

    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    completed = me->completed;
    MPI_Comm_free(&comm);
    CHECK(me->completed == completed + 2 && !me->depth);
    CHECK(me->inside_ns - inside_ns >= 40000000);
}

static int on_query(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 5, WORLD);
}

static int on_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Several times, since the first call of a kind takes another path. */
static void call_from_a_wait(void)
{
    for (int i = 0; i < 5; i++) {
        uint64_t completed = me->completed;
        MPI_Request request;
        MPI_Status status;

        MPI_Grequest_start(on_query, on_free, on_cancel, NULL, &request);
        MPI_Grequest_complete(request);
        MPI_Wait(&request, &status);
        CHECK(is(me->recent[completed % BOARD_RECENT], "MPI_Send", BOARD_NONE,
                 5));
        CHECK(is(latest(), "MPI_Wait", BOARD_NONE, BOARD_NONE));
    }
}

static void *call_once(void *slots)
{
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    *(uint32_t *)slots = board->threads[1].tid == gettid();
    return NULL;
}

static void *exchange_often(void *tag)
{
    for (int i = 0; i < 2000; i++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        int in;

        MPI_Irecv(&in, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_SELF, &requests[0]);
        MPI_Issend(&i, 1, MPI_INT, 0, *(int *)tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    return NULL;
}

static void use_threads(void)
{
    pthread_t threads[3];
    int tags[3] = {0, 1, 2};

    for (int i = 0; i <= BOARD_THREADS; i++) {
        uint32_t in_second_slot = 0;

        pthread_create(threads, NULL, call_once, &in_second_slot);
        pthread_join(threads[0], NULL);
        CHECK(in_second_slot && !board->threads[1].tid);
    }
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, exchange_often, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    CHECK(pending() == 0);
}

static void fork_a_child(void)
{
    uint64_t completed = me->completed;
    int status;

    if (fork() == 0) {
        MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        _exit(board_of("self") != NULL);
    }
    CHECK(wait(&status) > 0 && status == 0 && me->completed == completed);
}

static jmp_buf escape;

static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    CHECK(*code != MPI_SUCCESS);
    longjmp(escape, 1);
}

/* MPI may hold a lock for good after this, unless it runs without threads. */
static void jump_out_of_a_call(void)
{
    MPI_Errhandler handler;

    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (!setjmp(escape)) {
        MPI_Send(&value, 1, MPI_INT, 99, 0, WORLD);
        CHECK(false);
    }
    CHECK(!me->depth && !me->current.call);
}

int main(int argc, char **argv)
{
    bool threads = argc > 1;
    int level;

    MPI_Init_thread(&argc, &argv,
                    threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    board = board_of("self");
    CHECK(board && board->rank == rank && board->size == 4);
    me = &board->threads[0];
    poll_requests();
    use_many_requests();
    use_persistent_requests();
    if (threads) {
        use_threads();
    } else {
        make_communicators();
        reuse_communicators();
        write_a_file();
        pause_outside();
        call_from_a_callback();
        call_from_a_wait();
        fork_a_child();
        jump_out_of_a_call();
    }
    MPI_Finalize();
    CHECK(board->flags == (BOARD_FINALIZED | (threads ? BOARD_MULTIPLE : 0)));
    puts("all held");
    return 0;
}
