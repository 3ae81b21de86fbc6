#include "tests/sim/link.h"

#include <string.h>
#include <sys/param.h>

#define STRAGGLER_PERCENT 2
#define STRAGGLER_MS 20000

void link_roughen(struct link *link, struct dice *dice, int64_t scale_ms)
{
    link->loss_percent = (int)dice_between(dice, 0, 15);
    link->double_percent = (int)dice_between(dice, 0, 20);
    if (dice_percent(dice, 40))
        link->lag_ms = dice_between(dice, 0, MIN(3 * scale_ms, 8000));
    if (dice_percent(dice, 50))
        link->jitter_ms = dice_between(dice, 0, 2500);
}

static void post(struct link *link, struct dice *dice,
                 const struct snapshot *snapshot, int64_t now_ms)
{
    int64_t due_ms = now_ms + link->lag_ms;

    if (link->count == LINK_CAPACITY || dice_percent(dice, link->loss_percent))
        return;
    if (link->jitter_ms > 0)
        due_ms += dice_between(dice, 0,
                               dice_percent(dice, STRAGGLER_PERCENT)
                                   ? STRAGGLER_MS
                                   : link->jitter_ms);
    link->parcels[link->count++] = (struct parcel){due_ms, *snapshot};
    link->next_due_ms = MIN(link->next_due_ms, due_ms);
}

void link_send(struct link *link, struct dice *dice,
               const struct snapshot *snapshot, int64_t now_ms)
{
    post(link, dice, snapshot, now_ms);
    if (dice_percent(dice, link->double_percent))
        post(link, dice, snapshot, now_ms);
}

bool link_receive(struct link *link, struct snapshot *snapshot, int64_t now_ms)
{
    struct parcel *parcels = link->parcels;
    int first = 0;

    if (link->count == 0 || now_ms < link->next_due_ms)
        return false;
    for (int i = 1; i < link->count; i++) {
        if (parcels[i].due_ms < parcels[first].due_ms)
            first = i;
    }
    link->next_due_ms = parcels[first].due_ms;
    if (now_ms < link->next_due_ms)
        return false;
    *snapshot = parcels[first].snapshot;
    link->count--;
    memmove(parcels + first, parcels + first + 1,
            (link->count - first) * sizeof(*parcels));
    return true;
}
