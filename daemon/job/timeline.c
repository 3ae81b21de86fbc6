#include "daemon/job/timeline.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/rankset.h"
#include "common/verdict/ending.h"

/* Like deaths on one node within this time are one event. */
#define EVENT_US 500000

struct event_draft {
    const struct death *first;
    struct rankset ranks;
};

static bool belongs(const struct event_draft *draft, const struct death *death)
{
    const Pb__Death *a = draft->first->record;
    const Pb__Death *b = death->record;

    return text_equal(draft->first->node, death->node) &&
           a->cause == b->cause && a->signal == b->signal &&
           a->exit_code == b->exit_code;
}

/* NULL if death begins an event. */
static struct event_draft *find_draft(struct event_draft *drafts, size_t count,
                                      const struct death *death)
{
    while (count-- > 0 &&
           death->at_us - drafts[count].first->at_us < EVENT_US) {
        if (belongs(&drafts[count], death))
            return &drafts[count];
    }
    return NULL;
}

static json_t *event_json(const struct event_draft *draft, const char *world,
                          int64_t wall_offset_ms, struct arena *arena)
{
    const struct death *first = draft->first;
    json_t *ending = ending_json(first->record);
    char time[CLOCK_TEXT_SIZE];
    json_t *event = xcheck(
        json_pack("{ss ss ss ss ss}", "time",
                  clock_format(first->at_us / 1000 + wall_offset_ms, time),
                  "event", "death", "world", world, "ranks",
                  rankset_text(&draft->ranks, arena), "node", first->node));

    json_object_update(event, ending);
    json_decref(ending);
    return event;
}

json_t *timeline_events(struct deaths *deaths, const struct toll *toll,
                        bool settled, const char *world, int64_t wall_offset_ms)
{
    struct arena *arena = arena_create();
    json_t *events = xcheck(json_array());
    struct event_draft *drafts =
        arena_alloc(arena, toll->count, sizeof(*drafts));
    size_t count = 0;

    for (size_t i = 0; i < toll->count; i++) {
        const struct death *death = &toll->deaths[i];
        struct event_draft *draft;

        if (!(settled ? death->role == DEATH_EARLIER : death->survived) ||
            !deaths_mark_told(deaths, death->rank))
            continue;
        draft = find_draft(drafts, count, death);
        if (!draft) {
            draft = &drafts[count++];
            draft->first = death;
        }
        rankset_add(&draft->ranks, death->rank);
    }
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(
            events, event_json(&drafts[i], world, wall_offset_ms, arena));
        rankset_clear(&drafts[i].ranks);
    }
    arena_destroy(arena);
    return events;
}
