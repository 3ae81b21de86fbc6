/* records.h - reads the tracer's perf records into the registry. */
#ifndef AGENT_RECORDS_H
#define AGENT_RECORDS_H

#include <linux/perf_event.h>

#include "agent/death/registry.h"
#include "agent/death/tracefs.h"

/* What an event records. */
enum topic {
    TOPIC_TASKS,   /* forks, execs, mappings and exits; needs no privilege */
    TOPIC_FATAL,   /* a fault's signal that has no handler */
    TOPIC_HANDLED, /* a fault's signal, or a request to end, that has one */
    TOPIC_KILLED,  /* SIGKILL, which is how any other fatal signal arrives */
    TOPIC_PARTING, /* the end of any thread, while it has its stack */
    TOPIC_EXIT,    /* exit_group, where the kernel lacks the last */
    TOPIC_SENT,    /* a signal that is sent */
    TOPIC_COUNT,
};

/* A tracepoint's fields are in this order. */
enum {
    FIELD_GLOBAL_TID,
    FIELD_NUMBER, /* of the signal, or the exit code */
    FIELD_DETAIL, /* si_code, or the target of TOPIC_SENT */
};

#define RECORDS_ID (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RECORDS_STACK (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* Where a record has its time. */
size_t records_time_offset(struct perf_event_header header);

/* record is whole, aligned and followed by a zero byte. Samples hold RECORDS_ID
 * and raw data, and but for TOPIC_SENT RECORDS_STACK. */
void records_note(struct registry *registry, enum topic topic,
                  const struct tracepoint *point,
                  const struct perf_event_header *record, int64_t at_ns);

#endif
