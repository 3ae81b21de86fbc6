/* communicators.h - the board's communicators, by their handles.
 *
 * Looking one up takes no lock; making and freeing one does. One that does not
 * fit, or whose origin was not seen, is BOARD_NO_INDEX, and so is all that is
 * derived from it. Every function accepts that index, and keeps errno.
 */
#ifndef PROBE_COMMUNICATORS_H
#define PROBE_COMMUNICATORS_H

#include "probe/abi.h"
#include "probe/publish.h"

enum {
    COMMUNICATORS_HINT_BITS = 10,
};

INTERNAL word
    communicators_handles[BOARD_COMMUNICATORS]; /* 0 if there is none */
/* Where a handle with this hash was last found. */
INTERNAL uint8_t communicators_hints[1 << COMMUNICATORS_HINT_BITS];

uint16_t communicators_find(word argument);

/* The same without a search. Returns whether it could tell. */
HOT_INLINE bool communicators_guess(word argument, uint16_t *index)
{
    *index = __atomic_load_n(
        &communicators_hints[abi_hash(argument, COMMUNICATORS_HINT_BITS)],
        __ATOMIC_RELAXED);
    return __atomic_load_n(&communicators_handles[*index], __ATOMIC_RELAXED) ==
           (argument & abi.mask);
}

/* Counts a collective, and gives it its sequence number. MPI has the program
 * order a communicator's collectives among its threads. */
HOT_INLINE void communicators_enter(struct board_operation *collective)
{
    struct board_communicator *entry;

    if (UNLIKELY(collective->communicator == BOARD_NO_INDEX))
        return;
    entry = &board->communicators[collective->communicator];
    /* The two groups name the same root in different ways. */
    if (UNLIKELY(entry->remote.run_count))
        collective->peer = BOARD_NONE;
    collective->sequence = entry->entered + 1;
    entry->latest[collective->sequence % BOARD_COLLECTIVES].call =
        collective->call;
    entry->latest[collective->sequence % BOARD_COLLECTIVES].root =
        collective->peer;
    PUBLISH(entry->entered, collective->sequence);
}

/* Adds MPI_COMM_WORLD and MPI_COMM_SELF. */
void communicators_start(int rank, int size);

/* Adds what this call has made. */
void communicators_add(word handle, enum shape shape,
                       struct board_operation origin);

void communicators_name(uint16_t index, const char *name);

/* Its handle is no longer valid. It stays on the board for a while, since other
 * members may yet wait for this one in it. */
void communicators_retire(uint16_t index);

/* Takes it off the board: after a failed collective its count means nothing. */
void communicators_disown(uint16_t index);

#endif
