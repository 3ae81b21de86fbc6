#include "agent/balance/gauge.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/stack/merge.h"

enum {
    /* Address-space randomisation leaves these bits of an address alone. */
    PAGE_BITS = 0xfff,
    /* A rank's role shows in its outer frames; the inner ones only vary. */
    PLACE_FRAMES = 6,
    LOOP_BYTES = 256,
    MIN_PERIOD_NS = 500000,
};

struct collection {
    struct gauge *gauge;
    struct rank *rank;
    struct lens *lens;
    unsigned samples;
    unsigned unseen;
    unsigned outside;
};

static pid_t calling_thread(const struct rank *rank)
{
    pid_t tid = rank->process.pid;

    for (size_t i = 0; i < rank->thread_count; i++) {
        if (!rank->threads[i].calls_mpi)
            continue;
        tid = rank->threads[i].tid;
        if (rank->threads[i].is_main)
            break;
    }
    return tid;
}

static Pb__Pursuit pursuit_in(const char *call)
{
    return names_call_class(call) == CALL_COLLECTIVE ? PB__PURSUIT__AWAITS_GROUP
                                                     : PB__PURSUIT__AWAITS_PEER;
}

/* Work is known by the call that came before it. */
static void note_site(struct timesheet *sheet, const struct rank *rank)
{
    struct glimpse glimpses[BOARD_THREADS];
    int count = tap_glimpse(&rank->tap, glimpses);

    for (int i = 0; i < count; i++) {
        const char *call = glimpses[i].call;

        if (glimpses[i].tid)
            timesheet_add_spot(
                sheet, glimpses[i].site.return_address & PAGE_BITS,
                *call ? pursuit_in(call) : PB__PURSUIT__WORKS, call);
    }
}

/* Calls of several threads overlap, and so tell nothing of one's time. */
static bool read_totals(const struct rank *rank, struct tap_totals *totals)
{
    return tap_totals(&rank->tap, totals) && totals->running &&
           totals->threads == 1;
}

void gauge_read(struct gauge *gauge, const struct rank *rank)
{
    struct timesheet *sheet = &gauge->sheet;
    pid_t tid = calling_thread(rank);
    struct proc_schedstat times;
    struct tap_totals totals = {0};
    bool has_totals = read_totals(rank, &totals);
    int64_t now_ms = clock_now_ms();
    double span_ns = (double)(now_ms - gauge->read_ms) * 1e6;

    if (procfs_schedstat(rank->process.dir, tid, &times) < 0) {
        gauge_stop(gauge);
        return;
    }
    if (gauge->read_ms && tid == gauge->tid) {
        double run_ns = (double)times.run_ns - (double)gauge->times.run_ns;

        sheet->span += span_ns;
        sheet->run += run_ns;
        sheet->queued += (double)times.runnable_ns -
                         (double)gauge->times.runnable_ns - run_ns;
        if (has_totals && gauge->has_totals) {
            sheet->counted_span += span_ns;
            sheet->counted_inside +=
                (double)totals.inside_ns - (double)gauge->totals.inside_ns;
        }
    }
    if (has_totals)
        note_site(sheet, rank);
    gauge->tid = tid;
    gauge->read_ms = now_ms;
    gauge->times = times;
    gauge->has_totals = has_totals;
    gauge->totals = totals;
}

void gauge_start(struct gauge *gauge, unsigned ticks, int64_t span_ms)
{
    const struct timesheet *sheet = &gauge->sheet;
    double run = sheet->span > 0 ? sheet->run / sheet->span : 0.5;
    /* A fixed period could keep time with the program's steps. */
    double dither = 0.8 + 0.2 * (double)random() / RAND_MAX;
    double period_ns = dither * run * (double)span_ms * 1e6 / ticks;

    if (gauge->read_ms && !gauge->ticker)
        gauge->ticker =
            ticker_start(gauge->tid, (uint64_t)fmax(period_ns, MIN_PERIOD_NS),
                         (unsigned)fmin(2 * ticks, GAUGE_MAX_TICKS));
}

static void note_place(struct timesheet *sheet, const struct sight *sight)
{
    Pb__Pursuit pursuit = PB__PURSUIT__WORKS;
    uint64_t hash = HASH_START;
    const char *name = NULL;
    size_t depth = 0;

    for (size_t i = sight->frame_count; i-- > 0;) {
        const Pb__Frame *frame = sight->frames[i];

        if (!merge_frame_counts(frame))
            continue;
        if (names_interpreter(frame->module)) {
            pursuit = PB__PURSUIT__INTERPRETS;
            name = NULL;
            break;
        }
        name = frame->function;
        if (depth++ < PLACE_FRAMES)
            hash = hash_number(hash, frame->offset / (i ? 1 : LOOP_BYTES));
    }
    timesheet_add_spot(sheet, (uint32_t)(hash >> 32), pursuit, name);
}

static bool is_inside(const struct sight *sight)
{
    return sight->activity == ACTIVITY_WAITING ||
           sight->activity == ACTIVITY_POLLING;
}

static void note_sight(struct gauge *gauge, const struct sight *sight)
{
    const char *call = sight->class.call;

    if (gauge->has_totals)
        return; /* the probe's spots are of another kind */
    if (is_inside(sight))
        timesheet_add_spot(&gauge->sheet,
                           sight->frames[sight->class.boundary]->offset &
                               PAGE_BITS,
                           pursuit_in(call), call);
    else if (sight->clean)
        note_place(&gauge->sheet, sight);
}

static void take_tick(void *owner, size_t index, const struct sample *sample)
{
    struct collection *collection = owner;
    struct sight *sight = sight_take(
        collection->lens, &collection->rank->process, sample, BLOCKING_NONE);

    (void)index;
    collection->samples++;
    if (sight && sight->activity != ACTIVITY_UNSEEN) {
        collection->outside += !is_inside(sight);
        note_sight(collection->gauge, sight);
    } else {
        collection->unseen++;
    }
    sight_destroy(sight);
}

static void take_nap(struct gauge *gauge, struct rank *rank, struct lens *lens)
{
    struct sample sample = {0};
    struct proc_syscall call;
    struct sight *sight;

    if (procfs_syscall(rank->process.dir, gauge->tid, &call) < 0 ||
        call.running)
        return;
    sample.registers.pc = call.pc;
    sample.registers.value[arch.sp] = call.sp;
    sample.registers.known = UINT64_C(1) << arch.sp;
    sight = sight_take(lens, &rank->process, &sample, BLOCKING_ASLEEP);
    /* If the nap has ended meanwhile, the stack does not unwind cleanly. */
    if (sight && sight->clean && sight->activity != ACTIVITY_UNSEEN) {
        timesheet_add_nap(&gauge->sheet, !is_inside(sight));
        note_sight(gauge, sight);
    }
    sight_destroy(sight);
}

void gauge_collect(struct gauge *gauge, struct rank *rank, struct lens *lens)
{
    struct collection collection = {gauge, rank, lens, 0, 0, 0};
    unsigned ticks;

    if (!gauge->ticker)
        return;
    /* Time in the kernel counts as inside: MPI yields and copies there. */
    ticks = ticker_finish(gauge->ticker, take_tick, &collection);
    gauge->ticker = NULL;
    gauge->sheet.ticks += fmax(ticks, collection.samples) - collection.unseen;
    gauge->sheet.ticks_outside += collection.outside;
    take_nap(gauge, rank, lens);
}

void gauge_stop(struct gauge *gauge)
{
    ticker_cancel(gauge->ticker);
    gauge->ticker = NULL;
    gauge->read_ms = 0;
}
