#include "agent/service/pattern.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

#define MAX_WIDTH 10

static const char *value_of(char letter, const Pb__JobFacts *facts)
{
    switch (letter) {
    case '%':
        return "%";
    case 'A':
        return facts->array_job ? facts->array_job : facts->job->id;
    case 'a':
        return facts->array_task;
    case 'J':
    case 'j':
        return facts->job->id;
    case 'N':
        return facts->node;
    case 'n':
    case 't':
        return "0";
    case 's':
        return "batch";
    case 'u':
        return facts->user;
    case 'x':
        return facts->name;
    default:
        return NULL;
    }
}

/* Returns whether all was known, and fits. path starts as zeros. */
static bool expand(const Pb__JobFacts *facts, char path[PATH_MAX])
{
    /* One backslash anywhere turns off all replacement. */
    bool literal = strchr(facts->output, '\\') != NULL;
    size_t length = 0;

    for (char *at = facts->output; *at; at++) {
        const char *value = (char[]){*at, '\0'};
        size_t width = 0;

        if (*at == '\\')
            continue;
        if (*at == '%' && !literal) {
            if (isdigit((unsigned char)*++at))
                width = strtoul(at, &at, 10);
            value = value_of(*at, facts);
            width = strchr("Nsux%", *at) ? 0 : MIN(width, MAX_WIDTH);
        }
        if (!value || length + width + strlen(value) >= PATH_MAX)
            return false;
        for (; width > strlen(value); width--)
            path[length++] = '0';
        length = stpcpy(path + length, value) - path;
    }
    return length > 0;
}

char *pattern_expand(const Pb__JobFacts *facts, struct arena *arena)
{
    char path[PATH_MAX] = "";

    if (!facts->output || !expand(facts, path) ||
        (text_starts_with(path, "/dev/") &&
         !text_starts_with(path, "/dev/shm/")))
        return NULL;
    if (path[0] == '/')
        return arena_strdup(arena, path);
    return facts->directory
               ? arena_printf(arena, "%s/%s", facts->directory, path)
               : NULL;
}
