/* rations.h - how many of a user's processes may be examined, so that no user
 * keeps the census from the others. Time is an argument. */
#ifndef AGENT_RATIONS_H
#define AGENT_RATIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RATIONS_EXAMINATIONS 512
#define RATIONS_PERIOD_MS 500

/* Starts as zeros. */
struct rations {
    struct ration *table;
};

void rations_clear(struct rations *rations);

bool rations_allow(struct rations *rations, uid_t uid, int64_t now_ms);

/* Returns whether that was the last of this period's ration. */
bool rations_spend(struct rations *rations, uid_t uid);

/* A stuck read costs a second and holds one of few threads, so each makes the
 * user wait twice as long as the last. */
void rations_note_stuck(struct rations *rations, uid_t uid, int64_t now_ms);

#endif
