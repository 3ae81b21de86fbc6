#include "cli/complete/usage.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"

/* A meaning's further lines are indented by more than an option is. */
#define FURTHER_LINE "\n   "

static const char *first_clause(struct arena *arena, const char *text)
{
    char *clause = arena_alloc(arena, strlen(text) + 1, 1);
    char *end = clause;

    while (*text && *text != ';' &&
           (*text != '\n' || text_starts_with(text, FURTHER_LINE))) {
        size_t spaces =
            *text == '\n' ? 1 + strspn(text + 1, " ") : strspn(text, " ");

        if (!spaces)
            *end++ = *text++;
        else if (end > clause)
            *end++ = ' ';
        text += spaces;
    }
    return clause;
}

struct usage_option usage_find_option(struct arena *arena, const char *help,
                                      const char *name)
{
    const char *tag = arena_printf(arena, "\n  --%s", name);

    while ((help = strstr(help, tag))) {
        size_t length;

        help += strlen(tag);
        if (*help != ' ' && *help != '\n')
            continue;
        help += *help == ' ';
        length = strcspn(help, " \n");
        return (struct usage_option){
            arena_printf(arena, "%.*s", (int)length, help),
            first_clause(arena, help + length)};
    }
    return (struct usage_option){"", ""};
}

/* The next of a usage line's arguments, without its brackets. Sets *repeats if
 * dots follow it. */
static char *next_argument(char **line, bool *repeats)
{
    for (char *word; (word = strtok_r(*line, " ", line));) {
        *repeats = strstr(word, "...") != NULL;
        word += strspn(word, "[");
        /* An option's value goes with it. */
        if (text_starts_with(word, "--") && isalpha(word[2]) &&
            !strchr(word, ']') && isupper(**line))
            strtok_r(*line, " ", line);
        word[strcspn(word, "].")] = '\0';
        if (isalpha(*word) && !text_equal(word, "OPTION"))
            return word;
    }
    return NULL;
}

static char *argument_after(char *line, char *const *given, size_t count)
{
    bool repeats = false;
    char *argument = next_argument(&line, &repeats);

    for (size_t i = 0; argument && i < count && !repeats; i++) {
        if (islower(*argument) && !text_matches(argument, "|", given[i]))
            return NULL;
        argument = next_argument(&line, &repeats);
    }
    return argument;
}

const char **usage_next_arguments(struct arena *arena, const char *help,
                                  char *const *given, size_t count)
{
    char *rest = arena_strdup(arena, help);
    const char **next = NULL;
    size_t next_count = 0;

    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *words = strstr(line, "jobpulse ");

        words = words ? strchr(words + strlen("jobpulse "), ' ') : NULL;
        words = words ? argument_after(words, given, count) : NULL;
        for (const char *word; (word = strsep(&words, "|"));)
            ARENA_APPEND(arena, next, next_count, word);
    }
    ARENA_APPEND(arena, next, next_count, NULL);
    return next;
}
