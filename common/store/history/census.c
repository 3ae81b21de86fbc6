#include "common/store/history/census.h"

#include <stdlib.h>
#include <string.h>

#include "common/store/history/scan.h"

struct troubled {
    struct census_run *run;
    UT_hash_handle hh;
};

struct taking {
    struct census *census;
    struct troubled *troubled; /* by serial */
};

/* NULL for an empty one. */
static const struct census_name *keep(struct census *census, const char *text,
                                      size_t length)
{
    struct census_name *name;
    char *copy;

    if (length == 0)
        return NULL;
    HASH_FIND(hh, census->names, text, length, name);
    if (name)
        return name;
    copy = memcpy(arena_alloc(census->arena, length + 1, 1), text, length);
    name = arena_alloc(census->arena, 1, sizeof(*name));
    name->text = copy;
    name->index = census->name_count++;
    HASH_ADD_KEYPTR(hh, census->names, copy, length, name);
    return name;
}

static const struct census_name *keep_text(struct census *census,
                                           const char *text)
{
    return text ? keep(census, text, strlen(text)) : NULL;
}

static size_t count_items(const char *list)
{
    size_t count = 0;

    for (; (list = strchr(list, '\n')); list++)
        count++;
    return count;
}

static struct census_names keep_list(struct census *census, const char *list)
{
    struct census_names names = {
        arena_alloc(census->arena, count_items(list), sizeof(void *)), 0};

    for (const char *stop; (stop = strchr(list, '\n')); list = stop + 1) {
        if (stop > list)
            names.items[names.count++] =
                keep(census, list, (size_t)(stop - list));
    }
    return names;
}

static void keep_programs(struct census *census, struct census_run *run,
                          const char *list)
{
    run->programs =
        arena_alloc(census->arena, count_items(list), sizeof(*run->programs));
    for (const char *stop; (stop = strchr(list, '\n')); list = stop + 1) {
        const char *tab = memchr(list, '\t', (size_t)(stop - list));

        if (tab && tab > list)
            run->programs[run->program_count++] = (struct census_program){
                keep(census, list, (size_t)(tab - list)),
                keep(census, tab + 1, (size_t)(stop - tab - 1))};
    }
}

static struct census_run *add_run(struct census *census,
                                  const struct scan_run *found)
{
    struct census_run *run = arena_alloc(census->arena, 1, sizeof(*run));

    run->serial = found->serial;
    run->uid = found->uid;
    run->index = census->run_count;
    run->watched = found->watched;
    run->nodes = keep_list(census, found->nodes);
    keep_programs(census, run, found->programs);
    ARENA_APPEND(census->arena, census->runs, census->run_count, run);
    return run;
}

static struct census_run *find_troubled(struct taking *taking, int64_t serial)
{
    struct troubled *entry;

    HASH_FIND(hh, taking->troubled, &serial, sizeof(serial), entry);
    return entry ? entry->run : NULL;
}

static struct census_run *add_troubled(struct taking *taking,
                                       const struct scan_run *found)
{
    struct census *census = taking->census;
    struct troubled *entry = arena_alloc(census->arena, 1, sizeof(*entry));

    entry->run = add_run(census, found);
    census->troubled_count++;
    HASH_ADD_KEYPTR(hh, taking->troubled, &entry->run->serial, sizeof(int64_t),
                    entry);
    return entry->run;
}

static bool take_incident(void *owner, const struct scan_incident *found)
{
    struct taking *taking = owner;
    struct census *census = taking->census;
    struct census_run *run = find_troubled(taking, found->run.serial);
    struct census_incident incident = {
        .id = found->id,
        .detected_ms = found->detected_ms,
        .kind = keep_text(census, *found->kind ? found->kind : "unknown"),
        .signature = keep_text(census, found->signature),
        .program = {keep_text(census, found->executable),
                    keep_text(census, found->mpi_library)},
        .culprits = keep_list(census, found->culprits),
        .guessed = found->guessed,
        .core_hours = found->core_hours,
    };

    if (!run)
        run = add_troubled(taking, &found->run);
    if (!incident.program.executable && run->program_count == 1)
        incident.program = run->programs[0];
    run->incident_count++;
    incident.run = run;
    ARENA_APPEND(census->arena, census->incidents, census->incident_count,
                 incident);
    return true;
}

static bool take_run(void *owner, const struct scan_run *found)
{
    struct taking *taking = owner;

    if (!find_troubled(taking, found->serial))
        add_run(taking->census, found);
    return true;
}

static int compare_by_run(const void *left, const void *right)
{
    const struct census_incident *a = left;
    const struct census_incident *b = right;

    if (a->run != b->run)
        return a->run->index < b->run->index ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

int census_take(struct census *census, struct store *store,
                const struct filter *filter, struct error *err)
{
    struct taking taking = {census, NULL};
    int rc;

    *census = (struct census){.arena = arena_create()};
    rc = scan_incidents(store, filter, false, take_incident, &taking, err);
    if (rc == 0)
        rc = scan_runs(store, filter, SCAN_POPULATION, take_run, &taking, err);
    if (census->incident_count > 0)
        qsort(census->incidents, census->incident_count,
              sizeof(*census->incidents), compare_by_run);
    HASH_CLEAR(hh, taking.troubled);
    return rc;
}

void census_clear(struct census *census)
{
    HASH_CLEAR(hh, census->names);
    arena_destroy(census->arena);
}
