/* render.h - reports for people, from JSON as in report.schema.json. */
#ifndef COMMON_RENDER_H
#define COMMON_RENDER_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

struct render_style {
    bool colour;
    bool unicode; /* draw the tree with box characters, not ASCII */
    bool full;    /* every group, thread and frame, not just one screen */
    int columns;
};

/* What suits out: colour only on a terminal and without NO_COLOR. */
struct render_style render_style_for(FILE *out);

/* One incident of job: the conclusion, the stack tree and a next step. */
void render_incident(FILE *out, const json_t *job, const json_t *incident,
                     const struct render_style *style);

/* The one line that says that an incident is over. */
void render_resolution(FILE *out, const json_t *job, const json_t *incident,
                       const struct render_style *style);

/* A whole report: the job, and each incident or that there was none. */
void render_report(FILE *out, const json_t *report,
                   const struct render_style *style);

#endif
