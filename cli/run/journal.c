#include "cli/run/journal.h"

#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/signame.h"
#include "common/base/text.h"
#include "common/store/store.h"

#define MAX_COMMAND_BYTES 4096
#define PLAIN_CHARACTERS                                                       \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"

json_t *journal_create(const Pb__JobStart *start, const char *cluster,
                       const char *node)
{
    char now[CLOCK_TEXT_SIZE];

    return xcheck(json_pack(
        "{si s{ss ss si ss sI s[s] ss ss? ss sn sn sn} s[] s[] s[] s[] s[]}",
        "format", STORE_REPORT_FORMAT, "job", "cluster", cluster, "id",
        start->job->id, "attempt", (int)start->job->attempt, "user",
        start->user, "uid", (json_int_t)start->job->uid, "nodes", node,
        "command", start->command, "directory", start->directory, "started",
        clock_format(clock_wall_ms(), now), "ended", "exit_code", "signal",
        "incidents", "worlds", "notices", "checkpoints", "timeline"));
}

static void put_incident(json_t *incidents, json_t *incident)
{
    const json_t *known;
    size_t i;

    json_array_foreach (incidents, i, known) {
        if (json_equal(json_object_get(known, "id"),
                       json_object_get(incident, "id"))) {
            json_array_set(incidents, i, incident);
            return;
        }
    }
    json_array_append(incidents, incident);
}

void journal_merge(json_t *journal, const json_t *change)
{
    json_t *incident;
    size_t i;

    json_array_foreach (json_object_get(change, "incidents"), i, incident)
        put_incident(json_object_get(journal, "incidents"), incident);
}

void journal_add_notice(json_t *journal, const char *text)
{
    json_array_append_new(json_object_get(journal, "notices"),
                          json_string(text));
}

void journal_end(json_t *journal, const Pb__JobEnd *end)
{
    json_t *job = json_object_get(journal, "job");
    char now[CLOCK_TEXT_SIZE], name[SIGNAME_SIZE];

    json_object_set_new(job, "ended",
                        json_string(clock_format(clock_wall_ms(), now)));
    if (end->has_exit_code)
        json_object_set_new(job, "exit_code", json_integer(end->exit_code));
    if (end->has_signal)
        json_object_set_new(job, "signal",
                            json_string(signame_format(end->signal, name)));
}

static void write_word(FILE *out, const char *word)
{
    if (*word && word[strspn(word, PLAIN_CHARACTERS)] == '\0') {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

char *journal_command_line(char *const *argv)
{
    char *line = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&line, &size));

    for (size_t i = 0; argv[i]; i++) {
        if (i > 0)
            fputc(' ', out);
        write_word(out, argv[i]);
    }
    fclose(out);
    if (size > MAX_COMMAND_BYTES)
        memcpy(line + MAX_COMMAND_BYTES - 3, "...", sizeof("..."));
    return text_scrub(xcheck(line));
}
