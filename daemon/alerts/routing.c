#include "daemon/alerts/routing.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/report/field.h"
#include "common/store/sql.h"

/* The same mount point on two nodes is two of these. */
#define LOCAL_FILE_SYSTEMS "ext[234],xfs,btrfs,zfs,f2fs,tmpfs,overlay,squashfs"

json_t *routing_routes(const struct config *config)
{
    json_t *routes = xcheck(json_array());

    for (size_t i = 0; i < config->webhook_count; i++) {
        const struct webhook_config *webhook = &config->webhooks[i];

        json_array_append_new(
            routes, json_pack("{ss ss ss sb}", "name", webhook->name, "kinds",
                              webhook->kinds, "partitions", webhook->partitions,
                              "confirmed_only", webhook->confirmed_only));
    }
    return routes;
}

/* patterns has commas between them. A missing value is matched as "". */
static bool matches(const char *patterns, const json_t *value)
{
    return text_matches(patterns, ", ",
                        json_is_string(value) ? json_string_value(value) : "");
}

bool routing_wants(const json_t *route, const json_t *job,
                   const json_t *incident)
{
    return matches(field_raw(route, "kinds"),
                   json_object_get(incident, "kind")) &&
           matches(field_raw(route, "partitions"),
                   json_object_get(job, "partition")) &&
           (!field_flag(route, "confirmed_only") ||
            field_is(incident, "certainty", "confirmed"));
}

static bool covers(const json_t *silence, const char *matcher,
                   const json_t *value)
{
    return !field_raw(silence, matcher) ||
           matches(field_raw(silence, matcher), value);
}

/* A silence for one node must not hide the fault of another. */
static bool covers_nodes(const json_t *silence, const json_t *job,
                         const json_t *incident)
{
    const json_t *culprits = json_object_get(incident, "culprit_nodes");
    const json_t *nodes =
        json_array_size(culprits) ? culprits : json_object_get(job, "nodes");
    size_t covered = 0;

    if (!field_raw(silence, "node"))
        return true;
    for (size_t i = 0; i < json_array_size(nodes); i++)
        covered += covers(silence, "node", json_array_get(nodes, i));
    return covered > 0 && covered >= json_array_size(culprits);
}

bool routing_is_silenced(const json_t *silences, const json_t *job,
                         const json_t *incident)
{
    for (size_t i = 0; i < json_array_size(silences); i++) {
        const json_t *silence = json_array_get(silences, i);

        if (covers(silence, "job", json_object_get(job, "id")) &&
            covers(silence, "user", json_object_get(job, "user")) &&
            covers(silence, "partition", json_object_get(job, "partition")) &&
            covers(silence, "kind", json_object_get(incident, "kind")) &&
            covers_nodes(silence, job, incident))
            return true;
    }
    return false;
}

bool routing_is_one_off(const json_t *incident)
{
    return field_is(incident, "kind", "crash") ||
           field_is(incident, "kind", "checkpoint_incomplete") ||
           field_flag(incident, "world_ended");
}

/* A wait for a lock, or a full quota, says nothing about the mount. */
static void add_mount(json_t *causes, const json_t *stall)
{
    json_t *cause;

    if (!field_raw(stall, "mount") ||
        json_is_object(json_object_get(stall, "lock")) ||
        field_is(stall, "shortage", "quota"))
        return;
    cause = xcheck(json_pack("{ss}", "mount", field_raw(stall, "mount")));
    if (matches(LOCAL_FILE_SYSTEMS, json_object_get(stall, "file_system")))
        json_object_set_new(cause, "node",
                            json_string(field_raw(stall, "node")));
    json_array_append_new(causes, cause);
}

json_t *routing_causes(const json_t *incident)
{
    const json_t *stalls =
        json_object_get(json_object_get(incident, "io"), "stalls");
    const json_t *nodes = json_object_get(incident, "culprit_nodes");
    json_t *causes = xcheck(json_array());

    if (field_is(incident, "kind", "io_stall")) {
        for (size_t i = 0; i < json_array_size(stalls); i++)
            add_mount(causes, json_array_get(stalls, i));
    } else if (field_is(incident, "kind", "node_lost") ||
               field_is(incident, "kind", "network_stall")) {
        for (size_t i = 0; i < json_array_size(nodes); i++)
            json_array_append_new(
                causes, json_pack("{sO}", "node", json_array_get(nodes, i)));
    }
    return causes;
}
