#include "agent/discover/rations.h"

#include <stdlib.h>
#include <sys/param.h>
#include <uthash.h>

#include "common/base/alloc.h"

enum {
    FIRST_PAUSE_MS = 1000,
    MAX_PAUSE_MS = 300000,
    FORGIVEN_MS = 120000, /* after a pause has ended */
};

struct ration {
    uid_t uid;
    int spent;
    int64_t refill_ms;
    int64_t pause_ms;
    int64_t resume_ms;
    UT_hash_handle hh;
};

void rations_clear(struct rations *rations)
{
    struct ration *ration = rations->table;

    HASH_CLEAR(hh, rations->table);
    while (ration) {
        struct ration *next = ration->hh.next;

        free(ration);
        ration = next;
    }
}

static struct ration *get(struct rations *rations, uid_t uid)
{
    struct ration *ration;

    HASH_FIND(hh, rations->table, &uid, sizeof(uid), ration);
    if (!ration) {
        ration = xcalloc(1, sizeof(*ration));
        ration->uid = uid;
        HASH_ADD(hh, rations->table, uid, sizeof(uid), ration);
    }
    return ration;
}

bool rations_allow(struct rations *rations, uid_t uid, int64_t now_ms)
{
    struct ration *ration = get(rations, uid);

    if (now_ms >= ration->refill_ms) {
        ration->refill_ms = now_ms + RATIONS_PERIOD_MS;
        ration->spent = 0;
    }
    return now_ms >= ration->resume_ms && ration->spent < RATIONS_EXAMINATIONS;
}

bool rations_spend(struct rations *rations, uid_t uid)
{
    return ++get(rations, uid)->spent == RATIONS_EXAMINATIONS;
}

void rations_note_stuck(struct rations *rations, uid_t uid, int64_t now_ms)
{
    struct ration *ration = get(rations, uid);

    if (!ration->pause_ms || now_ms - ration->resume_ms >= FORGIVEN_MS)
        ration->pause_ms = FIRST_PAUSE_MS;
    else
        ration->pause_ms = MIN(2 * ration->pause_ms, MAX_PAUSE_MS);
    ration->resume_ms = now_ms + ration->pause_ms;
}
