#include "packaging/manual/roff.h"

#include <string.h>

#include "common/base/text.h"

/* A help text indents options and examples by this much, and leaves at least
 * as much between an option and its meaning. */
#define GAP "  "

enum block {
    BLOCK_NONE,
    BLOCK_PROSE,
    BLOCK_OPTION,
    BLOCK_VERBATIM,
};

static void put_text(FILE *out, const char *text)
{
    /* A leading dot would make it a request. */
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else if (*text == ',')
            fputs(",\\:", out); /* a long list may break here */
        else
            fputc(*text, out);
    }
}

static void put_line(FILE *out, const char *text)
{
    put_text(out, text);
    fputc('\n', out);
}

static void put_bold(FILE *out, const char *text)
{
    fputs("\\fB", out);
    put_text(out, text);
    fputs("\\fR", out);
}

static void put_tag(FILE *out, const char *tag)
{
    fputs(".TP\n", out);
    put_bold(out, tag);
    fputc('\n', out);
}

static void enter(FILE *out, enum block *block, enum block next)
{
    if (*block == next)
        return;
    if (*block == BLOCK_VERBATIM)
        fputs(".fi\n", out);
    if (next == BLOCK_PROSE || next == BLOCK_VERBATIM)
        fputs(".PP\n", out);
    if (next == BLOCK_VERBATIM)
        fputs(".nf\n", out);
    *block = next;
}

static void put_help_line(FILE *out, enum block *block, char *line)
{
    size_t indent = strspn(line, " ");
    char *text = line + indent;
    char *gap = strstr(text, GAP);

    if (!*text) {
        enter(out, block, BLOCK_NONE);
    } else if (indent > strlen(GAP) && *block == BLOCK_OPTION) {
        put_line(out, text);
    } else if (indent == strlen(GAP) && (gap || *text == '-')) {
        enter(out, block, BLOCK_OPTION);
        if (gap)
            *gap++ = '\0';
        put_tag(out, text);
        if (gap)
            put_line(out, gap + strspn(gap, " "));
    } else {
        enter(out, block,
              indent || text_starts_with(text, "Usage:") ? BLOCK_VERBATIM
                                                         : BLOCK_PROSE);
        put_line(out, line);
    }
}

void roff_help(FILE *out, char *help)
{
    enum block block = BLOCK_NONE;

    for (char *line; (line = strsep(&help, "\n"));)
        put_help_line(out, &block, line);
    enter(out, &block, BLOCK_NONE);
}

void roff_key(FILE *out, const struct key *key)
{
    put_tag(out, key->name);
    put_line(out, key->help);
    if (key->least && key->most)
        fprintf(out, "From %s to %s.\n", key->least, key->most);
    for (const char *const *choice = key->choices; choice && *choice;
         choice++) {
        fputs(choice == key->choices ? "One of " : "", out);
        put_bold(out, *choice);
        fputs(choice[1] ? ", " : ".\n", out);
    }
    if (key->type == KEY_LIST)
        fputs("A list.\n", out);
    if (key->preset && *key->preset) {
        fputs("Default: ", out);
        put_bold(out, key->preset);
        fputc('\n', out);
    }
}
