/* Each topic has its own ring on each CPU, so that a flood of one, such as the
 * SIGKILLs of a teardown, cannot push out the fault that caused it. */
#include "agent/death/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "agent/death/records.h"
#include "agent/death/ring.h"
#include "agent/death/scope.h"
#include "common/base/log.h"

enum {
    KIB = 1024,
    /* Few CPUs may run many ranks each, so their rings are larger. */
    MOST_SCALE = 16,
    SCALED_CPUS = 32,
    /* Past this, the rings of handled signals are left to fill up, and the
     * kernel copies no more stacks until the next second. */
    HANDLED_PER_SECOND = 256,
};
#define SECOND_NS INT64_C(1000000000)

#define TEXT(number) #number
#define IS(signal) "sig==" TEXT(signal)
#define OR(signal) "||sig==" TEXT(signal)
#define FAULTS                                                                 \
    IS(SIGSEGV)                                                                \
    OR(SIGBUS)                                                                 \
    OR(SIGFPE) OR(SIGILL) OR(SIGABRT) OR(SIGTRAP) OR(SIGSYS) OR(SIGXFSZ)
#define REQUESTS OR(SIGTERM) OR(SIGINT) OR(SIGHUP) OR(SIGQUIT) OR(SIGXCPU)
#define DELIVERY                                                               \
    {                                                                          \
        .name = "signal/signal_deliver", .fields = {                           \
            "common_pid",                                                      \
            "sig",                                                             \
            "code"                                                             \
        }                                                                      \
    }

static const struct {
    struct tracepoint point;
    const char *filter;
    unsigned stack_bytes;
    size_t ring_bytes;
} topics[TOPIC_COUNT] = {
    [TOPIC_TASKS] = {{0}, NULL, 0, 32 * KIB},
    [TOPIC_FATAL] = {DELIVERY, "sa_handler==0&&(" FAULTS ")", 60 * KIB,
                     128 * KIB},
    [TOPIC_HANDLED] = {DELIVERY, "sa_handler>1&&(" FAULTS REQUESTS ")",
                       30 * KIB, 64 * KIB},
    [TOPIC_KILLED] = {DELIVERY, IS(SIGKILL), 15 * KIB, 128 * KIB},
    /* Linux 6.16 added the field, and put the event before the memory's end. */
    [TOPIC_PARTING] = {{.name = "sched/sched_process_exit",
                        .fields = {"common_pid", "group_dead"}},
                       NULL,
                       30 * KIB,
                       128 * KIB},
    [TOPIC_EXIT] = {{.name = "syscalls/sys_enter_exit_group",
                     .fields = {"common_pid", "error_code"}},
                    NULL,
                    30 * KIB,
                    64 * KIB},
    [TOPIC_SENT] = {{.name = "signal/signal_generate",
                     .fields = {"common_pid", "sig", "pid"}},
                    "result==0&&(" IS(SIGKILL) REQUESTS ")",
                    0,
                    16 * KIB},
};

struct source {
    struct ring ring;
    enum topic topic;
    int64_t next_ns; /* of its oldest record, while draining */
};

struct tracer {
    struct ring_target target;
    struct tracepoint points[TOPIC_COUNT];
    bool open[TOPIC_COUNT];
    struct source *sources;
    struct source **busy; /* while draining */
    size_t source_count;
    int epoll;
    int64_t second_ns; /* when the count below began */
    unsigned handled;
    uint64_t record[RING_MAX_RECORD_BYTES / 8 + 1];
};

static struct perf_event_attr attributes_of(const struct tracer *tracer,
                                            enum topic topic, pid_t tree)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = tracer->points[topic].id,
        .sample_period = 1,
        .sample_type = RECORDS_ID | PERF_SAMPLE_RAW,
        .inherit = tree > 0,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = 1,
    };

    if (topics[topic].stack_bytes) {
        attributes.sample_type |= RECORDS_STACK;
        attributes.sample_regs_user = arch.perf_mask;
        attributes.sample_stack_user = topics[topic].stack_bytes;
    }
    if (topic == TOPIC_TASKS) {
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_DUMMY;
        attributes.sample_type = RECORDS_ID;
        attributes.exclude_kernel = attributes.exclude_hv = 1;
        attributes.mmap = attributes.mmap2 = attributes.task = 1;
        attributes.comm = attributes.comm_exec = 1;
    }
    return attributes;
}

static size_t ring_bytes(const struct tracer *tracer, enum topic topic)
{
    /* An ordinary user's locked memory is needed for samples. */
    size_t most = tracer->points[TOPIC_FATAL].id ? MOST_SCALE : 2;
    size_t scale = 1;

    while (scale < most && 2 * scale * (size_t)get_nprocs() <= SCALED_CPUS)
        scale *= 2;
    return topics[topic].ring_bytes * scale;
}

static void close_from(struct tracer *tracer, size_t first)
{
    while (tracer->source_count > first)
        ring_close(&tracer->sources[--tracer->source_count].ring);
}

static void listen_to(struct tracer *tracer, struct source *source, int change,
                      bool wanted)
{
    /* Edge-triggered, as an event whose processes are gone stays readable. */
    struct epoll_event event = {.events = EPOLLET | (wanted ? EPOLLIN : 0)};

    epoll_ctl(tracer->epoll, change, source->ring.fd, &event);
}

/* On every CPU that is online, or on none. */
static void open_topic(struct tracer *tracer, enum topic topic, pid_t tree,
                       int cpus)
{
    struct perf_event_attr attributes = attributes_of(tracer, topic, tree);
    size_t bytes = ring_bytes(tracer, topic);
    size_t first = tracer->source_count;

    for (int cpu = 0; cpu < cpus; cpu++) {
        struct source *source = &tracer->sources[tracer->source_count];

        source->topic = topic;
        if (ring_open(&source->ring, &attributes, topics[topic].filter,
                      tracer->target, cpu, bytes) == 0) {
            listen_to(tracer, source, EPOLL_CTL_ADD, true);
            tracer->source_count++;
        } else if (errno != ENODEV) {
            log_debug("tracing %s: %s",
                      topic ? topics[topic].point.name : "processes",
                      strerror(errno));
            close_from(tracer, first);
            return;
        }
    }
    tracer->open[topic] = tracer->source_count > first;
}

struct tracer *tracer_create(pid_t tree)
{
    struct tracer *tracer = xcalloc(1, sizeof(*tracer));
    int cpus = get_nprocs_conf();
    size_t most = (size_t)cpus * TOPIC_COUNT;

    tracer->target.id = tree;
    /* Events on a whole CPU would copy stacks from outside the container. */
    if (tree < 0 && scope_is_contained())
        tracer->target = (struct ring_target){scope_open_cgroup(), true};
    tracer->sources = xcalloc(most, sizeof(*tracer->sources));
    tracer->busy = xcalloc(most, sizeof(void *));
    tracer->epoll = epoll_create1(EPOLL_CLOEXEC);
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++)
        tracer->points[topic] = topics[topic].point;
    tracefs_look_up(tracer->points + 1, TOPIC_COUNT - 1);
    open_topic(tracer, TOPIC_TASKS, tree, cpus);
    if (tracer->epoll < 0 || !tracer->open[TOPIC_TASKS]) {
        tracer_destroy(tracer);
        return NULL;
    }
    for (size_t topic = 1; topic < TOPIC_COUNT; topic++) {
        /* Tracing one system call slows all others down a little. */
        if (tracer->points[topic].id &&
            !(topic == TOPIC_EXIT && tracer->open[TOPIC_PARTING]))
            open_topic(tracer, (enum topic)topic, tree, cpus);
    }
    return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
    if (!tracer)
        return;
    for (size_t i = 0; i < tracer->source_count; i++) {
        struct source *source = &tracer->sources[i];

        if (source->topic == TOPIC_TASKS)
            ring_close(&source->ring);
        else
            ring_abandon(&source->ring);
    }
    if (tracer->epoll >= 0)
        close(tracer->epoll);
    if (tracer->target.is_cgroup && tracer->target.id >= 0)
        close(tracer->target.id);
    free(tracer->sources);
    free(tracer->busy);
    free(tracer);
}

bool tracer_takes_stacks(const struct tracer *tracer)
{
    return tracer->open[TOPIC_FATAL];
}

int tracer_fd(const struct tracer *tracer)
{
    return tracer->epoll;
}

/* Whether its oldest record is from before until_ns. All that led to such a
 * record has been written, on whichever CPU. */
static bool look_ahead(struct source *source, int64_t until_ns)
{
    struct perf_event_header header = ring_peek(&source->ring);

    if (header.size == 0)
        return false;
    ring_read(&source->ring, records_time_offset(header), &source->next_ns,
              sizeof(source->next_ns));
    return source->next_ns <= until_ns;
}

static void take_record(struct tracer *tracer, struct source *source,
                        struct registry *registry)
{
    size_t size = ring_peek(&source->ring).size;

    ring_read(&source->ring, 0, tracer->record, size);
    ring_skip(&source->ring, size);
    tracer->record[size / 8] = 0;
    tracer->handled += source->topic == TOPIC_HANDLED;
    records_note(registry, source->topic, &tracer->points[source->topic],
                 (const void *)tracer->record, source->next_ns);
}

static bool is_flooded(const struct tracer *tracer)
{
    return tracer->handled >= HANDLED_PER_SECOND;
}

static void throttle(struct tracer *tracer, bool was_flooded, int64_t now_ns)
{
    if (now_ns - tracer->second_ns >= SECOND_NS) {
        tracer->second_ns = now_ns;
        tracer->handled = 0;
    }
    for (size_t i = 0;
         is_flooded(tracer) != was_flooded && i < tracer->source_count; i++) {
        if (tracer->sources[i].topic == TOPIC_HANDLED)
            listen_to(tracer, &tracer->sources[i], EPOLL_CTL_MOD, was_flooded);
    }
}

void tracer_drain(struct tracer *tracer, struct registry *registry)
{
    struct epoll_event events[64];
    struct source **busy = tracer->busy;
    bool was_flooded = is_flooded(tracer);
    size_t count = 0;
    int64_t now_ns;

    while (epoll_wait(tracer->epoll, events, COUNT_OF(events), 0) ==
           COUNT_OF(events))
        continue;
    now_ns = life_now_ns();
    registry->sees_kills = tracer->open[TOPIC_SENT];
    for (size_t i = 0; i < tracer->source_count; i++) {
        if (look_ahead(&tracer->sources[i], now_ns))
            busy[count++] = &tracer->sources[i];
    }
    while (count > 0) {
        size_t first = 0;

        for (size_t i = 1; i < count; i++)
            first = busy[i]->next_ns < busy[first]->next_ns ? i : first;
        take_record(tracer, busy[first], registry);
        if (!look_ahead(busy[first], now_ns))
            busy[first] = busy[--count];
    }
    throttle(tracer, was_flooded, now_ns);
}
