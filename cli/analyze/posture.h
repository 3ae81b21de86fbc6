/* posture.h - what a printed stack says that its thread was doing. */
#ifndef CLI_ANALYZE_POSTURE_H
#define CLI_ANALYZE_POSTURE_H

#include "cli/analyze/gather/traces.h"
#include "cli/analyze/index.h"

struct posture {
    Pb__Group group; /* as an agent would send it, but without ranks */
    bool in_handler;
    bool parked; /* it waits for another thread, or is a helper */
    bool aborts; /* it is inside abort() */
};

/* Threads that are alike share a result, which lies in the cache's arena. */
struct posture *posture_of(const struct trace *trace,
                           const struct trace_thread *thread,
                           struct index *cache);

/* telling.c: the thread that speaks for the process: the one that failed, or
 * else as in a live job. NULL if the trace has no frames. */
const struct trace_thread *posture_telling(const struct trace *trace,
                                           struct index *cache);

/* telling.c: whether the trace is of a launcher, or of a rank's helper process.
 */
bool posture_is_no_rank(const struct trace *trace);

#endif
