/* hunt.h - watches a thread that is in no blocking call for its next call.
 *
 * Samples rarely land in a quick call, so two tripwires take turns over the
 * entries of the MPI functions that the program uses. A binding such as mpi4py
 * imports them all, and a program whose steps are long makes few calls, so most
 * turns go to the commonest, or to those that would end a polling loop. */
#ifndef AGENT_HUNT_H
#define AGENT_HUNT_H

#include "agent/sample/tripwire.h"
#include "worker.pb-c.h"

/* A debugger needs the other two debug registers. */
#define HUNT_WIRES 2
#define HUNT_SEQUELS 4

/* Start from {0}. Indexes are into the entries of an InspectReply, which must
 * stay the same for the hunt's life. */
struct hunt {
    struct tripwire wires[HUNT_WIRES];
    size_t aimed_at[HUNT_WIRES];
    size_t place; /* the rank's number: neighbours cover different entries */
    size_t swept; /* how many turns the sweep over all entries has made */
    size_t favourite; /* 1 + the entry that last showed progress, or 0 */
    size_t sequels[HUNT_SEQUELS]; /* the entries likely to follow a poll */
    size_t sequel_count;
    bool polls; /* the thread itself does, and not just a neighbour */
};

struct catch
{
    bool progress;
    const char *poll; /* the polling call that was entered, or NULL */
};

/* Collects what the wires caught. */
struct catch hunt_check(struct hunt *hunt, const Pb__InspectReply *program);

/* Sets the sequels of poll, which may be NULL. Unless own, it is another
 * rank's, which most likely runs the same loop. */
void hunt_expect(struct hunt *hunt, const Pb__InspectReply *program,
                 const char *poll, bool own);

/* The next entry, of count, for one wire. Hunts that share a turn cover the
 * commonest entries between them. With sweep, count turns cover all. */
size_t hunt_choose(struct hunt *hunt, size_t wire, size_t count, uint64_t turn,
                   bool sweep);

/* Moves the wires on. Check first: moving a wire loses its hit. */
void hunt_aim(struct hunt *hunt, const Pb__InspectReply *program, pid_t tid,
              uint64_t turn, bool sweep);

void hunt_disarm(struct hunt *hunt);

#endif
