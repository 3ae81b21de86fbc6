#include "agent/watcher.h"

#include <stdlib.h>
#include <string.h>

#include "agent/bell.h"
#include "common/base/clock.h"

/* A sighting that owns its memory. */
struct news {
    struct arena *arena;
    struct sighting sighting;
};

struct orders {
    struct news news; /* no arena: nothing new */
    bool has_round;
    Pb__Round round; /* without its job and world */
    bool leave;
};

struct watcher {
    const struct world_setup *setup;
    struct watcher_owner owner;
    struct news first;
    pthread_t thread;
    struct bell bell;
    pthread_mutex_t lock;
    struct orders orders; /* under lock */
};

struct letter {
    struct arena *arena; /* holds the letter itself */
    struct watcher *watcher;
    const Pb__Report *report;
};

static struct news news_of(const struct sighting *sighting)
{
    struct news news = {arena_create(), *sighting};

    news.sighting.job.id = arena_strdup(news.arena, sighting->job.id);
    news.sighting.world = arena_strdup(news.arena, sighting->world);
    news.sighting.members =
        arena_copy(news.arena, sighting->members,
                   sighting->member_count * sizeof(*sighting->members));
    return news;
}

/* A rank that came and went between two steps must still be known as gone. */
static void keep_lost_ranks(struct news *news, const struct sighting *unread)
{
    struct sighting *fresh = &news->sighting;
    struct member *all = arena_alloc(
        news->arena, fresh->member_count + unread->member_count, sizeof(*all));
    size_t count = 0;
    size_t at = 0;

    for (size_t i = 0; i < unread->member_count; i++) {
        uint32_t rank = unread->members[i].rank;

        while (at < fresh->member_count && fresh->members[at].rank <= rank)
            all[count++] = fresh->members[at++];
        if (count == 0 || all[count - 1].rank != rank)
            all[count++] = unread->members[i];
    }
    while (at < fresh->member_count)
        all[count++] = fresh->members[at++];
    fresh->members = all;
    fresh->member_count = count;
}

static void deliver_report(void *argument)
{
    struct letter *letter = argument;
    const struct watcher_owner *owner = &letter->watcher->owner;

    owner->on_report(owner->owner, letter->report);
    arena_destroy(letter->arena);
}

static void deliver_done(void *argument)
{
    struct watcher *watcher = argument;

    watcher->owner.on_done(watcher->owner.owner, watcher);
}

static struct orders take_orders(struct watcher *watcher)
{
    struct orders orders;

    pthread_mutex_lock(&watcher->lock);
    orders = watcher->orders;
    watcher->orders = (struct orders){0};
    pthread_mutex_unlock(&watcher->lock);
    return orders;
}

/* The daemon asks again if an answer is slow. That one is about to go out. */
static void drop_repeat(struct watcher *watcher, uint64_t round)
{
    pthread_mutex_lock(&watcher->lock);
    if (watcher->orders.round.number == round)
        watcher->orders.has_round = false;
    pthread_mutex_unlock(&watcher->lock);
}

/* Returns whether that was the last report. */
static bool step(struct watcher *watcher, struct world *world, int64_t *due_ms)
{
    struct orders orders = take_orders(watcher);
    struct letter *letter;
    struct arena *arena;
    bool last;

    if (orders.news.arena)
        world_update(world, &orders.news.sighting);
    arena_destroy(orders.news.arena);
    if (!orders.leave && !orders.has_round && clock_now_ms() < *due_ms)
        return false;
    /* Stacks alone do not tell whether calls work, so they replace no look. */
    if (!orders.has_round || !orders.round.stacks_only)
        *due_ms = clock_now_ms() + watcher->setup->config->agent.interval_ms;
    arena = arena_create();
    letter = arena_alloc(arena, 1, sizeof(*letter));
    *letter = (struct letter){arena, watcher, NULL};
    if (orders.leave)
        letter->report = world_leave(world, arena);
    else if (orders.has_round)
        letter->report = world_answer(world, &orders.round, arena);
    else
        letter->report = world_sample(world, arena);
    if (orders.has_round)
        drop_repeat(watcher, orders.round.number);
    last = orders.leave || letter->report->ended;
    mailbox_post(watcher->owner.mailbox, deliver_report, letter);
    return last;
}

static void *watcher_main(void *argument)
{
    struct watcher *watcher = argument;
    struct world *world =
        world_create(watcher->setup, &watcher->first.sighting);
    int64_t due_ms = 0;

    while (!step(watcher, world, &due_ms))
        bell_wait(&watcher->bell, due_ms);
    world_destroy(world);
    mailbox_post(watcher->owner.mailbox, deliver_done, watcher);
    return NULL;
}

static void watcher_free(struct watcher *watcher)
{
    arena_destroy(watcher->orders.news.arena);
    arena_destroy(watcher->first.arena);
    bell_destroy(&watcher->bell);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher);
}

struct watcher *watcher_start(const struct world_setup *setup,
                              const struct sighting *sighting,
                              const struct watcher_owner *owner)
{
    struct watcher *watcher = xcalloc(1, sizeof(*watcher));

    watcher->setup = setup;
    watcher->owner = *owner;
    watcher->first = news_of(sighting);
    bell_init(&watcher->bell);
    pthread_mutex_init(&watcher->lock, NULL);
    if (bell_start_thread(&watcher->thread, watcher_main, watcher) == 0)
        return watcher;
    watcher_free(watcher);
    return NULL;
}

void watcher_destroy(struct watcher *watcher)
{
    pthread_join(watcher->thread, NULL);
    watcher_free(watcher);
}

const struct sighting *watcher_unread(const struct watcher *watcher)
{
    return watcher->orders.news.arena ? &watcher->orders.news.sighting : NULL;
}

bool watcher_is_of(const struct watcher *watcher, const Pb__JobKey *job,
                   const char *world)
{
    const struct sighting *own = &watcher->first.sighting;

    return own->job.uid == job->uid && own->job.attempt == job->attempt &&
           strcmp(own->job.id, job->id) == 0 && strcmp(own->world, world) == 0;
}

void watcher_update(struct watcher *watcher, const struct sighting *sighting)
{
    struct news news = news_of(sighting);

    pthread_mutex_lock(&watcher->lock);
    if (watcher->orders.news.arena)
        keep_lost_ranks(&news, &watcher->orders.news.sighting);
    arena_destroy(watcher->orders.news.arena);
    watcher->orders.news = news;
    pthread_mutex_unlock(&watcher->lock);
}

void watcher_ask(struct watcher *watcher, const Pb__Round *round)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->orders.has_round = true;
    watcher->orders.round = *round;
    watcher->orders.round.job = NULL;
    watcher->orders.round.world = NULL;
    pthread_mutex_unlock(&watcher->lock);
    bell_ring(&watcher->bell);
}

void watcher_leave(struct watcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->orders.leave = true;
    pthread_mutex_unlock(&watcher->lock);
    bell_ring(&watcher->bell);
}
