#include "agent/death/records.h"

#include <sys/sysmacros.h>

/* The environment is in place by the time that the loader maps a library. */
#define EXEC_MAPPINGS 5

struct task_record {
    struct perf_event_header header;
    pid_t pid, parent, tid, parent_tid;
};

struct name_record {
    struct perf_event_header header;
    pid_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    pid_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct sample_record {
    struct perf_event_header header;
    pid_t pid, tid;
    uint64_t time;
    uint32_t raw_size;
    uint8_t raw[]; /* padded to a word; then the registers and the stack */
};

size_t records_time_offset(struct perf_event_header header)
{
    return header.type == PERF_RECORD_SAMPLE
               ? offsetof(struct sample_record, time)
               : header.size - sizeof(uint64_t);
}

static void note_task(struct registry *registry,
                      const struct task_record *record, int64_t at_ns)
{
    struct life *life = registry_find(registry, record->pid);
    bool starts = record->header.type == PERF_RECORD_FORK;

    if (starts && record->pid == record->tid)
        registry_fork(registry, record->pid, record->parent, at_ns);
    else if (life && starts)
        life_start_thread(life, record->tid, at_ns);
    else if (life)
        life_end_thread(life, record->tid, LIFE_NO_STATUS, at_ns);
}

static void note_name(struct registry *registry,
                      const struct name_record *record, int64_t at_ns)
{
    struct life *life = registry_find(registry, record->pid);

    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC))
        return;
    if (!life)
        life = registry_fork(registry, record->pid, 0, at_ns);
    if (life)
        life_exec(life, record->name, at_ns);
}

static void note_mapping(struct registry *registry,
                         const struct mapping_record *record)
{
    struct life *life = registry_find(registry, record->pid);
    Pb__CodeMapping mapping = PB__CODE_MAPPING__INIT;

    if (!life || !record->inode)
        return;
    mapping.start = record->start;
    mapping.end = record->start + record->size;
    mapping.offset = record->offset;
    mapping.device = makedev(record->major, record->minor);
    mapping.inode = record->inode;
    mapping.path.data = (uint8_t *)record->path;
    mapping.path.len = strlen(record->path);
    life_map(life, &mapping);
    if (life->layout.count > 2 && life->layout.count <= EXEC_MAPPINGS)
        registry_note_exec(registry, life);
}

/* Wider fields are little-endian too. */
static int field(const struct sample_record *record,
                 const struct tracepoint *point, size_t index)
{
    int32_t value = 0;

    if (point->fields[index] &&
        point->offsets[index] + sizeof(value) <= record->raw_size)
        memcpy(&value, record->raw + point->offsets[index], sizeof(value));
    return value;
}

/* Leaves the sample empty for a 32-bit program. */
static void read_stack(const struct sample_record *record,
                       struct sample *sample)
{
    size_t start = offsetof(struct sample_record, raw) + record->raw_size;
    const uint64_t *words = (const uint64_t *)record + start / 8;
    size_t count = (record->header.size - start) / 8;
    size_t at = 1 + (size_t)__builtin_popcountll(arch.perf_mask);

    sample->stack = (const uint8_t *)words;
    if (count <= at + 2 || words[0] != PERF_SAMPLE_REGS_ABI_64 ||
        words[count - 1] > (count - at - 2) * 8)
        return;
    arch_registers_from_perf(words + 1, &sample->registers);
    sample->stack = (const uint8_t *)(words + at + 1);
    sample->stack_bytes = words[count - 1];
}

static void note_sample(struct registry *registry, enum topic topic,
                        const struct tracepoint *point,
                        const struct sample_record *record)
{
    struct life *life = registry_find(registry, record->pid);
    int number = field(record, point, FIELD_NUMBER);
    int detail = field(record, point, FIELD_DETAIL);
    struct snapshot snapshot = {
        .at_ns = (int64_t)record->time,
        .tid = record->tid,
        .signal = topic == TOPIC_EXIT || topic == TOPIC_PARTING ? 0 : number,
        .code = topic == TOPIC_EXIT ? number : detail,
    };

    if (topic == TOPIC_SENT)
        registry_note_kill(registry, (struct kill){snapshot.at_ns, record->pid,
                                                   detail, number});
    if (!life || topic == TOPIC_SENT)
        return;
    if (record->tid == record->pid)
        life->global_pid = field(record, point, FIELD_GLOBAL_TID);
    read_stack(record, &snapshot.sample);
    if (topic == TOPIC_FATAL)
        registry_note_fault(registry, life, &snapshot.sample);
    if (topic == TOPIC_HANDLED)
        life_note_handled(life, &snapshot);
    else if (topic != TOPIC_PARTING)
        life_note_last(life, &snapshot);
    else if (arch_asked_to_exit(&snapshot.sample.registers, &snapshot.code))
        life_note_parting(life, &snapshot);
}

void records_note(struct registry *registry, enum topic topic,
                  const struct tracepoint *point,
                  const struct perf_event_header *record, int64_t at_ns)
{
    switch (record->type) {
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        note_task(registry, (const void *)record, at_ns);
        break;
    case PERF_RECORD_COMM:
        note_name(registry, (const void *)record, at_ns);
        break;
    case PERF_RECORD_MMAP2:
        note_mapping(registry, (const void *)record);
        break;
    case PERF_RECORD_SAMPLE:
        note_sample(registry, topic, point, (const void *)record);
        break;
    case PERF_RECORD_LOST:
        if (topic == TOPIC_SENT)
            registry->lost_ns = at_ns;
        break;
    default:
        break;
    }
}
