/* Prose that plainly says whose trace follows: "Rank 3:", "** ranks 0-1 **",
 * "The other 6 processes are in:". Where it is not plain, it says nothing. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/analyze/formats/forms.h"
#include "common/base/alloc.h"
#include "common/stack/names.h"

enum {
    MAX_HEADING = 240,
    MAX_WORDS = 32,
    WORD_SIZE = 24,
};

#define RANK_WORDS "rank ranks task tasks"
#define CROWD_WORDS "ranks tasks processes procs are show sit wait hang"
/* They turn the meaning round, or point at a rank other than the trace's. */
#define DOUBTS                                                                 \
    "except but not than unlike besides apart another else maybe perhaps "     \
    "probably or while whereas without"
/* All that a heading without a colon may hold, besides numbers and a host. */
#define TITLE_WORDS                                                            \
    "mpi rank ranks task tasks pid process on host node of from for the and "  \
    "stack stacks trace backtrace bt output to"

struct word {
    const char *start;
    char text[WORD_SIZE]; /* in lower case */
};

struct sentence {
    struct word words[MAX_WORDS + 1]; /* an empty one ends them */
    size_t count;
    bool announces; /* it ends with a colon */
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte);
}

/* Keeps the last sentence of text. */
static bool split(const char *text, struct sentence *sentence)
{
    for (const char *at = text; *at;) {
        struct word *word = &sentence->words[sentence->count];
        size_t length = 0;

        if (!is_word_byte(*at)) {
            if (strchr(".!?;", *at) && at[1] == ' ')
                sentence->count = 0;
            sentence->announces |= *at++ == ':';
            continue;
        }
        if (sentence->count++ == MAX_WORDS)
            return false;
        sentence->announces = false;
        for (word->start = at; is_word_byte(*at); at++) {
            if (length + 1 < WORD_SIZE)
                word->text[length++] = (char)tolower((unsigned char)*at);
        }
        word->text[length] = '\0';
    }
    sentence->words[sentence->count].text[0] = '\0';
    return sentence->count > 0;
}

static bool is_number(const struct word *word)
{
    return *word->text && !word->text[strspn(word->text, "0123456789")];
}

static int64_t count_of(const struct word *word)
{
    static const char *const names[] = {"two", "three", "four",  "five",
                                        "six", "seven", "eight", "nine"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(word->text, names[i]) == 0)
            return (int64_t)i + 2;
    }
    return is_number(word) ? strtoll(word->text, NULL, 10) : CLUE_ABSENT;
}

/* "0-1", "2, 3 and 5" or "2 to 7". */
static struct span read_list(const struct word *word)
{
    const char *start = word->start;
    const struct word *last = word;

    for (;; last = word) {
        const char *gap = last->start + strlen(last->text);

        word = last + 1;
        if (names_match("and to through", word->text))
            word++;
        else if (gap + strspn(gap, " ,-") != word->start)
            break;
        if (!is_number(word))
            break;
    }
    return (struct span){start,
                         (size_t)(last->start - start) + strlen(last->text)};
}

static bool is_title(const struct sentence *sentence)
{
    for (size_t i = 0; i < sentence->count; i++) {
        const struct word *word = &sentence->words[i];

        if (!names_match(TITLE_WORDS, word->text) &&
            !strpbrk(word->text, "0123456789"))
            return false;
    }
    return true;
}

/* In "one of the 32 ranks" and "2 of 8 ranks" the whole is not the count. */
static void read_share(struct clue *clue, const struct sentence *sentence)
{
    for (size_t i = 1; i < sentence->count; i++) {
        const struct word *word = &sentence->words[i];
        const struct word *whole = word + 1;
        int64_t part = count_of(word - 1);

        if (strcmp(word->text, "of") != 0)
            continue;
        while (
            names_match("the my our these those other remaining", whole->text))
            whole++;
        if (!names_match("them", whole->text) &&
            !(count_of(whole) > 1 &&
              names_match("ranks tasks processes procs", whole[1].text)))
            continue;
        if (part > 1 && clue->ranks.length == 0 &&
            (i == 1 || names_match("the other remaining only", word[-2].text)))
            clue->index = part;
        else if (!names_match("all each stacks traces backtraces rest",
                              word[-1].text))
            clue->index = CLUE_ABSENT;
    }
}

/* Returns false if the word puts the whole heading in doubt. */
static bool read_word(struct clue *clue, const struct word *word,
                      const struct word *before)
{
    const struct word *next = word + 1;

    if (!before && names_match("while whereas but", word->text) &&
        names_match("the all ranks", next->text))
        return true;
    if (names_match(DOUBTS, word->text) ||
        (names_match("wait* block*", word->text) &&
         names_match("for on", next->text) &&
         names_match(RANK_WORDS, next[1].text)))
        return false;
    if (names_match(RANK_WORDS, word->text) && is_number(next)) {
        if (clue->ranks.length > 0 ||
            (before && names_match("local", before->text)))
            return false;
        clue->ranks = read_list(next);
    } else if (names_match("pid process", word->text) && is_number(next)) {
        /* "Process 3" may as well be a rank, so it is neither. */
        if (word->text[1] == 'i')
            clue->pid = count_of(next);
    } else if (names_match(CROWD_WORDS, next->text) &&
               (!before ||
                names_match("the other remaining all", before->text)) &&
               count_of(word) > 1) {
        clue->index = count_of(word);
    } else if (names_match("on host node", word->text) &&
               names_match("[a-z]*[0-9]*", next->text)) {
        clue->host = (struct span){next->start, strcspn(next->start, " ,:)]*")};
    }
    return true;
}

bool form_read_heading(struct clue *clue, const char *text)
{
    struct sentence sentence;
    bool again = false;
    bool crowd = false;

    if (strnlen(text, MAX_HEADING) == MAX_HEADING)
        return false;
    /* A debugger lists a variable. */
    if ((is_word_byte(*text) && form_match("%W = %*", text, clue)) ||
        form_match("rank: %n", text, clue))
        return false;
    memset(&sentence, 0, sizeof(sentence));
    if (!split(text, &sentence) || !(sentence.announces || is_title(&sentence)))
        return false;
    /* "rank = 2" is a variable, as 'bt full' prints them. */
    if (!sentence.announces && is_word_byte(*text) &&
        strncmp(text + strcspn(text, " "), " = ", 3) == 0)
        return false;
    for (size_t i = 0; i < sentence.count; i++) {
        const struct word *word = &sentence.words[i];

        if (!read_word(clue, word, i > 0 ? word - 1 : NULL))
            return false;
        again |= names_match("later again", word->text);
        crowd |= names_match("others rest most", word->text) ||
                 (names_match("other remaining", word->text) &&
                  names_match("ranks tasks processes", word[1].text));
    }
    read_share(clue, &sentence);
    if (crowd && clue->index == CLUE_ABSENT)
        clue->index = 0;
    clue->firm = sentence.announces || !is_word_byte(*text);
    if (!clue->firm && form_match("%*ank %n of %n%*", text, clue))
        return false;
    if (clue->ranks.length > 0 || clue->index >= 0)
        clue->kind = CLUE_HEADING;
    else if (clue->pid > 0)
        clue->kind = CLUE_PROCESS;
    else if (again)
        clue->kind = CLUE_AGAIN;
    return clue->kind != CLUE_NONE;
}
