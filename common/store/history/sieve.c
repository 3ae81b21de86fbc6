#include "common/store/history/sieve.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

enum role {
    ROLE_CLUSTER,
    ROLE_USER,
    ROLE_NODE,
    ROLE_EXECUTABLE,
    ROLE_KIND,
    ROLE_SIGNATURE,
};

/* What is known of a name: a bit for each role. */
struct ruling {
    uint8_t judged;
    uint8_t passes;
};

struct sieve {
    const struct lexicon *lexicon;
    const struct filter *filter;
    struct ruling *rulings; /* by name */
    int64_t user_uid;       /* if the filter's user is a number, else -1 */
};

struct sieve *sieve_create(const struct catalog *catalog,
                           const struct filter *filter, struct arena *arena)
{
    struct sieve *sieve = arena_alloc(arena, 1, sizeof(*sieve));
    uint64_t uid;

    sieve->lexicon = &catalog->lexicon;
    sieve->filter = filter;
    sieve->rulings =
        arena_alloc(arena, catalog->lexicon.count, sizeof(struct ruling));
    sieve->user_uid =
        text_to_number(filter->user, UINT32_MAX, &uid) ? (int64_t)uid : -1;
    return sieve;
}

static bool is_listed(const char *list, const char *item)
{
    size_t length = strlen(item);

    for (; (list = strchr(list, ',')); list++) {
        if (strncmp(list + 1, item, length) == 0 && list[length + 1] == ',')
            return true;
    }
    return false;
}

static bool judge(const struct filter *filter, enum role role, const char *text)
{
    switch (role) {
    case ROLE_CLUSTER:
        return text_equal(text, filter->cluster);
    case ROLE_USER:
        return text_equal(text, filter->user);
    case ROLE_NODE:
        return filter_has_node(filter, text, strlen(text));
    case ROLE_EXECUTABLE:
        return filter_has_executable(filter, text);
    case ROLE_KIND:
        return is_listed(filter->kinds, text);
    default:
        return text_starts_with(text, filter->signature);
    }
}

/* Only for a role in which the filter has a wish. */
static inline bool passes_at(struct sieve *sieve, enum role role,
                             uint32_t index)
{
    struct ruling *ruling = &sieve->rulings[index];

    if (!(ruling->judged >> role & 1)) {
        const char *text = sieve->lexicon->by_index[index]->text;

        ruling->judged |= 1U << role;
        ruling->passes |= (unsigned)judge(sieve->filter, role, text) << role;
    }
    return ruling->passes >> role & 1;
}

static bool passes(struct sieve *sieve, enum role role,
                   const struct lexicon_name *name)
{
    return name && passes_at(sieve, role, name->index);
}

static bool fits_owner(struct sieve *sieve, const struct run *run)
{
    const struct filter *filter = sieve->filter;

    if (filter->owner != STORE_ANY && filter->owner != run->uid)
        return false;
    if (filter->cluster && !passes(sieve, ROLE_CLUSTER, run->cluster) &&
        (run->cluster || *filter->cluster))
        return false;
    return !filter->user || sieve->user_uid == run->uid ||
           passes(sieve, ROLE_USER, run->user);
}

static bool fits_nodes(struct sieve *sieve, const struct run *run)
{
    bool fits = !sieve->filter->nodes;

    for (size_t i = 0; !fits && i < run->nodes.count; i++)
        fits = passes_at(sieve, ROLE_NODE, run->nodes.indexes[i]);
    return fits;
}

static bool fits_programs(struct sieve *sieve, const struct run *run)
{
    bool fits = !sieve->filter->executable;

    for (size_t i = 0; !fits && i < run->program_count; i++)
        fits = passes(sieve, ROLE_EXECUTABLE, run->programs[i].executable);
    return fits;
}

static bool fits_run(struct sieve *sieve, const struct run *run)
{
    return fits_owner(sieve, run) && fits_programs(sieve, run) &&
           fits_nodes(sieve, run);
}

static bool fits_incident(struct sieve *sieve,
                          const struct run_incident *incident)
{
    const struct filter *filter = sieve->filter;

    return incident->detected_ms >= filter->since_ms &&
           incident->detected_ms < filter->until_ms &&
           (!filter->kinds || passes(sieve, ROLE_KIND, incident->kind)) &&
           (!filter->signature ||
            passes(sieve, ROLE_SIGNATURE, incident->signature));
}

bool sieve_has_run(struct sieve *sieve, const struct run *run)
{
    const struct filter *filter = sieve->filter;
    int64_t last_ms = run->ended_ms == RUN_UNKNOWN
                          ? MAX(run->started_ms, filter->live_ms)
                          : run->ended_ms;

    return run->started_ms < filter->until_ms && last_ms >= filter->since_ms &&
           fits_run(sieve, run);
}

bool sieve_matches_run(struct sieve *sieve, const struct run *run)
{
    if (!sieve->filter->kinds && !sieve->filter->signature)
        return sieve_has_run(sieve, run);
    for (size_t i = 0; i < run->incident_count; i++) {
        if (fits_incident(sieve, &run->incidents[i]))
            return fits_run(sieve, run);
    }
    return false;
}

bool sieve_has_incident(struct sieve *sieve,
                        const struct run_incident *incident)
{
    const struct lexicon_name *executable = incident->program.executable;
    const struct run *run = incident->run;

    if (!fits_incident(sieve, incident) || !fits_owner(sieve, run) ||
        !fits_nodes(sieve, run))
        return false;
    return executable && sieve->filter->executable
               ? passes(sieve, ROLE_EXECUTABLE, executable)
               : fits_programs(sieve, run);
}
