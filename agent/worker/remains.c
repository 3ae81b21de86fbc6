#include "agent/worker/remains.h"

#include <stdlib.h>

/* No live process has such a pid. */
#define DEAD_PID 0x80000000U

static bool overlaps(const struct maps *maps, const Pb__CodeMapping *listed)
{
    for (size_t i = 0; i < maps->code_count; i++) {
        if (listed->start < maps->code[i].range.end &&
            maps->code[i].range.start < listed->end)
            return true;
    }
    return false;
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const struct mapping *)a)->range.start;
    uint64_t right = ((const struct mapping *)b)->range.start;

    return (left > right) - (left < right);
}

/* The list does not tell of unmapping, so the latest at an address counts. */
static void fill(struct maps *maps, const Pb__WorkerRequest *request)
{
    maps->arena = arena_create();
    for (size_t i = request->n_mappings; i-- > 0;) {
        const Pb__CodeMapping *listed = request->mappings[i];
        char *path = arena_printf(maps->arena, "%.*s", (int)listed->path.len,
                                  (const char *)listed->path.data);
        struct mapping mapping = {.range = {listed->start, listed->end},
                                  .offset = listed->offset,
                                  .device = listed->device,
                                  .inode = listed->inode,
                                  .path = path};

        maps_cut_deleted(path);
        if (!overlaps(maps, listed))
            ARENA_APPEND(maps->arena, maps->code, maps->code_count, mapping);
    }
    if (maps->code)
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
