/* sight.h - one look at one thread: its stack, and what it was doing. */
#ifndef AGENT_SIGHT_H
#define AGENT_SIGHT_H

#include "agent/sample/sampler.h"
#include "agent/watch/blocking.h"
#include "agent/watch/lens.h"
#include "common/stack/classify.h"

/* Of several threads, the one that comes last here tells most of a rank. */
enum activity {
    ACTIVITY_UNSEEN,
    ACTIVITY_IDLE,   /* a helper, or at an OpenMP barrier */
    ACTIVITY_PARKED, /* in the application, until another thread wakes it */
    ACTIVITY_SLEEPING,
    ACTIVITY_COMPUTING,
    ACTIVITY_IO,
    ACTIVITY_POLLING,
    ACTIVITY_WAITING,
};

/* One execution of a call whose return is progress. */
struct call_site {
    uint64_t address; /* to which it returns; 0 if there is no such call */
    uint64_t sp;
    uint64_t fingerprint;
};

struct sight {
    struct arena *arena; /* holds the sight itself */
    struct sample sample;
    enum blocking blocking;
    Pb__Frame **frames;
    size_t frame_count;
    struct stack_class class;
    struct call_site site;
    enum activity activity;
    bool clean; /* unwound to its first frame without a guess */
};

/* It refers to sample. */
Pb__UnwindRequest sight_request(const struct sample *sample, bool lines);

/* Unwinds sample, and keeps a copy of it. NULL if the worker cannot. */
struct sight *sight_take(struct lens *lens, struct subject *subject,
                         const struct sample *sample, enum blocking blocking);

/* Accepts NULL. */
void sight_destroy(struct sight *sight);

/* group has the sight's frames; this adds files, lines and inlined functions.
 * Returns 0, or -1 with group unchanged. */
int sight_add_lines(const struct sight *sight, struct lens *lens,
                    struct subject *subject, Pb__Group *group,
                    struct arena *arena);

/* A pure function. complete says that the stack reached its first frame. */
enum activity sight_activity(const struct stack_class *class, bool complete,
                             enum blocking blocking);

/* A pure function. A thread that runs in a mutex's code is only passing
 * through, as MPI's progress loop does all the time. */
bool sight_waits_for_lock(const struct stack_class *class,
                          enum blocking blocking);

#endif
