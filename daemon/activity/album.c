#include "daemon/activity/album.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/report/field.h"

struct entry {
    struct chart *chart;
    struct tracker *tracker; /* NULL unless the world is live */
};

struct album {
    const struct document *document;
    struct entry entries[CHART_MAX_PER_JOB]; /* oldest first */
    size_t count;
};

struct album *album_create(const struct document *document)
{
    struct album *album = xcalloc(1, sizeof(*album));

    album->document = document;
    return album;
}

static void remove_entry(struct album *album, size_t index)
{
    struct entry *entry = &album->entries[index];

    tracker_destroy(entry->tracker);
    chart_destroy(entry->chart);
    memmove(entry, entry + 1, (--album->count - index) * sizeof(*entry));
}

void album_destroy(struct album *album)
{
    while (album->count > 0)
        remove_entry(album, album->count - 1);
    free(album);
}

static struct entry *find(struct album *album, const char *world)
{
    for (size_t i = 0; i < album->count; i++) {
        if (text_equal(album->entries[i].chart->world, world))
            return &album->entries[i];
    }
    return NULL;
}

static bool had_incident(const struct album *album, const char *world)
{
    const json_t *incidents = album->document->incidents;

    for (size_t i = 0; i < json_array_size(incidents); i++) {
        if (field_is(json_array_get(incidents, i), "world", world))
            return true;
    }
    return false;
}

/* One that was restored has no tracker until its first tick. */
static bool is_over(const struct album *album, const struct entry *entry)
{
    const json_t *summary =
        json_object_get(album->document->worlds, entry->chart->world);

    return !entry->tracker && (!summary || field_flag(summary, "ended"));
}

static void make_room(struct album *album)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < CHART_MAX_PER_JOB; i++) {
            const struct entry *entry = &album->entries[i];

            if (is_over(album, entry) &&
                (pass == 1 || !had_incident(album, entry->chart->world))) {
                remove_entry(album, i);
                return;
            }
        }
    }
}

struct tracker *album_track(struct album *album, const char *world,
                            struct roster *roster, int64_t now_ms)
{
    struct entry *entry = find(album, world);

    if (roster->size == 0)
        return NULL;
    if (!entry && album->count == CHART_MAX_PER_JOB)
        make_room(album);
    if (!entry && album->count == CHART_MAX_PER_JOB)
        return NULL;
    if (!entry) {
        entry = &album->entries[album->count++];
        *entry = (struct entry){chart_create(world, roster->size, 0), NULL};
    }
    if (!entry->tracker)
        entry->tracker =
            tracker_create(entry->chart, roster, now_ms,
                           clock_wall_ms() - (clock_now_ms() - now_ms));
    return entry->tracker;
}

void album_close(struct album *album, const char *world)
{
    struct entry *entry = find(album, world);

    if (!entry || !entry->tracker)
        return;
    tracker_flush(entry->tracker);
    tracker_destroy(entry->tracker);
    entry->tracker = NULL;
}

void album_abridge_if_healthy(struct album *album)
{
    if (json_array_size(album->document->incidents) > 0 ||
        json_array_size(album->document->timeline) > 0)
        return;
    for (size_t i = 0; i < album->count; i++)
        chart_abridge(album->entries[i].chart);
}

static uint32_t omitted(const struct album *album)
{
    size_t worlds = json_object_size(album->document->worlds);

    return (uint32_t)(worlds - MIN(worlds, album->count));
}

json_t *album_pack(const struct album *album)
{
    json_t *charts;

    if (album->count == 0)
        return NULL;
    charts = xcheck(json_array());
    for (size_t i = 0; i < album->count; i++)
        json_array_append_new(charts, chart_pack(album->entries[i].chart));
    return xcheck(
        json_pack("{so si}", "charts", charts, "omitted", omitted(album)));
}

void album_restore(struct album *album, const json_t *packed)
{
    const json_t *charts = json_object_get(packed, "charts");

    for (size_t i = 0;
         i < json_array_size(charts) && album->count < CHART_MAX_PER_JOB; i++) {
        struct chart *chart = chart_unpack(json_array_get(charts, i));

        if (chart)
            album->entries[album->count++] = (struct entry){chart, NULL};
    }
}

json_t *album_json(const struct album *album, int64_t now_ms)
{
    json_t *worlds = xcheck(json_array());

    for (size_t i = 0; i < album->count; i++) {
        const struct entry *entry = &album->entries[i];
        json_t *world = chart_json(entry->chart);

        if (entry->tracker)
            json_object_set_new(world, "now",
                                tracker_now(entry->tracker, now_ms));
        json_array_append_new(worlds, world);
    }
    return chart_activity(album->document->job, worlds, omitted(album));
}
