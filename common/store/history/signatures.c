/* Incidents by signature, each set against all runs of the same executables. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/hostlist.h"
#include "common/store/history/best.h"
#include "common/store/history/groups.h"
#include "common/store/history/population.h"

#define MAX_SHARES 5

struct signature {
    const struct census_incident **incidents; /* run after run */
    const struct run_incident *latest;
    size_t incident_count;
    size_t run_count;
};

/* How many runs had a name. A run counts once, since each comes in one go. */
struct share {
    const struct lexicon_name *name;
    size_t counts[2];
    const struct run *last[2];
};

enum {
    AFFECTED,
    ALL
};

struct tally {
    struct share *by_name;
    struct share **used;
    size_t used_count;
};

struct study {
    const struct census *census;
    struct arena *arena;
    struct populations *populations;
    json_t *unsure_users; /* who have runs of unknown executables */
    uint32_t *marks;      /* by run: the signature that counted it last */
    uint32_t mark;
    struct tally executables;
    struct tally libraries;
    struct tally nodes;
};

static struct tally create_tally(const struct study *study)
{
    size_t count = study->census->lexicon->count;

    return (struct tally){
        arena_alloc(study->arena, count, sizeof(struct share)),
        arena_alloc(study->arena, count, sizeof(void *)), 0};
}

static struct share *share_of(struct tally *tally,
                              const struct lexicon_name *name)
{
    struct share *share = &tally->by_name[name->index];

    if (!share->name)
        tally->used[tally->used_count++] = share;
    share->name = name;
    return share;
}

static void add(struct tally *tally, const struct lexicon_name *name, int which,
                const struct run *run)
{
    struct share *share = name ? share_of(tally, name) : NULL;

    if (!share || share->last[which] == run)
        return;
    share->last[which] = run;
    share->counts[which]++;
}

static bool is_affected(const struct tally *tally, uint32_t index)
{
    return tally->by_name[index].counts[AFFECTED] > 0;
}

/* Among equals, the one with fewer healthy runs is the more telling. So is,
 * among those never affected, the one with more. */
static int compare_shares(const void *left, const void *right)
{
    const struct share *a = *(const struct share *const *)left;
    const struct share *b = *(const struct share *const *)right;

    if (a->counts[AFFECTED] != b->counts[AFFECTED])
        return a->counts[AFFECTED] > b->counts[AFFECTED] ? -1 : 1;
    if (a->counts[ALL] != b->counts[ALL])
        return (a->counts[ALL] < b->counts[ALL]) == (a->counts[AFFECTED] > 0)
                   ? -1
                   : 1;
    return hostlist_compare(a->name->text, b->name->text);
}

/* Also empties the tally. */
static json_t *take_shares(struct tally *tally, struct arena *arena)
{
    struct best best = {
        .arena = arena, .most = MAX_SHARES, .compare = compare_shares};
    json_t *shares = xcheck(json_array());

    for (size_t i = 0; i < tally->used_count; i++)
        best_offer(&best, tally->used[i]);
    best_settle(&best);
    for (size_t i = 0; i < best.count; i++) {
        const struct share *share = best.items[i];
        size_t affected = share->counts[AFFECTED];

        json_array_append_new(
            shares, json_pack("{ss sI sI}", "name", share->name->text, "runs",
                              (json_int_t)affected, "of_runs",
                              (json_int_t)MAX(share->counts[ALL], affected)));
    }
    for (size_t i = 0; i < tally->used_count; i++)
        *tally->used[i] = (struct share){0};
    tally->used_count = 0;
    return shares;
}

static const char *user_key(char key[24], const struct run *run)
{
    snprintf(key, 24, "%lld", (long long)run->uid);
    return key;
}

static void find_unsure_users(struct study *study)
{
    for (size_t i = 0; i < study->census->run_count; i++) {
        const struct run *run = study->census->runs[i];

        if (run->watched && run->program_count == 0)
            json_object_set(study->unsure_users, user_key((char[24]){0}, run),
                            json_true());
    }
}

static const struct lexicon_name *name_at(const struct study *study,
                                          uint32_t index)
{
    return study->census->lexicon->by_index[index];
}

static void count_affected(struct study *study,
                           const struct census_incident *incident)
{
    const struct run_incident *it = incident->it;
    const struct run_nodes *nodes = it->culprits.count > 0 && !it->guessed
                                        ? &it->culprits
                                        : &it->run->nodes;

    add(&study->executables, incident->program.executable, AFFECTED, it->run);
    add(&study->libraries, incident->program.mpi_library, AFFECTED, it->run);
    for (size_t i = 0; i < nodes->count; i++)
        add(&study->nodes, name_at(study, nodes->indexes[i]), AFFECTED,
            it->run);
}

/* Returns 0 if it has been counted before, and else 1. */
static size_t count_run(struct study *study, size_t index)
{
    const struct run *run = study->census->runs[index];

    if (study->marks[index] == study->mark)
        return 0;
    study->marks[index] = study->mark;
    for (size_t i = 0; i < run->program_count; i++) {
        const struct run_program *program = &run->programs[i];

        if (!is_affected(&study->executables, program->executable->index))
            continue;
        add(&study->executables, program->executable, ALL, run);
        add(&study->libraries, run->borrows ? NULL : program->mpi_library, ALL,
            run);
    }
    for (size_t i = 0; i < run->nodes.count; i++) {
        if (is_affected(&study->nodes, run->nodes.indexes[i]))
            add(&study->nodes, name_at(study, run->nodes.indexes[i]), ALL, run);
    }
    return 1;
}

/* Returns how many runs it added. */
static size_t count_executable(struct study *study, struct share *executable)
{
    const struct population *its =
        populations_of(study->populations, executable->name);
    size_t count = its->plain_count;

    executable->counts[ALL] += its->plain_count;
    for (size_t i = 0; i < its->libraries.count; i++) {
        struct population_usage usage = its->libraries.items[i];

        share_of(&study->libraries, name_at(study, usage.name))->counts[ALL] +=
            usage.runs;
    }
    for (size_t i = 0; i < its->nodes.count; i++) {
        struct population_usage usage = its->nodes.items[i];

        if (is_affected(&study->nodes, usage.name))
            study->nodes.by_name[usage.name].counts[ALL] += usage.runs;
    }
    for (size_t i = 0; i < its->mixed_count; i++)
        count += count_run(study, its->mixed[i]);
    return count;
}

static size_t count_population(struct study *study,
                               const struct signature *signature)
{
    size_t count = 0;

    study->mark++;
    for (size_t i = 0; i < signature->incident_count; i++) {
        const struct run *run = signature->incidents[i]->it->run;

        /* Else it is among its executable's plain runs. */
        if (run->program_count != 1 ||
            !is_affected(&study->executables, run->programs->executable->index))
            count += count_run(study, signature->incidents[i]->run_index);
    }
    for (size_t i = 0; i < study->executables.used_count; i++)
        count += count_executable(study, study->executables.used[i]);
    return count;
}

static json_t *describe(struct study *study, const struct signature *signature)
{
    const struct run_incident *latest = signature->latest;
    int64_t first_ms = latest->detected_ms;
    json_t *users = xcheck(json_object());
    double core_hours = 0;
    bool unsure = false;
    size_t population;
    json_t *row;

    for (size_t i = 0; i < signature->incident_count; i++) {
        char key[24];

        json_object_set(users, user_key(key, signature->incidents[i]->it->run),
                        json_true());
        unsure |= json_object_get(study->unsure_users, key) != NULL;
        first_ms = MIN(first_ms, signature->incidents[i]->it->detected_ms);
        core_hours += signature->incidents[i]->core_hours;
        count_affected(study, signature->incidents[i]);
    }
    population = count_population(study, signature);
    row = xcheck(json_pack(
        "{ss ss sI sI so sI so so s{sI} so}", "signature",
        latest->signature->text, "kind", latest->kind->text, "incidents",
        (json_int_t)signature->incident_count, "runs",
        (json_int_t)signature->run_count, "of_runs",
        study->executables.used_count ? json_integer((json_int_t)population)
                                      : json_null(),
        "users", (json_int_t)json_object_size(users), "first",
        groups_time(first_ms), "last", groups_time(latest->detected_ms),
        "latest", "incident", (json_int_t)latest->id, "core_hours",
        groups_real(core_hours)));
    json_object_set_new(row, "executables",
                        take_shares(&study->executables, study->arena));
    json_object_set_new(row, "mpi_libraries",
                        take_shares(&study->libraries, study->arena));
    json_object_set_new(row, "nodes", take_shares(&study->nodes, study->arena));
    json_object_set_new(row, "pattern",
                        json_string(groups_pattern(study->arena, row, unsure)));
    json_decref(users);
    return row;
}

static int compare_signatures(const void *left, const void *right)
{
    const struct signature *a = left;
    const struct signature *b = right;

    if (a->run_count != b->run_count)
        return a->run_count > b->run_count ? -1 : 1;
    if (a->latest->detected_ms != b->latest->detected_ms)
        return a->latest->detected_ms > b->latest->detected_ms ? -1 : 1;
    return strcmp(a->latest->signature->text, b->latest->signature->text);
}

static void join(struct arena *arena, struct signature *signature,
                 const struct census_incident *incident)
{
    size_t count = signature->incident_count;

    if (count == 0 ||
        signature->incidents[count - 1]->run_index != incident->run_index)
        signature->run_count++;
    if (count == 0 ||
        incident->it->detected_ms >= signature->latest->detected_ms)
        signature->latest = incident->it;
    ARENA_APPEND(arena, signature->incidents, signature->incident_count,
                 incident);
}

/* In order. Sets *count. */
static struct signature *gather(struct study *study, size_t *count)
{
    const struct census *census = study->census;
    struct signature *all =
        arena_alloc(study->arena, census->lexicon->count, sizeof(*all));

    for (size_t i = 0; i < census->incident_count; i++) {
        const struct census_incident *each = &census->incidents[i];

        if (each->it->signature)
            join(study->arena, &all[each->it->signature->index], each);
    }
    *count = 0;
    for (size_t i = 0; i < census->lexicon->count; i++) {
        if (all[i].incident_count > 0)
            all[(*count)++] = all[i];
    }
    qsort(all, *count, sizeof(*all), compare_signatures);
    return all;
}

json_t *groups_of_signatures(const struct census *census,
                             const struct filter *filter, size_t skip,
                             size_t *total)
{
    struct arena *arena = arena_create();
    struct study study = {
        .census = census,
        .arena = arena,
        .populations = populations_create(census, arena),
        .unsure_users = xcheck(json_object()),
        .marks = arena_alloc(arena, census->run_count, sizeof(uint32_t)),
    };
    struct signature *all = gather(&study, total);
    json_t *rows = xcheck(json_array());

    study.executables = create_tally(&study);
    study.libraries = create_tally(&study);
    study.nodes = create_tally(&study);
    find_unsure_users(&study);
    for (size_t i = skip; i < *total && i - skip < filter->limit; i++)
        json_array_append_new(rows, describe(&study, &all[i]));
    json_decref(study.unsure_users);
    arena_destroy(arena);
    return rows;
}
