/* variables.h - an environment for a test, from one string. */
#ifndef TESTS_VARIABLES_H
#define TESTS_VARIABLES_H

#include <string.h>

#include "common/scheduler.h"

struct words {
    char bytes[512];
    struct variables variables;
};

static inline const char *words_get(const void *bytes, const char *name)
{
    size_t length = strlen(name);

    for (const char *word = bytes; *word; word += strlen(word) + 1) {
        if (strncmp(word, name, length) == 0 && word[length] == '=')
            return word + length + 1;
    }
    return NULL;
}

/* text is such as "A=1 B=2". The result lives in words. */
static inline const struct variables *words_split(struct words *words,
                                                  const char *text)
{
    *words = (struct words){.variables = {words_get, words->bytes}};
    for (size_t i = 0; text[i] && i < sizeof(words->bytes) - 2; i++) {
        if (text[i] != ' ')
            words->bytes[i] = text[i];
    }
    return &words->variables;
}

#endif
