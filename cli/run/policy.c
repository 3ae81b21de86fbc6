#include "cli/run/policy.h"

#include <strings.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

bool policy_parse(const char *text, enum on_hang *policy)
{
    static const char *const names[] = {
        [ON_HANG_REPORT] = "report",
        [ON_HANG_KILL] = "kill",
        [ON_HANG_KILL_SUSPECTED] = "kill-suspected",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *policy = (enum on_hang)i;
            return true;
        }
    }
    return false;
}

bool policy_kills(enum on_hang policy, const json_t *incident)
{
    static const char *const no_hangs[] = {"crash", "straggler",
                                           "checkpoint_incomplete"};
    const char *kind = json_string_value(json_object_get(incident, "kind"));
    const char *certainty =
        json_string_value(json_object_get(incident, "certainty"));

    if (json_is_true(json_object_get(incident, "world_ended")))
        return false;
    for (size_t i = 0; i < COUNT_OF(no_hangs); i++)
        if (text_equal(kind, no_hangs[i]))
            return false;
    if (text_equal(certainty, "confirmed"))
        return policy != ON_HANG_REPORT;
    return text_equal(certainty, "suspected") &&
           policy == ON_HANG_KILL_SUSPECTED;
}
