#include "agent/crew.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "agent/death/coroner.h"
#include "agent/watcher.h"
#include "common/base/log.h"

enum {
    MAX_WORLDS = 512,
    MAX_WORLDS_OF_USER = 128,
};

struct watch {
    struct watcher *watcher;
    Pb__JobKey job;
    uint64_t digest; /* of its latest sighting */
    size_t told_deaths;
    struct watch *next;
};

struct crew {
    struct crew_owner owner;
    const struct world_setup *setup;
    struct watch *watches;
    size_t count;
    struct log_gate unwatched;
    bool leaving;
};

struct crew *crew_create(const struct crew_owner *owner)
{
    struct crew *crew = xcalloc(1, sizeof(*crew));

    crew->owner = *owner;
    return crew;
}

void crew_configure(struct crew *crew, const struct world_setup *setup)
{
    crew->setup = setup;
}

static struct watch *find(const struct crew *crew, const Pb__JobKey *job,
                          const char *world)
{
    struct watch *watch = crew->watches;

    while (watch && !watcher_is_of(watch->watcher, job, world))
        watch = watch->next;
    return watch;
}

static void on_report(void *owner, const Pb__Report *report)
{
    struct crew *crew = owner;
    struct watch *watch = find(crew, report->job, report->world);
    bool is_vital =
        watch && (report->ended || report->n_deaths > watch->told_deaths);

    if (is_vital)
        watch->told_deaths = report->n_deaths;
    crew->owner.on_report(crew->owner.owner, report, is_vital);
}

static void on_done(void *owner, struct watcher *watcher)
{
    struct crew *crew = owner;
    struct watch **link = &crew->watches;
    struct watch *watch;

    while ((*link)->watcher != watcher)
        link = &(*link)->next;
    watch = *link;
    *link = watch->next;
    free(watch->job.id);
    free(watch);
    crew->count--;
    /* Its world's first ranks may have died before the next ones started. */
    if (watcher_unread(watcher))
        crew_start(crew, watcher_unread(watcher));
    watcher_destroy(watcher);
}

/* Or else says why not. */
static bool has_room(struct crew *crew, const struct sighting *sighting)
{
    uid_t uid = sighting->job.uid;
    size_t own = 0;

    for (struct watch *watch = crew->watches; watch; watch = watch->next)
        own += watch->job.uid == uid;
    if (crew->count < MAX_WORLDS && own < MAX_WORLDS_OF_USER)
        return true;
    log_seldom(&crew->unwatched, LOG_LEVEL_WARNING,
               "cannot watch world %s: uid %u has %zu of the %zu that are "
               "watched, and the limits are %d and %d",
               sighting->world, uid, own, crew->count, MAX_WORLDS_OF_USER,
               MAX_WORLDS);
    return false;
}

void crew_start(struct crew *crew, const struct sighting *sighting)
{
    struct watcher_owner owner = {crew->owner.mailbox, on_report, on_done,
                                  crew};
    struct watcher *watcher;
    struct watch *watch;

    if (!has_room(crew, sighting))
        return;
    coroner_enroll(crew->setup->coroner, sighting);
    watcher = watcher_start(crew->setup, sighting, &owner);
    if (!watcher) {
        log_seldom(&crew->unwatched, LOG_LEVEL_WARNING,
                   "cannot watch world %s beside %zu others: %s",
                   sighting->world, crew->count, strerror(errno));
        return;
    }
    watch = xcalloc(1, sizeof(*watch));
    watch->watcher = watcher;
    watch->job = sighting->job;
    watch->job.id = xstrdup(sighting->job.id);
    watch->digest = sighting->digest;
    LL_PREPEND(crew->watches, watch);
    crew->count++;
    if (crew->leaving)
        watcher_leave(watcher);
}

bool crew_update(struct crew *crew, const struct sighting *sighting)
{
    struct watch *watch = find(crew, &sighting->job, sighting->world);

    if (watch && watch->digest != sighting->digest) {
        watch->digest = sighting->digest;
        coroner_enroll(crew->setup->coroner, sighting);
        watcher_update(watch->watcher, sighting);
    }
    return watch != NULL;
}

bool crew_ask(struct crew *crew, const Pb__Round *round)
{
    struct watch *watch = find(crew, round->job, round->world);

    if (watch && round->number != 0)
        watcher_ask(watch->watcher, round);
    return watch != NULL;
}

static bool is_of_job(const struct watch *watch, const Pb__JobKey *job)
{
    return watch->job.uid == job->uid && watch->job.attempt == job->attempt &&
           strcmp(watch->job.id, job->id) == 0;
}

bool crew_has_job(const struct crew *crew, const Pb__JobKey *job)
{
    const struct watch *watch = crew->watches;

    while (watch && !is_of_job(watch, job))
        watch = watch->next;
    return watch != NULL;
}

bool crew_is_empty(const struct crew *crew)
{
    return crew->count == 0;
}

void crew_dismiss(struct crew *crew, const Pb__JobKey *job)
{
    for (struct watch *watch = crew->watches; watch; watch = watch->next) {
        if (is_of_job(watch, job))
            watcher_leave(watch->watcher);
    }
}

void crew_leave(struct crew *crew)
{
    crew->leaving = true;
    for (struct watch *watch = crew->watches; watch; watch = watch->next)
        watcher_leave(watch->watcher);
}
