#include "common/store/history/population.h"

struct entry {
    struct population population;
    const struct run **plain;
    bool counted;
};

struct populations {
    struct arena *arena;
    struct entry **by_name;
    /* For counting. Between uses, all zero and empty. */
    uint32_t *runs_by_name;
    uint32_t *used;
    size_t used_count;
};

static struct entry *entry_for(struct populations *populations,
                               const struct lexicon_name *executable)
{
    struct entry **entry = &populations->by_name[executable->index];

    if (!*entry)
        *entry = arena_alloc(populations->arena, 1, sizeof(**entry));
    return *entry;
}

struct populations *populations_create(const struct census *census,
                                       struct arena *arena)
{
    struct populations *populations =
        arena_alloc(arena, 1, sizeof(*populations));
    size_t names = census->lexicon->count;

    populations->arena = arena;
    populations->by_name = arena_alloc(arena, names, sizeof(struct entry *));
    populations->runs_by_name = arena_alloc(arena, names, sizeof(uint32_t));
    populations->used = arena_alloc(arena, names, sizeof(uint32_t));
    for (uint32_t i = 0; i < census->run_count; i++) {
        const struct run *run = census->runs[i];

        for (size_t j = 0; j < run->program_count; j++) {
            struct entry *entry =
                entry_for(populations, run->programs[j].executable);
            struct population *its = &entry->population;

            if (run->program_count == 1)
                ARENA_APPEND(arena, entry->plain, its->plain_count, run);
            else
                ARENA_APPEND(arena, its->mixed, its->mixed_count, i);
        }
    }
    return populations;
}

static void note(struct populations *populations, uint32_t name)
{
    if (populations->runs_by_name[name]++ == 0)
        populations->used[populations->used_count++] = name;
}

static struct population_usages take_notes(struct populations *populations)
{
    struct population_usages usages = {
        arena_alloc(populations->arena, populations->used_count,
                    sizeof(struct population_usage)),
        populations->used_count};

    for (size_t i = 0; i < usages.count; i++) {
        uint32_t name = populations->used[i];

        usages.items[i] =
            (struct population_usage){name, populations->runs_by_name[name]};
        populations->runs_by_name[name] = 0;
    }
    populations->used_count = 0;
    return usages;
}

static void count(struct populations *populations, struct entry *entry)
{
    struct population *population = &entry->population;

    for (size_t i = 0; i < population->plain_count; i++) {
        const struct run_nodes *nodes = &entry->plain[i]->nodes;

        for (size_t j = 0; j < nodes->count; j++)
            note(populations, nodes->indexes[j]);
    }
    population->nodes = take_notes(populations);
    for (size_t i = 0; i < population->plain_count; i++) {
        const struct run *run = entry->plain[i];

        if (!run->borrows && run->programs->mpi_library)
            note(populations, run->programs->mpi_library->index);
    }
    population->libraries = take_notes(populations);
    entry->counted = true;
}

const struct population *populations_of(struct populations *populations,
                                        const struct lexicon_name *executable)
{
    struct entry *entry = entry_for(populations, executable);

    if (!entry->counted)
        count(populations, entry);
    return &entry->population;
}
