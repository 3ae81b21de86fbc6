#include "daemon/job/annals.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/verdict/checkpoint.h"

/* Nodes tell ages, so the same moment comes out a little different each time.
 */
#define SLACK_MS 250

static int64_t began_ms(const json_t *checkpoint)
{
    return clock_parse(json_string_value(json_object_get(checkpoint, "began")));
}

static int64_t ended_ms(const json_t *checkpoint)
{
    return clock_parse(json_string_value(json_object_get(checkpoint, "ended")));
}

static bool agree_on(const json_t *a, const json_t *b, const char *member)
{
    return json_is_string(json_object_get(a, member)) &&
           json_equal(json_object_get(a, member), json_object_get(b, member));
}

/* The index of the nearest stored checkpoint that fresh may be, or -1. */
static long find_same(const json_t *stored, const json_t *fresh)
{
    int64_t from_ms = began_ms(fresh);
    int64_t nearest_ms = INT64_MAX;
    long found = -1;

    for (size_t i = json_array_size(stored); i-- > 0;) {
        const json_t *each = json_array_get(stored, i);
        int64_t apart_ms = llabs(began_ms(each) - from_ms);

        if (!agree_on(each, fresh, "world") ||
            !(agree_on(each, fresh, "path") ||
              agree_on(each, fresh, "pattern")))
            continue;
        if (from_ms > ended_ms(each) + SLACK_MS)
            break;
        if (began_ms(each) <= ended_ms(fresh) + SLACK_MS &&
            apart_ms < nearest_ms) {
            nearest_ms = apart_ms;
            found = (long)i;
        }
    }
    return found;
}

static json_int_t bytes_of(const json_t *checkpoint)
{
    return json_integer_value(json_object_get(checkpoint, "bytes"));
}

json_t *annals_join(const json_t *stored, json_t *fresh)
{
    int64_t stored_until_ms = 0;
    json_t *all;
    json_t *each;
    size_t i;

    if (json_array_size(stored) == 0)
        return fresh;
    all = xcheck(json_array());
    json_array_foreach (stored, i, each) {
        json_array_append(all, each);
        if (ended_ms(each) > stored_until_ms)
            stored_until_ms = ended_ms(each);
    }
    json_array_foreach (fresh, i, each) {
        long same = began_ms(each) <= stored_until_ms + SLACK_MS
                        ? find_same(stored, each)
                        : -1;

        /* Of an old checkpoint, only some nodes may have spoken again. */
        if (same < 0)
            json_array_append(all, each);
        else if (bytes_of(each) > bytes_of(json_array_get(all, same)))
            json_array_set(all, same, each);
    }
    while (json_array_size(all) > CHECKPOINT_MAX_HISTORY)
        json_array_remove(all, 0);
    json_decref(fresh);
    return all;
}
