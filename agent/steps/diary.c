#include "agent/steps/diary.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

/* Applications that were built long ago write this layout. */
_Static_assert(sizeof(struct jobpulse_page_) == 1464, "a released layout");

static int64_t limit_of(double seconds)
{
    /* NaN fails both tests. */
    if (seconds > 0 && seconds <= DIARY_MAX_SECONDS)
        return MAX((int64_t)(seconds * 1000), 1);
    return 0;
}

/* Returns whether the slot holds another phase than before. */
static bool take_phase(struct diary_phase *phase,
                       const struct jobpulse_phase_ *slot, int64_t passed_ms)
{
    bool changed = slot->serial != phase->serial;

    phase->serial = slot->serial;
    phase->elapsed_ms = changed ? 0 : phase->elapsed_ms + passed_ms;
    /* Each time, as a page may be read while it is being written. */
    phase->limit_ms = limit_of(slot->seconds);
    memcpy(phase->name, slot->name, sizeof(phase->name) - 1);
    text_scrub(phase->name);
    return changed;
}

struct diary_news diary_take(struct diary *diary, const void *bytes,
                             size_t size, int64_t passed_ms)
{
    struct jobpulse_page_ page = {0};
    struct diary_news news = {0};

    if (size >= sizeof(page))
        memcpy(&page, bytes, sizeof(page));
    if (page.magic != JOBPULSE_MAGIC_ || page.version != JOBPULSE_VERSION_) {
        *diary = (struct diary){0};
        return news;
    }
    for (size_t i = 0; i < JOBPULSE_PHASES_; i++)
        news.changed_phase |=
            take_phase(&diary->phases[i], &page.phases[i], passed_ms);
    news.changed_phase &= diary->read;
    news.stepped = diary->read && page.changes != diary->changes;
    diary->read = true;
    diary->changes = page.changes;
    diary->step = page.step;
    diary->done = page.done != 0;
    return news;
}
