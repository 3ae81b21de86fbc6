/* rank.h - one rank on this node: which of its processes is the program, and
 * that process's threads. */
#ifndef AGENT_RANK_H
#define AGENT_RANK_H

#include "agent/calls/pulse.h"
#include "agent/discover/sighting.h"
#include "agent/watch/thread.h"

/* A rank with more threads is unseen. */
#define RANK_MAX_THREADS 1024

/* Forgotten whenever the world makes progress. */
struct rank_memory {
    /* Until then, no thread has a wire or anything to forget. Most ranks of an
     * advancing world are so, and their threads need not be gone through. */
    bool touched;
    bool examined; /* all of its threads have been looked at */
    bool too_many_threads;
    Pb__Pause pause;
    uint64_t faults;
    uint64_t child_ticks;
    int64_t faulted_ms;    /* when it last took many page faults */
    int64_t child_work_ms; /* when a child last used a CPU or a disk */
    bool child_runs;
    struct arena *regions_arena;
    struct regions regions;
    uint64_t regions_mapped_bytes;
};

struct rank {
    uint32_t number;
    const struct member *members; /* the watch's, oldest first */
    size_t member_count;

    struct subject process; /* pid 0 while the rank is gone */
    int exit_fd;            /* readable once that has ended; -1 if unknown */
    bool exit_listed;       /* the rota waits on that */
    bool starved;    /* for want of descriptors, it may only seem to be gone */
    pid_t ended_pid; /* of its last process that used MPI */
    int64_t stopped_ms; /* since when it has been seen stopped, or 0 */
    struct arena *program_arena;
    const Pb__InspectReply *program; /* NULL until the process uses MPI */
    int64_t search_ms;               /* when to look for that again */
    int searches;
    uint64_t searched; /* a digest of the code that was last searched in vain */
    uint64_t mark;
    struct tap tap; /* of the program, for as long as that lives */
    struct pulse pulse;
    bool lacks_probe; /* a process that may be the program has not loaded it */

    struct thread *threads; /* by tid */
    size_t thread_count;
    struct rank_memory now;
};

/* Releases all that it holds, and leaves the rank gone. */
void rank_release(struct rank *rank);

void rank_forget(struct rank *rank);

/* Follows the rank from wrappers to the program, and to its end. */
void rank_refresh(struct rank *rank, struct lens *lens, int64_t now_ms);

/* Whether a refresh may well find more than the last did. */
bool rank_is_unsettled(const struct rank *rank);

/* Whether the probe is not loaded, and there is no sign that it will be. */
bool rank_is_unprobed(const struct rank *rank);

/* Brings the list of threads up to date. */
void rank_list_threads(struct rank *rank);

/* Whether a tripwire shows progress. */
bool rank_check_wires(struct rank *rank, int64_t now_ms);

/* Whether members[index] is a child of that process, or a child's child. */
bool rank_member_descends(const struct rank *rank, size_t index,
                          pid_t ancestor);

/* Whether any of its processes lives, be it only a wrapper or a child. */
bool rank_has_processes(const struct rank *rank);

static inline bool rank_is_gone(const struct rank *rank)
{
    return rank->process.pid == 0;
}

/* Whether its board could be read at the last try. */
static inline bool rank_is_counted(const struct rank *rank)
{
    return rank->pulse.observed_ms != 0;
}

static inline bool rank_is_stopped(const struct rank *rank)
{
    return rank->process.stat.state == 'T';
}

#endif
