#include "daemon/alerts/formats.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/report/field.h"
#include "common/store/sql.h"
#include "daemon/alerts/event.h"

/* Slack splits a message of over 4000 characters, code block and all. */
#define MAX_LINE_BYTES 500
#define MAX_BLOCK_BYTES 2900

#define OPEN_FOR_MS INT64_C(86400000) /* outlasts an outage of ours */
#define ONE_OFF_FOR_MS 900000         /* outlasts any usual group_wait */
#define CLOCK_SKEW_MS 60000

/* Writes text for a place between backticks, where neither Slack nor Mattermost
 * finds mentions or links, except in angle brackets. */
static void write_quoted(FILE *out, const char *text, long max_bytes)
{
    long end = ftell(out) + max_bytes;

    for (; text && *text; text++) {
        bool continues_character = (*text & 0xc0) == 0x80;

        if (ftell(out) >= end && !continues_character) {
            fputs("...", out);
            return;
        }
        if (*text == '&')
            fputs("&amp;", out);
        else if (*text == '<') /* Mattermost shows "&lt;" as it is, in code. */
            fputs("\u2039", out);
        else
            fputc(*text == '`' ? '\'' : *text, out);
    }
}

static json_t *for_slack(const json_t *event)
{
    const json_t *data = json_object_get(event, "data");
    const json_t *subject =
        json_object_get(json_object_get(data, "alert"), "subject");
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    json_t *body;

    fprintf(out, "jobpulse %s: `",
            field_is(event, "type", EVENT_RESOLVED)  ? "resolved"
            : field_is(event, "type", EVENT_UPDATED) ? "update"
                                                     : "alert");
    write_quoted(out, field_raw(data, "headline"), MAX_LINE_BYTES);
    fputs("` on `", out);
    write_quoted(out, field_raw(subject, "cluster"), MAX_LINE_BYTES / 5);
    fputs("`", out);
    /* site_read() admits nothing that would end the brackets. */
    if (field_raw(data, "url"))
        fprintf(out, " <%s|open the incident>", field_raw(data, "url"));
    if (field_raw(data, "report")) {
        fputs("\n```\n", out);
        write_quoted(out, field_raw(data, "report"), MAX_BLOCK_BYTES);
        fflush(out);
        fputs(text[size - 1] == '\n' ? "```" : "\n```", out);
    }
    fclose(out);
    body = json_pack("{ss ss sb sb}", "text", text, "parse", "none",
                     "unfurl_links", false, "unfurl_media", false);
    free(text);
    return body;
}

static int64_t end_of(const json_t *event, const json_t *alert,
                      int64_t start_ms, int64_t wall_ms)
{
    int64_t end_ms = clock_parse(field_raw(event, "timestamp")) - CLOCK_SKEW_MS;

    if (!field_is(event, "type", EVENT_RESOLVED))
        return wall_ms +
               (field_flag(alert, "one_off") ? ONE_OFF_FOR_MS : OPEN_FOR_MS);
    /* Alertmanager ignores an early end that lies ahead of its own clock,
     * unless that is the start. */
    return end_ms > start_ms ? end_ms : start_ms;
}

/* Labels are an alert's identity, so all that may change is an annotation. */
static json_t *for_alertmanager(const json_t *event, int64_t wall_ms)
{
    const json_t *data = json_object_get(event, "data");
    const json_t *alert = json_object_get(data, "alert");
    const json_t *incident = json_object_get(data, "incident");
    json_t *subject = json_object_get(alert, "subject");
    int64_t start_ms = clock_parse(field_raw(alert, "opened"));
    char start[CLOCK_TEXT_SIZE], end[CLOCK_TEXT_SIZE];
    const char *name = field_is(event, "type", EVENT_TEST) ? "JobpulseTest"
                       : field_raw(subject, "mount")       ? "JobpulseMount"
                       : field_raw(subject, "node")        ? "JobpulseNode"
                       : field_flag(alert, "one_off")      ? "JobpulseFailure"
                       : field_is(incident, "kind", "straggler")
                           ? "JobpulseStraggler"
                           : "JobpulseHang";
    json_t *labels = json_pack("{ss ss*}", "alertname", name, "alert_id",
                               field_raw(alert, "id"));

    json_object_update(labels, subject);
    return json_pack("[{so s{ss* ss* ss* ss* ss*} ss ss ss*}]", "labels",
                     labels, "annotations", "summary",
                     field_raw(data, "headline"), "description",
                     field_raw(data, "report") ? field_raw(data, "report")
                                               : field_raw(incident, "summary"),
                     "kind", field_raw(incident, "kind"), "certainty",
                     field_raw(incident, "certainty"), "culprit_ranks",
                     field_raw(incident, "culprit_ranks"), "startsAt",
                     clock_format(start_ms, start), "endsAt",
                     clock_format(end_of(event, alert, start_ms, wall_ms), end),
                     "generatorURL", field_raw(data, "url"));
}

char *formats_body(enum webhook_format format, const json_t *event,
                   int64_t wall_ms)
{
    json_t *body = format == WEBHOOK_SLACK ? for_slack(event)
                   : format == WEBHOOK_ALERTMANAGER
                       ? for_alertmanager(event, wall_ms)
                       : NULL;
    char *text =
        json_dumps(body ? body : event, JSON_COMPACT | JSON_ENCODE_ANY);

    json_decref(body);
    return xcheck(text);
}
