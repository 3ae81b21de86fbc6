/* due.h - a detector's state, and how long it is until a verdict would be news.
 * For detector.c and docket.c alone. */
#ifndef DAEMON_DUE_H
#define DAEMON_DUE_H

#include "common/base/text.h"
#include "daemon/detect/detector.h"

struct detector {
    const struct detect_config *config;
    struct detector_actions actions;
    const struct death_list *deaths; /* or NULL */
    uint64_t deaths_revision;        /* that roster.bereaved is of */
    struct roster roster;
    struct rounds rounds;
    struct pauses pauses;
    struct warden *warden;
    bool moved; /* since the last tick */
    bool frozen;
    int64_t ticked_ms;

    uint64_t states_hash;
    int64_t states_since_ms;
    uint64_t examined_hash;     /* the states at the last diagnosis */
    int64_t dismissed_until_ms; /* those states are left alone until then */
    int64_t rest_until_ms;      /* no examination begins before then */
    int64_t retry_ms;

    json_t *diagnosis; /* NULL without an open incident */
    struct hang hang;
    int64_t examined_ms; /* progress before then is no news */
};

/* What one tick works from. */
struct moment {
    int64_t now_ms;
    struct survey survey;
    struct pause_lengths thresholds;
};

static inline bool is_confirmed(const json_t *diagnosis)
{
    return text_equal(
        json_string_value(json_object_get(diagnosis, "certainty")),
        "confirmed");
}

/* The time left: 0 or less if it is due, FOREVER if time cannot make it. */
int64_t due_confirmed(const struct detector *detector,
                      const struct moment *moment, const struct ages *ages);
int64_t due_suspected(const struct detector *detector,
                      const struct moment *moment, const struct ages *ages);
int64_t due_io_stall(const struct detector *detector,
                     const struct moment *moment, const struct ages *ages);

bool due_node_lost(const struct detector *detector,
                   const struct moment *moment);

/* The time left until the next of them, or FOREVER if none is near. */
int64_t due_verdict(const struct detector *detector,
                    const struct moment *moment, const struct ages *ages);

#endif
