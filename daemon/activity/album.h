/* album.h - the charts of a job's worlds. It holds CHART_MAX_PER_JOB. A new
 * world takes the place of the oldest that is over, one without an incident
 * first, or else goes without. */
#ifndef DAEMON_ALBUM_H
#define DAEMON_ALBUM_H

#include "daemon/activity/tracker.h"
#include "daemon/job/document.h"

struct album;

/* document is the job's, and must outlive the album. */
struct album *album_create(const struct document *document);

void album_destroy(struct album *album);

/* The tracker of a live world, which the album owns. NULL if there is no room,
 * or the world's size is not known yet. */
struct tracker *album_track(struct album *album, const char *world,
                            struct roster *roster, int64_t now_ms);

/* The world is over, and its roster about to go. */
void album_close(struct album *album, const char *world);

/* Gives up detail, unless the job had an incident or lost a rank. */
void album_abridge_if_healthy(struct album *album);

/* The short form for the store, which the caller owns. NULL if it is empty. */
json_t *album_pack(const struct album *album);

/* Fills an empty album from that form, less what is damaged. Accepts NULL. */
void album_restore(struct album *album, const json_t *packed);

/* The job's activity, as in report.schema.json. The caller owns it. */
json_t *album_json(const struct album *album, int64_t now_ms);

#endif
