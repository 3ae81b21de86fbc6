/* prefix.h - what launchers, remote shells, grep and loggers put before a line.
 */
#ifndef CLI_ANALYZE_TEXT_PREFIX_H
#define CLI_ANALYZE_TEXT_PREFIX_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/analyze/text/pattern.h"

struct writer {
    int32_t rank; /* or -1 */
    int32_t pid;  /* or 0 */
    char host[104];
    char file[256];
};

/* What the lines around have shown. Starts as zeros. */
struct prefix_habits {
    /* Hashes of words that came before a frame as "word:", and how often. */
    struct {
        uint64_t hash;
        unsigned count;
    } names[4096];
    bool indexed; /* a number before a frame without one is its index */
    bool listed;  /* a number before "#N" counts lines */
    bool tight;   /* "12:" with no space after it is a rank */
};

struct prefix {
    struct writer writer;
    const char *body;   /* what follows, with its indentation */
    const char *number; /* the last "12:" or "[12]", whatever it meant */
    bool loose;         /* has a part that other text may resemble */
};

/* Takes all prefixes off text. With none, body is text. */
void prefix_parse(struct prefix_habits *habits, const char *text,
                  struct prefix *prefix);

/* The end of a prefix at text that nothing else resembles, or NULL. */
const char *prefix_sure(const char *text);

/* The end of syslog's header at text, or NULL. */
const char *prefix_syslog(const char *text);

/* Equal for equal writers, and 0 for a line without labels. */
uint64_t writer_key(const struct writer *writer);

#endif
