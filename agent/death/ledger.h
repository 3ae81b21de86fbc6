/* ledger.h - the processes that are followed, by pid. One thread at a time. */
#ifndef AGENT_LEDGER_H
#define AGENT_LEDGER_H

#include "agent/death/life.h"

#define LEDGER_MAX_LIVES 32768
#define LEDGER_MAX_KILLS 4096

/* A signal on its way to a process. */
struct kill {
    int64_t at_ns;
    pid_t sender;
    pid_t global_target;
    int signal;
};

struct ledger {
    struct life *lives; /* a hash table */
    struct life *ended; /* a list of those whose pids were used again */
    struct kill kills[LEDGER_MAX_KILLS]; /* the latest */
    size_t kill_count;
    bool sees_kills; /* all that followed processes send */
    int64_t lost_ns; /* when some were last lost */
    /* A process that is part of no rank has called exec, or faulted. */
    void (*on_lead)(void *owner, const struct lead *lead);
    void *owner;
};

/* Start from {0}. */
void ledger_clear(struct ledger *ledger);

/* Tells worlds apart. Never 0. */
uint64_t ledger_world(const struct sighting *sighting);

/* NULL if pid is not followed. */
struct life *ledger_find(const struct ledger *ledger, pid_t pid);

/* Follows pid, as part of its parent's rank. A repeat changes nothing. NULL if
 * there is no room. */
struct life *ledger_fork(struct ledger *ledger, pid_t pid, pid_t parent,
                         int64_t at_ns);

/* Makes children that are part of no rank part of their parents' in world. */
void ledger_adopt_children(struct ledger *ledger, uint64_t world);

/* Each calls on_lead, if it is due. The first accepts a NULL life. */
void ledger_note_exec(const struct ledger *ledger, const struct life *life);
void ledger_note_fault(const struct ledger *ledger, const struct life *life,
                       const struct sample *sample);

void ledger_note_kill(struct ledger *ledger, struct kill kill);

/* Hands over the list of a world's processes that have ended, oldest end first.
 * Unless hurried, it leaves those whose status may still come. */
struct life *ledger_collect(struct ledger *ledger, uint64_t world, bool hurried,
                            int64_t now_ns);

/* Forgets ended processes that nobody has collected. */
void ledger_sweep(struct ledger *ledger, int64_t now_ns);

#endif
