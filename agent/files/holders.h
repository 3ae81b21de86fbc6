/* holders.h - the data files that a world's processes hold open. It reads only
 * /proc, and lists descriptors only of processes whose I/O counters move. */
#ifndef AGENT_HOLDERS_H
#define AGENT_HOLDERS_H

#include "agent/files/hints.h"
#include "agent/watch/roster.h"

struct holders;

/* One descriptor. */
struct holding {
    uint32_t rank;
    pid_t pid;
    int descriptor;
    const char *path; /* scrubbed */
    struct hint hint;
    bool deleted;
    bool writable;
    uint64_t offset; /* the highest so far */
    bool advanced;   /* the offset rose at this look */
    bool busy;       /* its process has read or written since the last */
};

enum holders_effort {
    HOLDERS_FEW,  /* as the next, but read quiet processes' counters in turn */
    HOLDERS_SOME, /* list a few of the processes that read or wrote */
    HOLDERS_BUSY, /* all of those */
    HOLDERS_ALL,
};

struct holdings {
    struct holding *list;
    size_t count;
    /* A process has written something somewhere, or has come or gone. */
    bool wrote;
    uint64_t size_limit; /* the lowest that a process has had */
    /* By the ranks' programs, over all looks. */
    struct proc_io moved;
    bool measured; /* at this look */
};

struct holders *holders_create(void);
void holders_destroy(struct holders *holders);

/* The list lies in arena, and its paths last until the next look. */
struct holdings holders_look(struct holders *holders,
                             const struct roster *roster,
                             const struct hints *hints,
                             enum holders_effort effort, struct arena *arena);

#endif
