/* registry.h - the followed processes, by pid. One thread at a time. */
#ifndef AGENT_REGISTRY_H
#define AGENT_REGISTRY_H

#include "agent/death/life.h"

#define REGISTRY_MAX_LIVES 32768
#define REGISTRY_MAX_KILLS 4096

/* A signal on its way to a process. */
struct kill {
    int64_t at_ns;
    pid_t sender;
    pid_t global_target;
    int signal;
};

struct registry {
    struct life *lives; /* a hash table */
    struct life *ended; /* a list of those whose pids were used again */
    struct kill kills[REGISTRY_MAX_KILLS]; /* the latest */
    size_t kill_count;
    bool sees_kills; /* all that followed processes send */
    int64_t lost_ns; /* when some were last lost */
    /* A process that is part of no rank has called exec, or faulted. */
    void (*on_lead)(void *owner, const struct lead *lead);
    void *owner;
};

/* Start from {0}. */
void registry_clear(struct registry *registry);

/* Tells worlds apart. Never 0. */
uint64_t registry_world(const struct sighting *sighting);

/* NULL if pid is not followed. */
struct life *registry_find(const struct registry *registry, pid_t pid);

/* Follows pid, as part of its parent's rank. A repeat changes nothing. NULL if
 * there is no room. */
struct life *registry_fork(struct registry *registry, pid_t pid, pid_t parent,
                           int64_t at_ns);

/* Makes children that are part of no rank part of their parents' in world. */
void registry_adopt_children(struct registry *registry, uint64_t world);

/* Each calls on_lead, if it is due. The first accepts a NULL life. */
void registry_note_exec(const struct registry *registry,
                        const struct life *life);
void registry_note_fault(const struct registry *registry,
                         const struct life *life, const struct sample *sample);

void registry_note_kill(struct registry *registry, struct kill kill);

/* Hands over the list of a world's processes that have ended, oldest end first.
 * Unless hurried, it leaves those whose status may still come. */
struct life *registry_collect(struct registry *registry, uint64_t world,
                              bool hurried, int64_t now_ns);

/* Forgets ended processes that nobody has collected. */
void registry_sweep(struct registry *registry, int64_t now_ns);

#endif
