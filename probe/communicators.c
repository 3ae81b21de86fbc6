#include "probe/communicators.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "probe/groups.h"
#include "probe/requests.h"

enum {
    KEPT_RETIRED = 16,
    OCCASIONS = 1024,
};

_Static_assert(BOARD_COMMUNICATORS <= UINT8_MAX + 1, "a hint is one byte");

word communicators_handles[BOARD_COMMUNICATORS];
uint8_t communicators_hints[1 << COMMUNICATORS_HINT_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t retired_as[BOARD_COMMUNICATORS]; /* from 1; 0 while in use */
static uint64_t retirements;
/* How often the same members have made a communicator in the same way. */
static struct {
    uint64_t digest;
    uint64_t count;
} occasions[OCCASIONS];

uint16_t communicators_find(word argument)
{
    word handle = argument & abi.mask;
    uint8_t *hint =
        &communicators_hints[abi_hash(handle, COMMUNICATORS_HINT_BITS)];
    uint32_t count =
        __atomic_load_n(&board->communicator_count, __ATOMIC_ACQUIRE);
    uint16_t index;

    if (!handle)
        return BOARD_NO_INDEX;
    if (communicators_guess(handle, &index))
        return index;
    for (uint32_t i = 0; i < count; i++) {
        if (__atomic_load_n(&communicators_handles[i], __ATOMIC_RELAXED) ==
            handle) {
            __atomic_store_n(hint, i, __ATOMIC_RELAXED);
            return i;
        }
    }
    return BOARD_NO_INDEX;
}

static void retire(uint16_t index)
{
    PUBLISH(communicators_handles[index], 0);
    retired_as[index] = ++retirements;
}

/* Nothing that referred to the old occupant may be taken for the new one's. */
static void evict(uint16_t index)
{
    PUBLISH(board->communicators[index].id, 0);
    requests_orphan(index);
    for (uint32_t i = 0; i < board->thread_count; i++) {
        struct board_thread *slot = &board->threads[i];

        for (int n = 0; n < BOARD_RECENT; n++) {
            operation_orphan(&slot->recent[n], index);
            operation_orphan(&slot->polled[n], index);
        }
        operation_orphan(&slot->current, index);
    }
}

static uint16_t find_room(void)
{
    uint32_t count = board->communicator_count, retired = 0;
    uint16_t oldest = BOARD_NO_INDEX;

    for (uint32_t i = 0; i < count; i++) {
        if (retired_as[i] && (!retired++ || retired_as[i] < retired_as[oldest]))
            oldest = i;
    }
    if (retired <= KEPT_RETIRED && count < BOARD_COMMUNICATORS)
        return count;
    if (retired)
        evict(oldest);
    return oldest;
}

static void insert(word handle, struct board_communicator entry)
{
    uint16_t index = find_room();
    uint64_t id = entry.id ? entry.id : 1;

    if (index == BOARD_NO_INDEX)
        return;
    entry.id = 0;
    PUBLISH_FENCE();
    board->communicators[index] = entry;
    retired_as[index] = 0;
    PUBLISH(board->communicators[index].id, id);
    PUBLISH(communicators_handles[index], handle);
    publish_count(&board->communicator_count, index + 1);
}

void communicators_start(int rank, int size)
{
    insert(abi.world,
           (struct board_communicator){.id = 1,
                                       .name = "MPI_COMM_WORLD",
                                       .members = groups_range(0, size)});
    insert(abi.self,
           (struct board_communicator){.id = groups_mix(2, rank),
                                       .name = "MPI_COMM_SELF",
                                       .members = groups_range(rank, 1)});
}

/* Tells apart communicators that have no common parent to count them. */
static bool number_occasion(uint64_t *digest)
{
    for (int i = 0; i < OCCASIONS; i++) {
        if (occasions[i].count && occasions[i].digest != *digest)
            continue;
        occasions[i].digest = *digest;
        *digest = groups_mix(*digest, ++occasions[i].count);
        return true;
    }
    return false;
}

/* Fills in the groups, and an id from what every member knows alike. */
static bool derive(word handle, enum shape shape, struct board_operation origin,
                   struct board_communicator *entry)
{
    struct group local, remote = {.whole = true};
    int is_inter;

    if (abi.comm_test_inter(handle, &is_inter) != ABI_SUCCESS ||
        !groups_learn(handle, false, &local) ||
        (is_inter && !groups_learn(handle, true, &remote)))
        return false;
    entry->members = local.published;
    entry->remote = remote.published;
    /* Without its remote group it would pass for an intracommunicator. */
    if (is_inter && !remote.published.run_count)
        return false;
    entry->id = groups_mix(entry->id, local.digest + remote.digest);
    if (shape != SHAPE_SUBSET && shape != SHAPE_BRIDGE)
        return true;
    entry->id = groups_mix(entry->id, origin.tag);
    return local.whole && remote.whole && number_occasion(&entry->id);
}

static void add(word handle, enum shape shape, struct board_operation origin)
{
    struct board_communicator entry = {0};
    const struct board_communicator *parent = NULL;

    /* The two sides of a bridge come from different parents. */
    if (shape != SHAPE_BRIDGE) {
        if (origin.communicator == BOARD_NO_INDEX)
            return;
        parent = &board->communicators[origin.communicator];
        entry.id = groups_mix(parent->id, origin.sequence);
    }
    if (shape == SHAPE_DUPLICATE || shape == SHAPE_START_DUPLICATE) {
        entry.members = parent->members;
        entry.remote = parent->remote;
    } else if (!derive(handle, shape, origin, &entry)) {
        return;
    }
    snprintf(entry.name, sizeof(entry.name), "%s",
             calls_described[origin.call].name);
    insert(handle, entry);
}

void communicators_add(word handle, enum shape shape,
                       struct board_operation origin)
{
    int saved = errno;

    if (handle == abi.no_communicator)
        return;
    /* It was freed unseen, if it is there. */
    communicators_retire(communicators_find(handle));
    pthread_mutex_lock(&lock);
    add(handle, shape, origin);
    pthread_mutex_unlock(&lock);
    errno = saved;
}

void communicators_name(uint16_t index, const char *name)
{
    if (index != BOARD_NO_INDEX && *name)
        strncpy(board->communicators[index].name, name,
                BOARD_COMMUNICATOR_NAME - 1);
}

void communicators_retire(uint16_t index)
{
    if (index == BOARD_NO_INDEX)
        return;
    pthread_mutex_lock(&lock);
    retire(index);
    pthread_mutex_unlock(&lock);
}

void communicators_disown(uint16_t index)
{
    if (index == BOARD_NO_INDEX)
        return;
    pthread_mutex_lock(&lock);
    retire(index);
    evict(index);
    pthread_mutex_unlock(&lock);
}
