/* inquiry.h - what the commands that ask about a cluster's jobs share. */
#ifndef CLI_INQUIRY_H
#define CLI_INQUIRY_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/command.h"

#include "common/base/error.h"
#include "common/report/export.h"

/* For a query that must be answered, and for one that only adds to what is
 * known here. */
#define INQUIRY_WAIT_MS 20000
#define INQUIRY_BRIEF_WAIT_MS 3000

#define INQUIRY_UNSET (-1)

struct inquiry {
    const char *config_path;   /* 'c': --config */
    const char *json_path;     /* 'j': --json */
    const char *html_path;     /* 'H': --html */
    bool full;                 /* 'f': --full */
    int64_t owner;             /* 'u': --user */
    int64_t attempt;           /* 'a': --attempt */
    enum export_format format; /* 'F': --format */
    int64_t limit;             /* 'l': --limit */
};

/* Reads such of those options as command has. Returns false if the command is
 * to exit with *status. */
bool inquiry_read(struct inquiry *inquiry, const struct command *command,
                  int argc, char **argv, int *status);

/* Takes one of a command's own options, and returns an exit status. */
typedef int inquiry_option_fn(void *owner, int option);

/* The same, and hands the command's other options to take. */
bool inquiry_read_and(struct inquiry *inquiry, const struct command *command,
                      int argc, char **argv, inquiry_option_fn *take,
                      void *owner, int *status);

/* As caller_ask(), with the owner and the attempt added to arguments. */
json_t *inquiry_ask(const struct inquiry *inquiry, const char *verb,
                    json_t *arguments, int timeout_ms, struct error *err);

/* Says that the cluster has no such job. */
void inquiry_explain_absence(const struct inquiry *inquiry, const char *id,
                             struct error *err);

/* Prints or exports result and writes its JSON, or says err if it is NULL.
 * Takes it over. Returns the exit status. */
int inquiry_finish(const struct inquiry *inquiry, json_t *result,
                   void (*print)(const json_t *result, bool full),
                   struct error *err);

#endif
