/* roll.h - the processes behind a text's traces. One that was looked at twice,
 * printed in two formats or quoted in a reply counts once. */
#ifndef CLI_ANALYZE_ROLL_H
#define CLI_ANALYZE_ROLL_H

#include "cli/analyze/failure.h"
#include "cli/analyze/posture.h"

/* It may stand for several, as under a heading for many ranks. */
struct process {
    struct owner owner;
    const struct trace *first;  /* NULL if only a launcher speaks of it */
    const struct trace *shown;  /* the trace that says most, or NULL */
    const struct trace *script; /* Python's frames, where shown lacks them */
    struct posture *posture;    /* of shown's telling thread, or NULL */
    enum failure failure;
    int signal;
    int fault_code;
    const char *exception;
    bool moved; /* between two looks */
    /* Its ranks, or stand-ins for them; empty if others have claimed all. */
    struct rankset numbers;
};

/* All of it lies in the traces' arena. */
struct roll {
    const struct traces *traces;
    struct process **processes; /* by their first traces' places in the text */
    size_t count;
    struct index ranked; /* roll_find() reads it */
    struct index postures;
    size_t stacks;   /* traces of ranks that have frames */
    size_t repeats;  /* among them */
    size_t no_ranks; /* other traces that have frames */
};

/* Completes the traces' owners and failures. */
struct roll *roll_take(struct traces *traces);

/* The process with exactly these ranks, or NULL. */
struct process *roll_find(const struct roll *roll, const struct rankset *ranks);

/* Adds a process. */
struct process *roll_add(struct roll *roll, const struct owner *owner);

/* Gives process, which has none, its ranks. */
void roll_name(struct roll *roll, struct process *process,
               const struct rankset *ranks);

/* looks.c: weighs a trace against the earlier ones of its process. */
void roll_add_look(struct roll *roll, struct trace *trace);

#endif
