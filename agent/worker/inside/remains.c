#include "agent/worker/inside/remains.h"

#include <stdlib.h>

/* No live process has such a pid. */
#define DEAD_PID 0x80000000U

/* A change of protection, as when a library patches another, repeats a part. */
static bool is_part_of(const struct mapping *part, const struct mapping *whole)
{
    return part->inode == whole->inode && part->device == whole->device &&
           part->range.start - part->offset ==
               whole->range.start - whole->offset &&
           part->range.start >= whole->range.start &&
           part->range.end <= whole->range.end;
}

/* The list does not tell of unmapping, so the latest at an address counts. */
static void add(struct maps *maps, const struct mapping *mapping)
{
    for (size_t i = maps->code_count; i-- > 0;) {
        const struct mapping *old = &maps->code[i];

        if (is_part_of(mapping, old))
            return;
        if (mapping->range.start < old->range.end &&
            old->range.start < mapping->range.end)
            maps->code[i] = maps->code[--maps->code_count];
    }
    maps->code[maps->code_count++] = *mapping;
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const struct mapping *)a)->range.start;
    uint64_t right = ((const struct mapping *)b)->range.start;

    return (left > right) - (left < right);
}

static void fill(struct maps *maps, const Pb__WorkerRequest *request)
{
    maps->arena = arena_create();
    maps->code =
        arena_alloc(maps->arena, request->n_mappings, sizeof(*maps->code));
    for (size_t i = 0; i < request->n_mappings; i++) {
        const Pb__CodeMapping *listed = request->mappings[i];
        char *path = arena_printf(maps->arena, "%.*s", (int)listed->path.len,
                                  (const char *)listed->path.data);
        struct mapping mapping = {.range = {listed->start, listed->end},
                                  .offset = listed->offset,
                                  .device = listed->device,
                                  .inode = listed->inode,
                                  .path = path};

        maps_cut_deleted(path);
        add(maps, &mapping);
    }
    qsort(maps->code, maps->code_count, sizeof(*maps->code), by_start);
}

struct process *remains_get(const Pb__WorkerRequest *request, int proc)
{
    struct process *process =
        process_get(DEAD_PID | (uint32_t)request->identity, request->identity);

    process->proc = proc;
    process->memory = -1;
    process->dead = true;
    if (!process->maps.arena)
        fill(&process->maps, request);
    return process;
}
