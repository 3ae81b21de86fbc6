/* Nodes whose agents have fallen silent. */
#include <inttypes.h>

#include "common/hostlist.h"
#include "common/verdict/describe.h"
#include "common/verdict/finding.h"

static const char *describe_rest(const struct picture *picture)
{
    struct side rest = picture_side(picture, STATES_LIVE, NULL);

    if (picture->advancing)
        return ", though the job still advances";
    return rest.count == 0 ? ""
                           : arena_printf(picture->arena, ", and %s",
                                          describe_side(picture, &rest));
}

bool rule_node_lost(const struct picture *picture, struct finding *finding)
{
    const char **names = NULL;
    int64_t silent_ms = 0;
    size_t count = 0;
    const char *nodes;
    json_t *list;

    for (size_t i = 0; i < picture->node_count; i++) {
        if (picture->nodes[i].lost_ms == 0)
            continue;
        ARENA_APPEND(picture->arena, names, count, picture->nodes[i].node);
        silent_ms = picture->nodes[i].lost_ms;
    }
    if (count == 0)
        return false;
    list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    nodes = hostlist_text(names, count, 60, picture->arena);
    finding_set(finding, "culprit_nodes", list);
    finding_set(finding, "advancing", json_boolean(picture->advancing));
    finding->doubted = true;
    finding->summary =
        arena_printf(picture->arena,
                     "nothing has come from the %s on %s for %" PRId64 " s%s",
                     count == 1 ? "agent" : "agents", nodes, silent_ms / 1000,
                     describe_rest(picture));
    finding->next_step = arena_printf(
        picture->arena,
        picture->advancing
            ? "check jobpulse-agent on %s, and its connection to the daemon."
            : "check whether %s can be reached, and if so its jobpulse-agent.",
        nodes);
    return true;
}
