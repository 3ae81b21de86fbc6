/* paths.h - where the user's files and our other programs are. The caller
 * frees each result. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "common/base/error.h"

/* The configuration file: option if it is not NULL, else $JOBPULSE_CONFIG, else
 * the user's own if it exists, else NULL. */
char *paths_config(const char *option);

/* A file among those kept for the user, which need not exist. Returns NULL for
 * a user without a home directory. */
char *paths_state(const char *name, struct error *err);

/* Likewise, the directory of earlier runs' archives. */
char *paths_runs(struct error *err);

/* The program of that name beside this one. Returns NULL if it cannot run. */
char *paths_program(const char *name, struct error *err);

/* Our library of that name: beside this program, as in a build, or else in
 * ../lib/jobpulse. Returns NULL if it cannot be read. */
char *paths_library(const char *name, struct error *err);

#endif
