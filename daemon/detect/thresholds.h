/* thresholds.h - how long a world may be still, learned from its own pauses,
 * and how far a survey is from being a hang. */
#ifndef DAEMON_THRESHOLDS_H
#define DAEMON_THRESHOLDS_H

#include "common/config/config.h"
#include "daemon/detect/survey.h"

struct pause_lengths {
    int64_t blocked_ms;
    int64_t quiet_ms;
    int64_t io_ms;
};

/* Start from {0}. */
struct pauses {
    struct pause_lengths longest; /* that the world came back from */
    struct pause_lengths current;
    bool natural; /* the current one is the program's own, and not start-up */
};

/* The world made progress, which ends the current pause. */
void pauses_end(struct pauses *pauses);

/* Both gather what there is to know about the current pause. */
void pauses_note_node(struct pauses *pauses, const struct node *node);
void pauses_note_survey(struct pauses *pauses, const struct survey *survey);

struct pause_lengths thresholds_for(const struct detect_config *config,
                                    const struct pauses *pauses, bool starting);

/* How much longer the survey, at the given ages, must last to be a candidate
 * for each verdict: 0 or less if it is one, FOREVER if time cannot make it. */
int64_t thresholds_until_confirmed(const struct pause_lengths *thresholds,
                                   const struct survey *survey,
                                   const struct ages *ages);
int64_t thresholds_until_suspected(const struct pause_lengths *thresholds,
                                   const struct survey *survey,
                                   const struct ages *ages);
int64_t thresholds_until_io_stall(const struct pause_lengths *thresholds,
                                  const struct survey *survey,
                                  const struct ages *ages);

#endif
