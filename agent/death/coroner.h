/* coroner.h - a thread that follows processes to their ends, by whatever means
 * the kernel allows, and keeps what it learns for their worlds to collect. Any
 * thread may call it. */
#ifndef AGENT_CORONER_H
#define AGENT_CORONER_H

#include "agent/death/life.h"

struct coroner;

struct coroner_options {
    pid_t tree; /* what this process starts from now on; -1 is the whole node */
    bool perf_events;
};

/* Returns NULL with errno set on failure. */
struct coroner *coroner_start(const struct coroner_options *options);

/* Ends the thread and lets go of the kernel's events. What is known can still
 * be collected, so the memory stays. */
void coroner_stop(struct coroner *coroner);

/* on_lead, which may be NULL, hears of processes that may have just become
 * ranks. It must not wait, nor call the coroner. */
void coroner_listen(struct coroner *coroner,
                    void (*on_lead)(void *owner, const struct lead *lead),
                    void *owner);

/* Notes which ranks these processes, and their future children, are part of. */
void coroner_enroll(struct coroner *coroner, const struct sighting *sighting);

/* Last words are not sought of a process that is known to lack the probe. */
void coroner_note_probe(struct coroner *coroner, pid_t pid, bool lacking);

/* As registry_collect(), with last words read. The caller destroys each life.
 */
struct life *coroner_collect(struct coroner *coroner,
                             const struct sighting *sighting, bool hurried);

bool coroner_takes_stacks(const struct coroner *coroner);

/* Whether a part of a rank has ended with a status other than 0. */
bool coroner_saw_failure(struct coroner *coroner);

#endif
