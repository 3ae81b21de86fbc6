/* tracefs.h - the numbers and layouts of the kernel's tracepoints. */
#ifndef AGENT_TRACEFS_H
#define AGENT_TRACEFS_H

#include <stddef.h>

#define TRACEPOINT_FIELDS 3

struct tracepoint {
    const char *name;                      /* such as "signal/signal_deliver" */
    const char *fields[TRACEPOINT_FIELDS]; /* the rest are NULL */
    unsigned id;                           /* 0 if it cannot be had */
    unsigned offsets[TRACEPOINT_FIELDS];
};

/* Sets the ids and offsets. If tracefs is not mounted, it is mounted for a
 * moment where no other process can see it, which needs root. */
void tracefs_look_up(struct tracepoint *points, size_t count);

/* format is the text of the tracepoint's file of that name. */
void tracefs_parse(const char *format, struct tracepoint *point);

#endif
