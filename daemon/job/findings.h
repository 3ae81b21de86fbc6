/* findings.h - a world's state, and how its hangs and deaths become its
 * incident and its timeline. For world.c and summary.c alone. */
#ifndef DAEMON_FINDINGS_H
#define DAEMON_FINDINGS_H

#include "daemon/detect/coverage.h"
#include "daemon/detect/detector.h"
#include "daemon/job/deaths.h"
#include "daemon/job/world.h"

struct world {
    char *name;
    const struct config *config;
    struct world_actions actions;
    struct detector *detector;
    struct deaths *deaths;
    bool has_unjudged_deaths;
    struct survey survey;    /* of the latest tick */
    int64_t survey_until_ms; /* 0 once a report has outdated it */
    struct coverage coverage;
    struct rankset seen; /* ever, also by an earlier daemon */
    json_t *incident;    /* the open one, or NULL */
    int64_t now_ms;      /* of the latest report or tick */
    int64_t detected_ms; /* of that incident */
    int64_t alive_ms;    /* when a node was last known not to have ended */
    int64_t enquired_ms;
    bool has_new_deaths; /* since the last tick, however long ago they died */
    json_t *nodes;       /* the roster's names in order, as last summarized */
    json_t *placements;  /* the launcher's word, or NULL */
    char *program_node;  /* the first by name that has told of these two */
    char *executable;
    char *mpi_library;
    bool on_proc;
    bool finished;
};

/* Takes over text. */
void world_notify(struct world *world, char *text);

/* Gives a member a copy of text, unless that is NULL. */
void world_set_text(char **field, const char *text);

/* The detector's change action. owner is the world. */
void findings_take_hang(void *owner, Pb__Change change, const struct hang *hang,
                        int64_t now_ms);

void findings_tell_timeline(struct world *world, bool settled, int64_t now_ms);

/* Finds out whether a world that is over has failed. */
void findings_hold_inquest(struct world *world, int64_t now_ms);

void findings_set_stalled(json_t *incident, const struct hang *hang);

#endif
