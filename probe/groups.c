#include "probe/groups.h"

#include <string.h>

#include "probe/abi.h"
#include "probe/publish.h"

enum {
    BATCH = 256,
    /* MPI may search the whole world for each member. */
    MAX_COMPARISONS = 1 << 24,
};

/* A list that grows in the board's unused runs. */
struct draft {
    struct board_run *runs;
    uint32_t count;
    uint32_t room;
    bool overflowed;
};

static struct draft begin(void)
{
    return (struct draft){.runs = board->runs + board->run_count,
                          .room = BOARD_RUNS - board->run_count};
}

static bool extend(struct board_run *run, int32_t rank)
{
    if ((run->first == BOARD_UNKNOWN) != (rank == BOARD_UNKNOWN))
        return false;
    if (run->count == 1)
        run->stride = rank - run->first;
    if (rank != run->first + (int64_t)run->stride * run->count)
        return false;
    run->count++;
    return true;
}

static void append(struct draft *draft, int32_t rank, uint32_t count)
{
    if (draft->count == draft->room)
        draft->overflowed = true;
    else
        draft->runs[draft->count++] = (struct board_run){rank, 1, count};
}

/* Runs are never freed, so a list that is there already is shared. */
static struct board_group commit(const struct draft *draft)
{
    uint32_t used = board->run_count;

    if (draft->overflowed || !draft->count)
        return (struct board_group){0};
    for (uint32_t first = 0; first + draft->count <= used; first++) {
        if (memcmp(board->runs + first, draft->runs,
                   draft->count * sizeof(*draft->runs)) == 0)
            return (struct board_group){first, draft->count};
    }
    PUBLISH(board->run_count, used + draft->count);
    return (struct board_group){used, draft->count};
}

struct board_group groups_range(int first, int count)
{
    struct draft draft = begin();

    append(&draft, first, count);
    return commit(&draft);
}

static bool translate(word members, word world, struct group *group)
{
    struct draft draft = begin();
    int size, wanted, own[BATCH], ranks[BATCH];

    if (abi.group_size(members, &size) != ABI_SUCCESS)
        return false;
    group->digest = groups_mix(0, size);
    group->whole = (int64_t)size * board->size <= MAX_COMPARISONS;
    wanted = group->whole ? size : 1;
    for (int done = 0; done < wanted; done += BATCH) {
        int count = wanted - done < BATCH ? wanted - done : BATCH;

        for (int i = 0; i < count; i++)
            own[i] = done + i;
        if (abi.group_translate_ranks(members, count, own, world, ranks) !=
            ABI_SUCCESS)
            return false;
        for (int i = 0; i < count; i++) {
            int32_t rank = ranks[i] < 0 ? BOARD_UNKNOWN : ranks[i];

            group->digest = groups_mix(group->digest, rank);
            if (!draft.count || !extend(&draft.runs[draft.count - 1], rank))
                append(&draft, rank, 1);
        }
    }
    group->published = group->whole ? commit(&draft) : (struct board_group){0};
    return true;
}

bool groups_learn(word communicator, bool remote, struct group *group)
{
    /* Both architectures keep an int in the first half of a word. */
    word members = 0, world = 0;
    bool learned = false;

    if (abi.comm_group(abi.world, &world) != ABI_SUCCESS)
        return false;
    if ((remote ? abi.comm_remote_group
                : abi.comm_group)(communicator, &members) == ABI_SUCCESS) {
        learned = translate(members, world, group);
        abi.group_free(&members);
    }
    abi.group_free(&world);
    return learned;
}
