#include "tests/bench/million/hangs.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "tests/unit/common/waits.h"

#define CALLERS "main:40 > run:112 > advance:230 > step:75 > solve:310"

enum {
    PLACES = 32,
    SEQUENCE = 9000,
};

/* One node, as its agent sees it. */
struct stage {
    struct scene *scene;
    uint32_t size;
    uint32_t odd; /* the rank that differs */
    struct rankset ranks;
    /* The node's ranks, split; each is NULL if it would be empty. */
    char *odd_ranks;
    char *even_ranks;
};

static char *text_of(const struct stage *stage, const struct rankset *ranks)
{
    return ranks->range_count ? rankset_text(ranks, stage->scene->arena) : NULL;
}

static void stage_stuck(struct stage *stage)
{
    scene_wait(stage->scene, stage->even_ranks, "MPI_Allreduce", CALLERS);
    if (stage->odd_ranks)
        scene_add(stage->scene, stage->odd_ranks, PB__STATE__COMPUTING, NULL,
                  CALLERS " > converge:88");
}

static void stage_scattered(struct stage *stage)
{
    struct rankset places[PLACES] = {0};

    for (size_t i = 0; i < stage->ranks.range_count; i++) {
        struct rank_range range = stage->ranks.ranges[i];

        for (uint32_t rank = range.first; rank <= range.last; rank++)
            rankset_add(&places[(hash_number(HASH_START, rank) >> 20) % PLACES],
                        rank);
    }
    for (int i = 0; i < PLACES; i++) {
        if (places[i].range_count > 0)
            scene_wait(stage->scene, text_of(stage, &places[i]), "MPI_Recv",
                       arena_printf(stage->scene->arena, CALLERS " > halo:%d",
                                    100 + i));
        rankset_clear(&places[i]);
    }
}

static Pb__Communicator *add_world(const struct stage *stage)
{
    return waits_communicator(
        stage->scene, WORLD,
        arena_printf(stage->scene->arena, "0-%u", stage->size - 1));
}

static void stage_ring(struct stage *stage)
{
    Pb__Operation *next =
        waits_block(stage->scene, stage->even_ranks, "MPI_Send", ANY, 0)
            ->needs[0];

    next->has_peer_offset = true;
    next->peer_offset = 1;
    if (stage->odd_ranks)
        waits_block(stage->scene, stage->odd_ranks, "MPI_Send", 0, 0);
    waits_turn(stage->scene, add_world(stage), text_of(stage, &stage->ranks),
               "MPI_Barrier", ANY, SEQUENCE);
}

static void enter(const struct stage *stage, Pb__Communicator *world,
                  char *ranks, char *call)
{
    waits_block(stage->scene, ranks, call, ANY, SEQUENCE);
    waits_turn(stage->scene, world, ranks, call, ANY, SEQUENCE);
}

static void stage_absent(struct stage *stage)
{
    Pb__Communicator *world = add_world(stage);

    enter(stage, world, stage->even_ranks, "MPI_Allreduce");
    if (!stage->odd_ranks)
        return;
    waits_add(stage->scene, stage->odd_ranks, NULL);
    waits_turn(stage->scene, world, stage->odd_ranks, "MPI_Allreduce", ANY,
               SEQUENCE - 1);
}

static void stage_mismatch(struct stage *stage)
{
    Pb__Communicator *world = add_world(stage);

    enter(stage, world, stage->even_ranks, "MPI_Allreduce");
    if (stage->odd_ranks)
        enter(stage, world, stage->odd_ranks, "MPI_Barrier");
}

enum blame {
    BLAME_NONE,
    BLAME_ODD,
    BLAME_ALL,
};

static const struct hang {
    const char *name;
    void (*stage)(struct stage *stage);
    const char *kind;
    enum blame blame;
    bool proved;
} hangs[] = {
    {"stuck", stage_stuck, "rank_stuck", BLAME_ODD, false},
    {"scattered", stage_scattered, "deadlock", BLAME_NONE, false},
    {"ring", stage_ring, "deadlock", BLAME_ALL, true},
    {"absent", stage_absent, "rank_stuck", BLAME_ODD, true},
    {"mismatch", stage_mismatch, "collective_mismatch", BLAME_ODD, false},
};

/* The ranks, node after node. NULL if layout is not known. */
static uint32_t *lay_out(struct arena *arena, const char *layout,
                         uint32_t node_count)
{
    uint32_t size = node_count * HANGS_RANKS_PER_NODE;
    uint32_t *ranks = arena_alloc(arena, size, sizeof(*ranks));
    bool cyclic = text_equal(layout, "round-robin");
    unsigned short seed[3] = {1};

    for (uint32_t i = 0; i < size; i++)
        ranks[i] = cyclic ? i % HANGS_RANKS_PER_NODE * node_count +
                                i / HANGS_RANKS_PER_NODE
                          : i;
    if (!text_equal(layout, "shuffled"))
        return cyclic || text_equal(layout, "block") ? ranks : NULL;
    for (uint32_t i = size; i > 1; i--) {
        uint32_t *other = &ranks[nrand48(seed) % i];
        uint32_t rank = *other;

        *other = ranks[i - 1];
        ranks[i - 1] = rank;
    }
    return ranks;
}

static void stage_node(struct stage *stage, const struct hang *hang,
                       const uint32_t *ranks)
{
    struct rankset odd = {0};
    struct rankset even = {0};

    for (int i = 0; i < HANGS_RANKS_PER_NODE; i++) {
        rankset_add(&stage->ranks, ranks[i]);
        rankset_add(ranks[i] == stage->odd ? &odd : &even, ranks[i]);
    }
    stage->odd_ranks = text_of(stage, &odd);
    stage->even_ranks = text_of(stage, &even);
    hang->stage(stage);
    /* The two threads that Open MPI adds to each rank. */
    scene_thread(stage->scene, stage->scene->report->ranks, PB__STATE__SLEEPING,
                 "%clone > %start_thread > progress_engine > %epoll_wait");
    scene_thread(stage->scene, stage->scene->report->ranks, PB__STATE__SLEEPING,
                 "%clone > %start_thread > listen_thread > %poll");
    rankset_clear(&odd);
    rankset_clear(&even);
    rankset_clear(&stage->ranks);
}

json_t *hangs_stage(struct scene *scene, const char *layout, const char *name,
                    uint32_t node_count)
{
    const uint32_t *ranks = lay_out(scene->arena, layout, node_count);
    uint32_t size = node_count * HANGS_RANKS_PER_NODE;
    struct stage stage = {.scene = scene, .size = size, .odd = size / 3};
    const struct hang *hang = NULL;

    for (size_t i = 0; i < COUNT_OF(hangs); i++) {
        if (text_equal(hangs[i].name, name))
            hang = &hangs[i];
    }
    if (!ranks || !hang)
        return NULL;
    /* A ring's last rank alone sends to a lower one. */
    if (hang->stage == stage_ring)
        stage.odd = size - 1;
    for (size_t i = 0; i < node_count; i++) {
        scene_node(scene, arena_printf(scene->arena, "n%05zu", i));
        stage_node(&stage, hang, ranks + i * HANGS_RANKS_PER_NODE);
    }
    return json_pack("{ss sb ss so}", "kind", hang->kind, "culprit_proved",
                     hang->proved, "unseen_ranks", "", "culprit_ranks",
                     hang->blame == BLAME_ODD   ? json_sprintf("%u", stage.odd)
                     : hang->blame == BLAME_ALL ? json_sprintf("0-%u", size - 1)
                                                : json_string(""));
}
