#include "agent/sample/sampler.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/sample/perf.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

enum {
    STACK_BYTES = 16 << 10,
    TICK_STACK_BYTES = 7680, /* so that a whole sample fits 8 KiB */
    TICK_BYTES = 8100,
    PERIOD_NS = 50000,
    MAX_OPEN = 128,
};

struct tap {
    int fd;
    struct perf_event_mmap_page *page; /* followed by the ring */
    size_t ring_bytes;
    size_t index;
};

struct ticker {
    struct tap tap;
    uint64_t period_ns;
};

/* Of a sample without a stack: its header, the ABI and the registers. */
static size_t record_bytes(void)
{
    return 16 + 8 * (size_t)__builtin_popcountll(arch.perf_mask);
}

/* It holds all of an event's samples, so it never wraps. It counts as locked
 * memory, so it is no larger than that needs. */
static size_t ring_bytes(size_t content)
{
    size_t bytes = (size_t)getpagesize();

    while (bytes <= content)
        bytes *= 2;
    return bytes;
}

static void tap_close(struct tap *tap)
{
    if (tap->page != MAP_FAILED)
        munmap(tap->page, getpagesize() + tap->ring_bytes);
    close(tap->fd);
}

/* The caller has set tap's ring_bytes. */
static int tap_start(struct tap *tap, pid_t tid,
                     struct perf_event_attr *attributes, unsigned count)
{
    int error;

    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->config = PERF_COUNT_SW_CPU_CLOCK;
    attributes->sample_regs_user = arch.perf_mask;
    tap->fd = perf_open(attributes, tid);
    if (tap->fd < 0)
        return -1;
    tap->page = mmap(NULL, getpagesize() + tap->ring_bytes,
                     PROT_READ | PROT_WRITE, MAP_SHARED, tap->fd, 0);
    if (tap->page != MAP_FAILED && perf_start(tap->fd, count) == 0)
        return 0;
    error = errno;
    tap_close(tap);
    errno = error;
    return -1;
}

static int tap_open(struct tap *tap, pid_t tid, unsigned burst)
{
    struct perf_event_attr attributes = {
        .sample_period = PERIOD_NS,
        .sample_type =
            PERF_SAMPLE_REGS_USER | (burst ? 0 : PERF_SAMPLE_STACK_USER),
        .sample_stack_user = burst ? 0 : STACK_BYTES,
        .watermark = 1,
        .wakeup_watermark = burst ? burst * record_bytes() - 1 : 1,
    };

    tap->ring_bytes =
        ring_bytes(MAX(STACK_BYTES, record_bytes() * SAMPLER_MAX_BURST));
    return tap_start(tap, tid, &attributes, burst ? burst : 1);
}

/* words are the ABI, the registers, and maybe a size, a stack and its fill. */
static void deliver(const struct sampling *sampling, size_t index,
                    const uint64_t *words, size_t count)
{
    size_t at = 1 + (size_t)__builtin_popcountll(arch.perf_mask);
    struct sample sample = {0};

    if (count < at || words[0] != PERF_SAMPLE_REGS_ABI_64)
        return;
    arch_registers_from_perf(words + 1, &sample.registers);
    if (count > at + 2 && words[count - 1] <= (count - at - 2) * 8) {
        sample.stack = (const uint8_t *)(words + at + 1);
        sample.stack_bytes = words[count - 1];
    }
    sampling->on_sample(sampling->owner, index, &sample);
}

static void tap_finish(struct tap *tap, const struct sampling *sampling)
{
    const char *ring = (const char *)tap->page + getpagesize();
    uint64_t head = __atomic_load_n(&tap->page->data_head, __ATOMIC_ACQUIRE);
    struct perf_event_header header;

    if (head > tap->ring_bytes)
        head = tap->ring_bytes;
    for (size_t at = 0; at + sizeof(header) <= head; at += header.size) {
        memcpy(&header, ring + at, sizeof(header));
        if (header.size < sizeof(header) || at + header.size > head)
            break;
        if (header.type == PERF_RECORD_SAMPLE)
            deliver(sampling, tap->index,
                    (const uint64_t *)(ring + at + sizeof(header)),
                    (header.size - sizeof(header)) / 8);
    }
    tap_close(tap);
}

static bool is_shortage(int error)
{
    return error == EPERM || error == ENOMEM || error == EMFILE;
}

/* Samples as many threads from first on as the limits allow at one time.
 * Returns the first thread that it has not tried. */
static size_t run_batch(const struct sampling *sampling, size_t first)
{
    struct tap taps[MAX_OPEN];
    struct pollfd waits[MAX_OPEN];
    size_t open = 0;
    int64_t deadline_ms;

    for (; first < sampling->thread_count && open < MAX_OPEN; first++) {
        taps[open].index = first;
        if (tap_open(&taps[open], sampling->tids[first], sampling->burst) == 0)
            open++;
        else if (open > 0 && is_shortage(errno))
            break;
    }
    deadline_ms = clock_now_ms() + sampling->timeout_ms;
    while (open > 0) {
        int64_t left_ms = deadline_ms - clock_now_ms();

        for (size_t i = 0; i < open; i++)
            waits[i] = (struct pollfd){.fd = taps[i].fd, .events = POLLIN};
        if (left_ms > 0)
            poll(waits, open, (int)left_ms);
        for (size_t i = open; i-- > 0;) {
            if (waits[i].revents || left_ms <= 0) {
                tap_finish(&taps[i], sampling);
                taps[i] = taps[--open];
            }
        }
    }
    return first;
}

void sampler_run(const struct sampling *sampling)
{
    for (size_t next = 0; next < sampling->thread_count;)
        next = run_batch(sampling, next);
}

bool sampler_works(void)
{
    struct tap tap;

    if (tap_open(&tap, 0, 0) < 0)
        return false;
    tap_close(&tap);
    return true;
}

struct ticker *ticker_start(pid_t tid, uint64_t period_ns, unsigned most)
{
    struct ticker *ticker = xcalloc(1, sizeof(*ticker));
    struct perf_event_attr attributes = {
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_stack_user = TICK_STACK_BYTES,
    };

    ticker->period_ns = period_ns;
    ticker->tap.ring_bytes = ring_bytes((size_t)most * TICK_BYTES);
    if (tap_start(&ticker->tap, tid, &attributes, most) == 0)
        return ticker;
    free(ticker);
    return NULL;
}

unsigned ticker_finish(struct ticker *ticker, sample_fn *on_sample, void *owner)
{
    uint64_t run_ns;
    uint64_t ticks = 0;

    ioctl(ticker->tap.fd, PERF_EVENT_IOC_DISABLE, 0);
    if (read(ticker->tap.fd, &run_ns, sizeof(run_ns)) == sizeof(run_ns))
        ticks = run_ns / ticker->period_ns;
    tap_finish(&ticker->tap,
               &(struct sampling){.on_sample = on_sample, .owner = owner});
    free(ticker);
    return (unsigned)MIN(ticks, UINT16_MAX);
}

void ticker_cancel(struct ticker *ticker)
{
    if (ticker)
        tap_close(&ticker->tap);
    free(ticker);
}
