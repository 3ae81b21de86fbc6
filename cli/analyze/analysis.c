#include "cli/analyze/analysis.h"

#include <inttypes.h>
#include <string.h>

#include "cli/analyze/dossier.h"
#include "common/base/text.h"
#include "common/report/field.h"
#include "common/report/phrase.h"

#define PLAIN_NAME                                                             \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static bool has_text(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (text_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    }
    return false;
}

static json_t *input_json(const struct roll *roll)
{
    const struct traces *traces = roll->traces;
    json_t *formats = json_array();

    for (size_t i = 0; i < traces->count; i++) {
        const struct trace *trace = traces->items[i];

        if (trace->process && !has_text(formats, trace->format->name))
            json_array_append_new(formats, json_string(trace->format->name));
    }
    return json_pack("{sI sI sI sI sI so}", "lines", (json_int_t)traces->lines,
                     "lines_not_understood",
                     (json_int_t)traces->lines_not_understood, "traces",
                     (json_int_t)roll->stacks, "repeats",
                     (json_int_t)roll->repeats, "other_traces",
                     (json_int_t)roll->no_ranks, "formats", formats);
}

static json_t *job_json(const struct evidence *evidence)
{
    json_t *nodes = json_array();

    for (size_t i = 0; i < evidence->node_count; i++) {
        if (*evidence->nodes[i].node)
            json_array_append_new(nodes, json_string(evidence->nodes[i].node));
    }
    return json_pack("{ss ss si sn so}", "cluster", "", "id", "", "attempt", 0,
                     "user", "nodes", nodes);
}

static bool runs_python(const json_t *incident)
{
    const json_t *frames = json_object_get(
        json_array_get(json_object_get(incident, "groups"), 0), "frames");

    for (size_t i = 0; i < json_array_size(frames); i++) {
        if (field_flag(json_array_get(frames, i), "python"))
            return true;
    }
    return false;
}

/* The reader will run it, so a name from the text goes in only if it is plain.
 * The kernel cuts a process's name at 15 bytes. */
static json_t *collect_command(const json_t *incident)
{
    const char *name =
        field_raw(json_object_get(incident, "context"), "executable");
    bool python = runs_python(incident);

    if (!name || name[strspn(name, PLAIN_NAME)])
        name = "PROGRAM";
    return json_sprintf(
        "for p in $(pgrep -u \"$USER\" %s%.15s); do\n"
        "  echo \"rank $(grep -zEm1 '^(PMIX?_)?RANK=' /proc/$p/environ | "
        "tr -dc 0-9):\"\n"
        "  %s\n"
        "done > stacks.$(hostname).txt 2>&1",
        python ? "" : "-x ", python ? "python" : name,
        python ? "py-spy dump --native --pid $p"
               : "gdb -batch -p $p -ex 'thread apply all bt'");
}

static int explain_absence(const struct roll *roll, struct error *err)
{
    const struct traces *traces = roll->traces;

    if (traces->lines == 0)
        return error_set(err, "no backtrace found: the input is empty");
    if (roll->no_ranks > 0)
        return error_set(err, "no backtrace of a rank found: the text has only "
                              "those of a launcher or of helper processes; "
                              "take the stacks of the program itself");
    return error_set(
        err,
        "no backtrace found in %s of text%s; 'jobpulse analyze --help' lists "
        "the formats",
        phrase_count(traces->arena, traces->lines, "line"),
        traces->count > 0 || traces->notice_count > 0
            ? ", only messages without any frames"
            : "");
}

json_t *analysis_report(struct traces *traces, struct error *err)
{
    struct roll *roll = roll_take(traces);
    struct dossier *dossier;
    json_t *incident;
    json_t *rest;

    if (roll->stacks == 0) {
        explain_absence(roll, err);
        return NULL;
    }
    dossier = dossier_create(roll, err);
    if (!dossier)
        return NULL;
    incident = diagnose(&dossier->evidence);
    /* A text has no times, and does not name its world. */
    rest = json_pack("{si ss sn sn sn}", "id", 1, "world", "", "began",
                     "detected", "resolved");
    json_object_update(incident, rest);
    json_decref(rest);
    if (field_is(incident, "kind", "unknown") &&
        field_count(incident, "culprit_count") == 0)
        json_object_set_new(incident, "collect_command",
                            collect_command(incident));
    return xcheck(json_pack("{si so s[o] so}", "format", 1, "job",
                            job_json(&dossier->evidence), "incidents", incident,
                            "input", input_json(roll)));
}
