/* dossier.h - a roll of processes as the evidence that a live job gives. */
#ifndef CLI_ANALYZE_DOSSIER_H
#define CLI_ANALYZE_DOSSIER_H

#include "cli/analyze/roll.h"
#include "common/base/error.h"
#include "common/verdict/paste.h"

/* All of it lies in the traces' arena. */
struct dossier {
    struct roll *roll;
    struct arena *arena;
    struct evidence evidence;
    struct paste paste;
    struct death_list deaths; /* empty unless something failed */
    const char **notes;
    size_t note_count;
};

#define DOSSIER_NOTE(dossier, ...)                                             \
    ARENA_APPEND((dossier)->arena, (dossier)->notes, (dossier)->note_count,    \
                 arena_printf((dossier)->arena, __VA_ARGS__))

/* NULL if the text speaks of too many processes. */
struct dossier *dossier_create(struct roll *roll, struct error *err);

/* The steps of that. casualties.c: adds what launchers say to the roll. */
void dossier_heed_notices(struct dossier *dossier);

/* numbers.c: sets each process's numbers, and the paste. Returns 0 or -1. */
int dossier_number(struct dossier *dossier, struct error *err);

/* casualties.c: tells the first failure from those that followed. */
void dossier_add_deaths(struct dossier *dossier);

#endif
