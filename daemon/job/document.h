/* document.h - a job's report as it grows, in JSON as in report.schema.json. */
#ifndef DAEMON_DOCUMENT_H
#define DAEMON_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

#include "common/report/lineup.h"
#include "wire.pb-c.h"

/* It keeps the first notices, and the latest worlds, incidents and events.
 */
#define DOCUMENT_MAX_WORLDS 1000
#define DOCUMENT_MAX_NOTICES 20
#define DOCUMENT_MAX_INCIDENTS 100
#define DOCUMENT_MAX_EVENTS 1000

/* What lists of jobs show of its "job", which is slow to read by the thousand.
 */
struct caption {
    struct arena *arena; /* holds the texts; NULL while it is out of date */
    struct lineup_job lineup;
    const char *node_list; /* such as "n[1-4,9]" */
};

/* Start with document_init() and end with document_clear(). */
struct document {
    json_t *job;
    json_t *nodes;  /* an object whose keys are the job's nodes */
    json_t *worlds; /* an object, by name */
    json_t *incidents;
    json_t *notices;
    json_t *timeline;
    json_t *actions;
    bool ended;             /* as job says */
    struct caption caption; /* read it through document_caption() */
};

void document_init(struct document *document, const char *cluster,
                   const Pb__JobKey *key);
void document_clear(struct document *document);

/* Each also notes the time. */
void document_set_start(struct document *document, const Pb__JobStart *start);
void document_set_end(struct document *document, const Pb__JobEnd *end);

void document_clear_end(struct document *document);

/* Adds the node, and what start has that is missing or more trustworthy.
 * Returns whether anything changed. */
bool document_describe(struct document *document, const char *node,
                       const Pb__JobStart *start);

/* Replaces all with the parts of a stored report, and keeps references. */
void document_restore(struct document *document, json_t *report);

/* Takes over world, which replaces any of the same name. */
void document_put_world(struct document *document, json_t *world);

/* Keeps a reference. Returns false if an earlier one had to go. */
bool document_add_incident(struct document *document, json_t *incident);

/* Keeps a reference to each element. */
void document_add_events(struct document *document, json_t *events);

/* Returns false if it is there already, or there is no room. */
bool document_add_notice(struct document *document, const char *text);

/* Takes over entry, which replaces any for the same incident. */
void document_put_action(struct document *document, json_t *entry);

/* The report with one incident, or with all if that is NULL. The caller owns
 * it, but it shares its parts with the document. */
json_t *document_report(const struct document *document, json_t *incident);

/* The caller frees the result. */
char *document_text(const json_t *report);

/* No more bytes than that text would have, at a fraction of its cost. */
size_t document_least_bytes(const json_t *value);

/* Good until the document changes. */
const struct caption *document_caption(struct document *document);

/* Keeps an array of names in natural order, whichever agent spoke first. */
void document_insert_node(json_t *nodes, const char *node);

#endif
