#include "agent/calls/tap.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "agent/calls/snapshot.h"
#include "agent/proc/memfd.h"

enum {
    /* The board is found at most this share of the search's age late. */
    SEARCH_SHARE = 8,
    MAX_SEARCH_GAP_MS = 10000,
    TRIES = 3,
};

_Static_assert(BOARD_THREADS <= 64, "a thread has one bit of a word");

#define HEADER_BYTES offsetof(struct board, calls)
#define THREAD_HEAD_BYTES offsetof(struct board_thread, awaited_count)

static bool fetch(const struct tap *tap, void *to, size_t size, size_t offset)
{
    /* On aarch64 a system call alone need not keep two reads in order. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return size == 0 ||
           pread(tap->fd, to, size, (off_t)offset) == (ssize_t)size;
}

/* Reads a part of the board into the same place of its copy. */
static bool fetch_part(const struct tap *tap, struct board *board, void *part,
                       size_t size)
{
    return fetch(tap, part, size, (size_t)((char *)part - (char *)board));
}

static bool fetch_header(const struct tap *tap, struct board *board)
{
    return tap->found && fetch(tap, board, HEADER_BYTES, 0) &&
           snapshot_tidy_header(board);
}

void tap_search(struct tap *tap, int dir, int64_t now_ms)
{
    int64_t gap_ms;

    if (tap->found || now_ms < tap->next_search_ms)
        return;
    if (!tap->first_search_ms)
        tap->first_search_ms = now_ms;
    gap_ms = (now_ms - tap->first_search_ms) / SEARCH_SHARE;
    tap->next_search_ms =
        now_ms + (gap_ms < MAX_SEARCH_GAP_MS ? gap_ms : MAX_SEARCH_GAP_MS);
    tap->fd = memfd_open(dir, BOARD_NAME, O_RDONLY);
    tap->found = tap->fd >= 0;
}

void tap_close(struct tap *tap)
{
    if (tap->found)
        close(tap->fd);
    *tap = (struct tap){0};
}

static bool fetch_head(const struct tap *tap, size_t index,
                       struct board_thread *thread)
{
    return fetch(tap, thread, THREAD_HEAD_BYTES,
                 offsetof(struct board, threads) + index * sizeof(*thread));
}

static bool is_same_moment(const struct board_thread *a,
                           const struct board_thread *b)
{
    return a->tid == b->tid && a->completed == b->completed &&
           a->current.call == b->current.call;
}

static bool add_thread(const struct tap *tap, size_t index,
                       struct tap_totals *totals)
{
    struct board_thread thread;
    struct board_thread after;
    struct timespec now;
    uint64_t now_ns;

    if (!fetch_head(tap, index, &thread))
        return false;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    now_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    if (!fetch_head(tap, index, &after))
        return false;
    totals->completed += after.completed;
    totals->empty_polls += after.empty_polls;
    totals->inside_ns += after.inside_ns;
    totals->threads += after.tid != 0;
    if (!after.tid || !after.depth || !after.current.call)
        return true;
    totals->inside++;
    /* Otherwise the call is young, or its time has just been added. */
    if (is_same_moment(&thread, &after) &&
        thread.inside_ns == after.inside_ns &&
        thread.empty_polls == after.empty_polls && after.entered_ns &&
        after.entered_ns < now_ns)
        totals->inside_ns += now_ns - after.entered_ns;
    return true;
}

static bool add_all(const struct tap *tap, struct board *board,
                    struct tap_totals *totals)
{
    if (!fetch_header(tap, board) ||
        !fetch_part(tap, board, board->communicators,
                    board->communicator_count * sizeof(*board->communicators)))
        return false;
    totals->running = board->rank >= 0 && !(board->flags & BOARD_FINALIZED);
    for (size_t i = 0; i < board->communicator_count; i++) {
        if (board->communicators[i].id)
            totals->collectives += board->communicators[i].entered;
    }
    for (size_t i = 0; i < board->thread_count; i++) {
        if (!add_thread(tap, i, totals))
            return false;
    }
    return true;
}

bool tap_totals(const struct tap *tap, struct tap_totals *totals)
{
    struct board *board;
    bool done;

    *totals = (struct tap_totals){0};
    if (!tap->found)
        return false;
    board = snapshot_create();
    done = add_all(tap, board, totals);
    free(board);
    return done;
}

static bool glimpse_at(const struct tap *tap, size_t index,
                       struct glimpse *glimpse)
{
    struct board_thread thread;
    struct board_call call = {0};

    if (!fetch_head(tap, index, &thread))
        return false;
    if (thread.current.call && thread.current.call < BOARD_CALLS &&
        !fetch(tap, &call, sizeof(call),
               offsetof(struct board, calls) +
                   thread.current.call * sizeof(call)))
        return false;
    snapshot_tidy_call(&call);
    *glimpse = (struct glimpse){
        .tid = thread.tid,
        .in_call = snapshot_in_call(&thread, &call),
        .in_poll = thread.tid && thread.depth && call.manner == BOARD_POLLS,
        .completed = thread.completed,
        .empty_polls = thread.empty_polls,
        .inside_ns = thread.inside_ns,
        .site = thread.site,
    };
    memcpy(glimpse->call, call.name, sizeof(glimpse->call));
    return true;
}

int tap_glimpse(const struct tap *tap, struct glimpse glimpses[BOARD_THREADS])
{
    uint32_t count;
    uint64_t magic;
    uint32_t version;
    char header[HEADER_BYTES];

    if (!tap->found || !fetch(tap, header, sizeof(header), 0))
        return -1;
    memcpy(&magic, header + offsetof(struct board, magic), sizeof(magic));
    memcpy(&version, header + offsetof(struct board, version), sizeof(version));
    memcpy(&count, header + offsetof(struct board, thread_count),
           sizeof(count));
    if (magic != BOARD_MAGIC || version != BOARD_VERSION)
        return -1;
    count = MIN(count, BOARD_THREADS);
    for (size_t i = 0; i < count; i++) {
        if (!glimpse_at(tap, i, &glimpses[i]))
            return -1;
    }
    return (int)count;
}

static bool fetch_tables(const struct tap *tap, struct board *board)
{
    return fetch_part(tap, board, board->calls,
                      board->call_count * sizeof(*board->calls)) &&
           fetch_part(tap, board, board->threads,
                      board->thread_count * sizeof(*board->threads)) &&
           fetch_part(tap, board, board->communicators,
                      board->communicator_count *
                          sizeof(*board->communicators)) &&
           fetch_part(tap, board, board->runs,
                      board->run_count * sizeof(*board->runs)) &&
           fetch_part(tap, board, board->requests,
                      board->request_count * sizeof(*board->requests));
}

/* The threads' counters are read first and last, and so vouch for the rest. */
static bool read_once(const struct tap *tap, struct board *board,
                      uint64_t *torn)
{
    struct {
        int32_t tid;
        uint64_t completed;
    } before[BOARD_THREADS] = {0};
    struct board_thread head;

    if (!fetch_header(tap, board))
        return false;
    for (size_t i = 0; i < board->thread_count; i++) {
        if (!fetch_head(tap, i, &head))
            return false;
        before[i].tid = head.tid;
        before[i].completed = head.completed;
    }
    if (!fetch_header(tap, board) || !fetch_tables(tap, board))
        return false;
    *torn = 0;
    for (size_t i = 0; i < board->thread_count; i++) {
        const struct board_thread *copy = &board->threads[i];

        if (!fetch_head(tap, i, &head))
            return false;
        if (before[i].tid != head.tid ||
            before[i].completed != head.completed ||
            (!is_same_moment(copy, &head) &&
             copy->empty_polls == head.empty_polls))
            *torn |= UINT64_C(1) << i;
    }
    return true;
}

bool tap_read(const struct tap *tap, struct board *board, uint64_t *torn)
{
    for (int i = 0; i < TRIES; i++) {
        if (!read_once(tap, board, torn))
            return false;
        if (!*torn)
            break;
    }
    return snapshot_tidy(board);
}
