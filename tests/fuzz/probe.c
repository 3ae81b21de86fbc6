/* A rank's memory: the board, the last words and the page of steps. They start
 * out valid, and the input writes to them. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/calls/account.h"
#include "agent/death/testament.h"
#include "agent/steps/tale.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "inputs.pb-c.h"
#include "tests/fuzz/lib/check.h"
#include "tests/fuzz/lib/mutate.h"
#include "tests/fuzz/lib/surroundings.h"
#include "tests/unit/agent/boards.h"

#define RANKS 2

const ProtobufCMessageDescriptor *const mutate_type = &fuzz__probe__descriptor;

struct memory {
    struct board board; /* first, where a tap expects it */
    struct words words;
    struct jobpulse_page_ page;
};

struct dimension {
    size_t count;
    size_t stride;
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are paths of members */
#define MEMBER(path) (((struct memory *)0)->path)
#define AT(path) offsetof(struct memory, path), sizeof(MEMBER(path))
#define OVER(array) {COUNT_OF(MEMBER(array)), sizeof(MEMBER(array)[0])}
#define ONCE {1, 0}
#define PLAIN(path) {#path, AT(path), ONCE, ONCE}
#define ROW(table, path) {#table "." #path, AT(table[0].path), OVER(table), ONCE}
#define CELL(table, array, path) \
    {#table "." #array #path, AT(table[0].array[0] path), OVER(table), \
     OVER(table[0].array)}
#define OPERATION(kind, ...) \
    kind(__VA_ARGS__.call), kind(__VA_ARGS__.communicator), \
    kind(__VA_ARGS__.peer), kind(__VA_ARGS__.tag), kind(__VA_ARGS__.sequence)
#define MOMENT(name) \
    PLAIN(name.at_ns), PLAIN(name.kind), PLAIN(name.signal), PLAIN(name.code), \
    PLAIN(name.stack_bytes), PLAIN(name.registers)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct field {
    const char *name;
    size_t offset;
    size_t size;
    struct dimension index, item;
} fields[] = {
    {"anywhere", 0, 8, {sizeof(struct memory) / 8, 8}, ONCE},
    PLAIN(board.version), PLAIN(board.flags), PLAIN(board.rank),
    PLAIN(board.size), PLAIN(board.call_count), PLAIN(board.thread_count),
    PLAIN(board.communicator_count), PLAIN(board.run_count),
    PLAIN(board.request_count),
    ROW(board.calls, name), ROW(board.calls, kind), ROW(board.calls, manner),
    ROW(board.threads, tid), ROW(board.threads, depth),
    ROW(board.threads, completed), ROW(board.threads, empty_polls),
    ROW(board.threads, inside_ns), ROW(board.threads, entered_ns),
    ROW(board.threads, source), ROW(board.threads, source_tag),
    ROW(board.threads, awaited_count), CELL(board.threads, awaited, ),
    OPERATION(ROW, board.threads, current),
    OPERATION(CELL, board.threads, recent, ),
    OPERATION(CELL, board.threads, polled, ),
    ROW(board.communicators, id), ROW(board.communicators, name),
    ROW(board.communicators, members.first_run),
    ROW(board.communicators, members.run_count),
    ROW(board.communicators, remote.first_run),
    ROW(board.communicators, remote.run_count),
    ROW(board.communicators, entered),
    CELL(board.communicators, latest, .call),
    CELL(board.communicators, latest, .root),
    ROW(board.runs, first), ROW(board.runs, stride), ROW(board.runs, count),
    OPERATION(ROW, board.requests, operation),
    PLAIN(words.version), PLAIN(words.finalized), PLAIN(words.told_ns),
    PLAIN(words.told_signal), PLAIN(words.handled_count),
    PLAIN(words.undelivered), PLAIN(words.maps_bytes), PLAIN(words.maps),
    MOMENT(words.handled), MOMENT(words.last),
    PLAIN(page.version), PLAIN(page.changes), PLAIN(page.step), PLAIN(page.done),
    ROW(page.phases, serial), ROW(page.phases, seconds), ROW(page.phases, name),
};
/* clang-format on */

/* Files in memory, as a rank has them. They serve all runs. */
static struct memory *memories[RANKS];
static int descriptors[RANKS];

static void reset(uint32_t rank)
{
    struct memory *memory = memories[rank];

    if (!memory) {
        descriptors[rank] = surroundings_file(NULL, 0);
        CHECK(ftruncate(descriptors[rank], sizeof(*memory)) == 0);
        memory = mmap(NULL, sizeof(*memory), PROT_READ | PROT_WRITE, MAP_SHARED,
                      descriptors[rank], 0);
        CHECK(memory != MAP_FAILED);
        memories[rank] = memory;
    }
    memset(memory, 0, sizeof(*memory));
    fill_board(&memory->board, (int32_t)rank, 4);
    memory->words.magic = WORDS_MAGIC;
    memory->words.version = WORDS_VERSION;
    memory->page.magic = JOBPULSE_MAGIC_;
    memory->page.version = JOBPULSE_VERSION_;
}

static const struct field *find_field(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (text_equal(fields[i].name, name))
            return &fields[i];
    }
    return &fields[hash_text(HASH_START, name) % COUNT_OF(fields)];
}

static void write_pokes(Fuzz__Poke *const *pokes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Fuzz__Poke *poke = pokes[i];
        const struct field *field = find_field(poke->place);
        size_t offset = field->offset +
                        poke->index % field->index.count * field->index.stride +
                        poke->item % field->item.count * field->item.stride;
        const void *bytes = poke->text.len ? (void *)poke->text.data
                                           : (const void *)&poke->value;
        size_t size = poke->text.len ? poke->text.len : sizeof(poke->value);

        for (size_t rank = 0; rank < RANKS; rank++) {
            if (poke->ranks >> rank & 1)
                memcpy((char *)memories[rank] + offset, bytes,
                       MIN(size, field->size));
        }
    }
}

static void look(struct rank *rank, struct diary *diary)
{
    const struct pulse_times times = {surroundings_now_ms, 1000, 10000};
    struct glimpse glimpses[BOARD_THREADS];
    int count = tap_glimpse(&rank->tap, glimpses);
    struct tap_totals totals;

    CHECK(count <= BOARD_THREADS);
    if (count >= 0)
        pulse_update(&rank->pulse, glimpses, (size_t)count, &times);
    CHECK(!tap_totals(&rank->tap, &totals) || totals.inside <= totals.threads);
    diary_take(diary, &memories[rank->number]->page,
               sizeof(struct jobpulse_page_), 1000);
}

static void check_calls(const Pb__Calls *calls)
{
    check_ranks(calls->ranks);
    check_ranks(calls->held_ranks);
    for (size_t i = 0; i < calls->n_waits; i++)
        check_ranks(calls->waits[i]->ranks);
    for (size_t i = 0; i < calls->n_communicators; i++) {
        check_ranks(calls->communicators[i]->members);
        check_ranks(calls->communicators[i]->first_group);
    }
}

static void try_live_ranks(const Fuzz__Probe *input, struct arena *arena)
{
    struct rank ranks[RANKS] = {0};
    struct rank *list[RANKS];
    struct diary diaries[RANKS] = {0};
    struct teller tellers[RANKS];
    const struct roster roster = {.ranks = list, .count = RANKS};
    const struct world_setup setup = {.config = surroundings_config()};
    /* The rank's owner chooses the size in its environment too. */
    const struct sighting sighting = {.size = memories[0]->board.size};
    const struct scene scene = {
        .setup = &setup, .sighting = &sighting, .roster = &roster};
    Pb__Report report = surroundings_report();

    for (uint32_t i = 0; i < RANKS; i++) {
        list[i] = &ranks[i];
        ranks[i].number = i;
        ranks[i].tap = (struct tap){.found = true, .fd = descriptors[i]};
        tellers[i] = (struct teller){i, i == 1, &diaries[i]};
        look(&ranks[i], &diaries[i]);
    }
    for (size_t i = 0; i < MIN(input->n_later, 8) + 2; i++) {
        surroundings_now_ms += 3000;
        if (i < input->n_later)
            write_pokes(&input->later[i], 1);
        for (size_t rank = 0; rank < RANKS; rank++)
            look(&ranks[rank], &diaries[rank]);
    }
    report.has_round = true;
    account_sense.report(NULL, &scene, &report, arena);
    report.steps = tale_tell(tellers, RANKS, arena);
    if (report.calls)
        check_calls(report.calls);
    check_sendable(&report);
    for (size_t i = 0; i < RANKS; i++)
        pulse_clear(&ranks[i].pulse);
}

static void try_dead_rank(const struct words *words, int status)
{
    struct life *life = life_create(1, 0, 10);

    life->exited_ns = 1000;
    life->status = status;
    testament_apply(words, life);
    CHECK(life->layout.count <= LAYOUT_MAX_MAPPINGS);
    CHECK(life->told_signal >= 0 && life->told_signal < NSIG);
    CHECK(life->last.sample.stack_bytes <= WORDS_STACK_BYTES);
    CHECK(life->handled.sample.stack_bytes <= WORDS_STACK_BYTES);
    CHECK(!life->testified || (life->last.at_ns > life->born_ns &&
                               life->last.at_ns <= life->exited_ns));
    CHECK(!life->last.signal || life_is_fault(life->last.signal));
    life_destroy(life);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Fuzz__Probe *input = mutate_unpack(data, size);
    struct arena *arena;

    if (!input)
        return 0;
    surroundings_reset();
    arena = arena_create();
    for (uint32_t rank = 0; rank < RANKS; rank++)
        reset(rank);
    write_pokes(input->pokes, input->n_pokes);
    try_live_ranks(input, arena);
    try_dead_rank(&memories[0]->words, input->status);
    arena_destroy(arena);
    mutate_release(input);
    return 0;
}
