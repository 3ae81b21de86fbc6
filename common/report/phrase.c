#include "common/report/phrase.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"

enum {
    RANKS_WIDTH = 20,
    NAMES_WIDTH = 30,
    FUNCTION_WIDTH = 48,
};

/* From U+3000 on, characters are taken to be wide, as most are. */
int phrase_byte_width(char byte)
{
    unsigned char value = (unsigned char)byte;

    return value >= 0xe3 ? 2 : (value & 0xc0) != 0x80;
}

int phrase_width(const char *text)
{
    int width = 0;

    for (; *text; text++)
        width += phrase_byte_width(*text);
    return width;
}

const char *phrase_cut(struct arena *arena, const char *text, int width)
{
    int rest = phrase_width(text);
    int room = width > 3 ? width - 3 : 0;
    const char *head = text;
    const char *tail;

    if (rest <= width)
        return text;
    for (int left = room / 2; *head && phrase_byte_width(*head) <= left;
         head++) {
        left -= phrase_byte_width(*head);
        room -= phrase_byte_width(*head);
        rest -= phrase_byte_width(*head);
    }
    for (tail = head; *tail && (rest > room || !phrase_byte_width(*tail));
         tail++)
        rest -= phrase_byte_width(*tail);
    return arena_printf(arena, "%.*s...%s", (int)(head - text), text, tail);
}

const char *phrase_count(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%" PRIu64 " %s%s", count, noun,
                        count == 1 ? "" : "s");
}

const char *phrase_rank_list(struct arena *arena, const struct rankset *ranks,
                             int width)
{
    struct rankset start = *ranks;
    char *text;
    char *cut;

    /* So many ranges are sure to pass the width. */
    if (start.range_count > (size_t)width)
        start.range_count = (size_t)width + 1;
    text = rankset_text(&start, arena);
    if (strlen(text) <= (size_t)width || ranks->range_count == 1)
        return text;
    do {
        cut = strrchr(text, ',');
        if (cut)
            *cut = '\0';
    } while (cut && strlen(text) + strlen(",...") > (size_t)width);
    return arena_printf(arena, "%s,...", text);
}

const char *phrase_ranks(struct arena *arena, const struct rankset *ranks)
{
    const char *list = phrase_rank_list(arena, ranks, RANKS_WIDTH);
    uint32_t count = rankset_count(ranks);

    if (strchr(list, '.'))
        return arena_printf(arena, "%u ranks (%s)", count,
                            phrase_rank_list(arena, ranks, RANKS_WIDTH / 2));
    return arena_printf(arena, "rank%s %s", count == 1 ? "" : "s", list);
}

const char *phrase_names(struct arena *arena, const char *const *names,
                         size_t count, int width)
{
    const char *list =
        count > 0 ? phrase_cut(arena, names[0], NAMES_WIDTH) : "";

    for (size_t i = 1; i < count; i++) {
        const char *longer = arena_printf(arena, "%s, %s", list, names[i]);

        if (phrase_width(longer) > width)
            return arena_printf(arena, "%s, ...", list);
        list = longer;
    }
    return list;
}

const char *phrase_processes(struct arena *arena, uint32_t count,
                             const char *const *names, size_t name_count)
{
    const char *list = phrase_names(arena, names, name_count, NAMES_WIDTH);

    return count == 1 ? arena_printf(arena, "one process (%s)", list)
                      : arena_printf(arena, "%u processes (%s)", count, list);
}

/* The place after the bracket that closes the one at text. */
static const char *skip_brackets(const char *text)
{
    char open = *text;
    char close = open == '<' ? '>' : open == '(' ? ')' : ']';
    int depth = 0;

    do {
        depth += (*text == open) - (*text == close);
        text++;
    } while (*text && depth > 0);
    return text;
}

/* The length of an operator's name at text, such as "operator<<", or 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");

    if (!text_starts_with(text, "operator"))
        return 0;
    if (text_starts_with(text + length, "()") ||
        text_starts_with(text + length, "[]"))
        return length + 2;
    if (text[length] == ' ')
        return length + 1;
    return length + strspn(text + length, "<>=+-*/%&|^!~,");
}

const char *phrase_function(struct arena *arena, const char *function)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *name = arena_alloc(arena, strlen(function) + 1, 1);
    size_t used = 0;

    /* Python's <module> and <lambda> are no template arguments. */
    if (*function == '<' && function[strcspn(function, "> :")] == '>' &&
        !strchr(function, '>')[1])
        return arena_strdup(arena, function);
    for (const char *next = function; *next && *next != '@';) {
        size_t length = operator_length(next);

        if (length > 0) {
            memcpy(name + used, next, length);
            used += length;
            next += length;
        } else if (text_starts_with(next, anonymous)) {
            next += strlen(anonymous);
        } else if (strchr("<([", *next)) {
            bool parameters = *next == '(';

            next = skip_brackets(next);
            /* Qualifiers follow, up to the name of anything nested. */
            if (parameters && *next == ' ')
                next += strcspn(next, ":");
        } else if (*next == ' ') {
            next++;
            /* What came before a further name was its return type. */
            if (isalpha((unsigned char)*next) || *next == '_' ||
                text_starts_with(next, anonymous))
                used = 0;
        } else {
            name[used++] = *next++;
        }
    }
    name[used] = '\0';
    return phrase_cut(arena, used ? name : function, FUNCTION_WIDTH);
}

const char *phrase_duration(struct arena *arena, double seconds)
{
    const double most = 1e12;
    uint64_t whole =
        seconds > 0 ? (uint64_t)((seconds < most ? seconds : most) + 0.5) : 0;
    uint64_t minutes = whole / 60;

    if (whole < 120)
        return arena_printf(arena, "%" PRIu64 " s", whole);
    if (minutes < 120)
        return arena_printf(arena, "%" PRIu64 " min", minutes);
    return arena_printf(arena, "%" PRIu64 " h %" PRIu64 " min", minutes / 60,
                        minutes % 60);
}
