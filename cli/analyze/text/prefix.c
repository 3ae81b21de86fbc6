#include "cli/analyze/text/prefix.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/analyze/text/shape.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

#define MAX_STACKED 8
#define MAX_FIELDS 12

/* In fields, a letter for each % item: rank, host, pid, or - for none. */
struct form {
    const char *pattern;
    const char *fields;
};

static const struct form sure_forms[] = {
    {"[%d,%d]<std%a>:", "-r"},
    {"[%h@%d,%d]<std%a>:", "--r"},
    {"[%d,%d][%h:%d]<std%a>:", "-rhp"},
    {"[%h@%d,%d][%h:%d]<std%a>:", "--rhp"},
    {"[rank%d]:", "r"},
    {"[%h:%d]%e", "hp"},
    {"[%h:%d~:%d:%d]", "hp"},
    {"[%h:%d~:%a:%d]", "hp"},
    {"(%p pid=%d, ip=%h)", "-ph"},
    {"(%p pid=%d)", "-p"},
    {"%d:MPT:", "r"},
};

static const struct form syslog_forms[] = {
    {"%a %d %d:%d:%d %h %p:%e", "-----h"},
    {"%d-%d-%dT%p %h %h[%d]:%e", "----h"},
};

static const char *const dates[] = {
    "%a %a %d %d:%d:%d %d",
    "[%a %a %d %d:%d:%d %d]",
    NULL,
};

static const char *const times[] = {
    "%d-%d-%dT%d:%p%e",
    "%d-%d-%d %d:%d:%p%e",
    "[%d-%d-%dT%d:%p]",
    "[%d-%d-%d %d:%d:%p]",
    "%d:%d:%d.%d%e",
    "%d:%d:%d%e",
    "[%d:%d:%p]",
    "[~%d.%d]",
    NULL,
};

static void copy_name(char *name, size_t size, struct span span)
{
    size_t length = span.length < size ? span.length : size - 1;

    memcpy(name, span.start, length);
    name[length] = '\0';
}

static int32_t number_at(const char *text)
{
    return strtol(text, NULL, 10);
}

static const char *take_form(const struct form *forms, size_t count,
                             const char *text, struct writer *writer)
{
    struct span fields[MAX_FIELDS];

    for (const struct form *form = forms; form < forms + count; form++) {
        const char *end = pattern_scan(text, form->pattern, fields);
        const char *host = end ? strchr(form->fields, 'h') : NULL;

        /* "[12:30]" is a time or a slice. */
        if (!end ||
            (host && pattern_match(fields[host - form->fields].start, "%d:")))
            continue;
        for (size_t i = 0; writer && form->fields[i]; i++)
            if (form->fields[i] == 'r')
                writer->rank = number_at(fields[i].start);
            else if (form->fields[i] == 'p')
                writer->pid = number_at(fields[i].start);
            else if (form->fields[i] == 'h')
                copy_name(writer->host, sizeof(writer->host), fields[i]);
        return end;
    }
    return NULL;
}

static const char *take_sure(const char *text, struct writer *writer)
{
    const char *dated = NULL;

    if (*text == '[' || char_among(*text, "MTWFS"))
        dated = pattern_any(text, dates);
    if (dated)
        text = dated;
    if (*text != '[' && *text != '(' && !isdigit((unsigned char)*text))
        return NULL;
    return take_form(sure_forms, COUNT_OF(sure_forms), text, writer);
}

const char *prefix_sure(const char *text)
{
    return take_sure(text, NULL);
}

const char *prefix_syslog(const char *text)
{
    return take_form(syslog_forms, COUNT_OF(syslog_forms), text, NULL);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Whether a line of a trace follows, perhaps after a rank. */
static bool leads_to_trace(const char *text)
{
    static const char *const ranks[] = {"~%d: ", "~[%d] ", NULL};
    const char *ranked = pattern_any(text, ranks);
    struct shape shape;

    text = ranked ? ranked : skip_spaces(text);
    shape = shape_of(text);
    return shape.sure || shape.kind > SHAPE_PYTHON || prefix_sure(text);
}

static bool has_digit(struct span name)
{
    for (size_t i = 0; i < name.length; i++)
        if (isdigit((unsigned char)name.start[i]))
            return true;
    return false;
}

/* "cn07:" is a host and "Signal:" is not, but only what follows can tell. A
 * line is parsed twice, so three sightings take two lines. */
static bool is_label(struct prefix_habits *habits, struct span name,
                     const char *rest)
{
    static const char *const headings[] = {"rank",   "task",  "proc", "thread",
                                           "frame",  "tid",   "pid",  "stack",
                                           "backtr", "trace", "note"};
    uint64_t hash = hash_bytes(HASH_START, name.start, name.length);
    size_t slot = hash % COUNT_OF(habits->names);
    bool plain = !has_digit(name) && !span_has(name, ".");

    if (habits->names[slot].hash == hash && habits->names[slot].count >= 3)
        return true;
    if (plain && !islower((unsigned char)*name.start))
        return false;
    for (size_t i = 0; i < COUNT_OF(headings) && rest[-1] == ' '; i++)
        if (strncasecmp(name.start, headings[i], strlen(headings[i])) == 0 &&
            !span_has(name, "."))
            return false;
    if (!leads_to_trace(rest))
        return false;
    if (habits->names[slot].hash != hash)
        habits->names[slot].count = 0;
    habits->names[slot].hash = hash;
    habits->names[slot].count += plain ? 1 : 3;
    return habits->names[slot].count >= 3;
}

/* The tail of a wrapped frame may stand before the next line's rank. */
static bool is_source_or_library(struct span name)
{
    const char *dot = memrchr(name.start, '.', name.length);

    return span_has(name, ".so.") ||
           (dot &&
            span_among((struct span){dot, name.start + name.length - dot},
                       " .f .F .f90 .F90 .c .cpp .h .hpp .so "));
}

/* pdsh's "HOST: ", PALS's "HOST RANK: " and grep's "FILE:" or "FILE:LINE:". */
static const char *take_name(struct prefix_habits *habits, const char *text,
                             struct writer *writer)
{
    struct span fields[2];
    const char *end = pattern_scan(text, "%p:", fields);
    const char *numbered;

    if (end && !pattern_match(text, "%d:") && *end != ':' &&
        strcspn(text, ":[(#<>\"") == fields[0].length) {
        bool file = (*end && *end != ' ') || span_has(fields[0], "/") ||
                    span_has(fields[0], "_") || span_has(fields[0], ".out") ||
                    span_has(fields[0], ".txt") || span_has(fields[0], ".log");

        numbered = file ? pattern_match(end, "%d:") : NULL;
        if (numbered && *numbered != ' ')
            end = numbered;

        if (!is_label(habits, fields[0], end + (!file && *end == ' ')))
            return NULL;
        if (file)
            copy_name(writer->file, sizeof(writer->file), fields[0]);
        else
            copy_name(writer->host, sizeof(writer->host), fields[0]);
        return end;
    }
    end = pattern_scan(text, "%h %d:%e", fields);
    if (!end || !isalpha((unsigned char)*text) ||
        is_source_or_library(fields[0]) ||
        !is_label(habits, fields[0], end + (*end == ' ')))
        return NULL;
    copy_name(writer->host, sizeof(writer->host), fields[0]);
    writer->rank = number_at(fields[1].start);
    return end;
}

/* A frame of AMReX, padb or Open MPI, as it is without its index. */
static bool lacks_index(const char *text)
{
    static const char *const frames[] = {"%p() at ", "[0x%x]", NULL};

    return shape_of(text).kind == SHAPE_GLIBC || pattern_any(text, frames);
}

/* The end of "12:" with no space before a trace's line: a rank, or grep -n. */
static const char *tight_number(const char *text)
{
    const char *end = pattern_match(text, "%d:");
    struct shape shape;

    if (!end)
        return NULL;
    shape = shape_of(end);
    return shape.sure || shape.kind == SHAPE_HASH ? end : NULL;
}

/* srun's "12:" and Hydra's "[12]", unless they number frames or lines. */
static const char *take_number(const struct prefix_habits *habits,
                               const char *text, struct prefix *prefix)
{
    static const char *const numbers[] = {"%d:%e", "[%d]%e", NULL};
    const char *end = pattern_any(text, numbers);
    bool bracket = *text == '[';

    if (!end && pattern_match(text, "[%d]PETSC"))
        end = strchr(text, ']') + 1;
    if (!end && (end = tight_number(text))) {
        prefix->number = text;
        if (habits->tight)
            prefix->writer.rank = number_at(text);
        return end;
    }
    if (!end || (bracket && prefix->writer.pid > 0))
        return NULL;
    prefix->number = text + bracket;
    if (lacks_index(skip_spaces(end)) && habits->indexed)
        return NULL;
    /* Open MPI may write an index apart from its frame, behind the same tag. */
    if (bracket && prefix->writer.rank >= 0 && !prefix->loose &&
        !pattern_match(end, "~#"))
        return NULL;
    if (!habits->listed)
        prefix->writer.rank = number_at(prefix->number);
    return end;
}

static const char *take_one(struct prefix_habits *habits, const char *text,
                            struct prefix *prefix)
{
    struct writer *writer = &prefix->writer;
    const char *end = take_sure(text, writer);

    if (end || *text == '#')
        return end;
    end = take_form(syslog_forms, COUNT_OF(syslog_forms), text, writer);
    if (!end)
        end = pattern_any(text, times);
    if (!end)
        end = pattern_any(text, dates);
    if (!end)
        end = pattern_match(text, "MPT:%e");
    if (!end)
        end = take_number(habits, text, prefix);
    if (!end && writer->pid == 0)
        end = take_name(habits, text, writer);
    prefix->loose |= end != NULL;
    return end;
}

void prefix_parse(struct prefix_habits *habits, const char *text,
                  struct prefix *prefix)
{
    *prefix = (struct prefix){.writer.rank = -1, .body = text};
    for (int i = 0; i < MAX_STACKED; i++) {
        const char *start = skip_spaces(prefix->body);
        const char *end;

        /* A second "[HOST:PID]" is another process's. */
        if (prefix->writer.pid > 0 && prefix_sure(start) &&
            !pattern_match(start, "[rank"))
            break;
        end = take_one(habits, start, prefix);
        if (!end)
            break;
        prefix->body = end + (*end == ' ');
    }
}

uint64_t writer_key(const struct writer *writer)
{
    uint64_t hash;

    if (writer->rank < 0 && !writer->pid && !*writer->host && !*writer->file)
        return 0;
    hash = hash_number(hash_number(HASH_START, writer->rank), writer->pid);
    return hash_text(hash_text(hash, writer->host), writer->file) | 1;
}
