#include "common/store/history/best.h"

#include <stdlib.h>

void best_offer(struct best *best, const void *item)
{
    if (best->most == 0 ||
        (best->last && best->compare(&item, &best->last) >= 0))
        return;
    /* From the first settling on, there is room for twice most. */
    if (best->last)
        best->items[best->count++] = item;
    else
        ARENA_APPEND(best->arena, best->items, best->count, item);
    if (best->count / 2 >= best->most)
        best_settle(best);
}

void best_settle(struct best *best)
{
    if (best->items)
        qsort(best->items, best->count, sizeof(*best->items), best->compare);
    if (best->items && best->count > best->most) {
        best->count = best->most;
        best->last = best->items[best->most - 1];
    }
}
