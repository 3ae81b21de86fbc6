#include "agent/python/scripts.h"

#include <stdlib.h>
#include <strings.h>
#include <uthash.h>

#include "agent/python/pyspy.h"
#include "agent/python/trust.h"
#include "agent/watch/stance.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/script.h"
#include "common/wire/codec.h"

enum {
    /* The two together stay below the default of detect.stale_after. */
    BUDGET_MS = 1500,
    RUN_TIMEOUT_MS = 1500,
    WORKER_GRACE_MS = 1000,
};

/* What py-spy last said of a rank's process. */
struct reading {
    pid_t pid;
    struct arena *arena; /* holds the reading itself */
    const Pb__Script *script;
    uint64_t moment;
    uint64_t turn; /* the last in which it held */
    UT_hash_handle hh;
};

struct scripts {
    char *program; /* NULL if it is switched off */
    struct reading *readings;
    uint64_t turn;
};

/* A rank that is to be read. */
struct wish {
    const struct rank *rank;
    uint64_t moment;
    int delay; /* the lowest goes first */
};

struct scripts *scripts_create(const char *program)
{
    struct scripts *scripts = xcalloc(1, sizeof(*scripts));

    if (program && *program && strcasecmp(program, "off") != 0)
        scripts->program = xstrdup(program);
    return scripts;
}

static void forget_outdated(struct scripts *scripts)
{
    struct reading *reading = scripts->readings;

    HASH_CLEAR(hh, scripts->readings);
    while (reading) {
        struct reading *next = reading->hh.next;

        if (reading->turn == scripts->turn)
            HASH_ADD_INT(scripts->readings, pid, reading);
        else
            arena_destroy(reading->arena);
        reading = next;
    }
}

void scripts_destroy(struct scripts *scripts)
{
    scripts->turn++;
    forget_outdated(scripts);
    free(scripts->program);
    free(scripts);
}

static struct reading *reading_of(const struct scripts *scripts, pid_t pid)
{
    struct reading *reading;

    HASH_FIND_INT(scripts->readings, &pid, reading);
    return reading;
}

static bool runs_python(const struct thread *thread)
{
    const struct sight *sight = thread->now.sight;

    return sight && script_is_run_by(sight->frames, sight->frame_count);
}

/* Stays the same while no Python thread of the rank moves: each has either not
 * run, or is in one call. 0 if there is no such thread. */
static uint64_t moment_of(const struct rank *rank, uint64_t progress)
{
    uint64_t moment = 0;

    for (size_t i = 0; i < rank->thread_count; i++) {
        const struct thread_memory *now = &rank->threads[i].now;

        if (runs_python(&rank->threads[i]))
            moment = hash_number(hash_number(moment + HASH_START, progress),
                                 now->site.address ? now->site.address
                                                   : now->times.run_ns);
    }
    return moment;
}

static int by_delay(const void *left, const void *right)
{
    const struct wish *a = left;
    const struct wish *b = right;

    if (a->delay != b->delay)
        return a->delay - b->delay;
    return a->rank->number < b->rank->number ? -1 : 1;
}

/* Those outside a call come first, since the others wait for them. Those that
 * were read before come last, lest they use up the time in every round. */
static struct wish *list_wishes(struct scripts *scripts,
                                const struct roster *roster, int64_t fresh_ms,
                                uint64_t progress, size_t *count,
                                struct arena *arena)
{
    struct wish *wishes = arena_alloc(arena, roster->count, sizeof(*wishes));

    *count = 0;
    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];
        struct reading *reading = reading_of(scripts, rank->process.pid);
        struct wish wish = {rank, moment_of(rank, progress), 0};

        if (!wish.moment || rank_is_gone(rank))
            continue;
        if (reading && reading->moment == wish.moment &&
            !reading->script->error) {
            reading->turn = scripts->turn;
            continue;
        }
        if (stance_of(rank, fresh_ms).state == PB__STATE__WAITING)
            wish.delay = reading ? 2 : 1;
        wishes[(*count)++] = wish;
    }
    qsort(wishes, *count, sizeof(*wishes), by_delay);
    return wishes;
}

static void keep(struct scripts *scripts, const struct wish *wish,
                 const Pb__Script *script)
{
    struct arena *arena = arena_create();
    struct reading *reading = arena_alloc(arena, 1, sizeof(*reading));

    reading->pid = wish->rank->process.pid;
    reading->arena = arena;
    reading->script = codec_copy(arena, &script->base);
    reading->moment = wish->moment;
    reading->turn = scripts->turn;
    HASH_ADD_INT(scripts->readings, pid, reading);
}

static const Pb__WorkerReply *ask(const struct scripts *scripts,
                                  struct worker *worker,
                                  const struct wish *wishes, size_t count,
                                  struct arena *arena, struct error *err)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__PythonRequest python = PB__PYTHON_REQUEST__INIT;
    uint32_t pids[PYSPY_AT_ONCE];

    for (size_t i = 0; i < count; i++)
        pids[i] = (uint32_t)wishes[i].rank->process.pid;
    python.program = scripts->program;
    python.search = (char *)trust_own_search();
    python.timeout_ms = RUN_TIMEOUT_MS;
    python.pids = pids;
    python.n_pids = count;
    request.task = PB__TASK__PYTHON;
    request.pid = (uint32_t)wishes->rank->process.pid;
    request.identity = wishes->rank->process.stat.image;
    request.python = &python;
    return worker_ask(worker, &request, RUN_TIMEOUT_MS + WORKER_GRACE_MS, arena,
                      err);
}

/* Returns whether others are worth a try. */
static bool read_some(struct scripts *scripts, struct worker *worker,
                      const struct wish *wishes, size_t count,
                      Pb__Report *report, struct arena *arena)
{
    struct arena *scratch = arena_create();
    struct error err;
    const Pb__WorkerReply *reply =
        ask(scripts, worker, wishes, count, scratch, &err);
    bool answered = reply && reply->python->n_scripts == count;

    if (!reply)
        report->python_trouble = arena_strdup(arena, err.text);
    report->has_py_spy_missing = reply && !answered;
    report->py_spy_missing = report->has_py_spy_missing;
    for (size_t i = 0; answered && i < count; i++) {
        const Pb__Script *script = reply->python->scripts[i];

        keep(scripts, &wishes[i], script);
        if (script->error)
            report->python_trouble =
                arena_printf(arena, "py-spy failed: %s", script->error);
    }
    arena_destroy(scratch);
    return answered;
}

void scripts_read(struct scripts *scripts, struct worker *worker,
                  const struct roster *roster, int64_t fresh_ms,
                  Pb__Report *report, struct arena *arena)
{
    int64_t deadline_ms = clock_now_ms() + BUDGET_MS;
    const struct wish *wishes;
    size_t left;

    if (!scripts->program)
        return;
    scripts->turn++;
    wishes =
        list_wishes(scripts, roster, fresh_ms, report->progress, &left, arena);
    forget_outdated(scripts);
    while (left > 0) {
        size_t count = left < PYSPY_AT_ONCE ? left : PYSPY_AT_ONCE;

        if (clock_now_ms() >= deadline_ms) {
            if (!report->python_trouble)
                report->python_trouble = "there was no time to read all ranks";
            return;
        }
        if (!read_some(scripts, worker, wishes, count, report, arena))
            return;
        wishes += count;
        left -= count;
    }
}

void scripts_attach(const struct scripts *scripts, const struct rank *rank,
                    const struct thread *thread, Pb__Group *group)
{
    const struct reading *reading =
        scripts ? reading_of(scripts, rank->process.pid) : NULL;
    pid_t tid = thread->tid;

    if (!runs_python(thread)) {
        /* For a GPU, a thread of PyTorch's runs the main thread's backward. */
        if (!text_equal(group->call, "backward"))
            return;
        tid = rank->process.pid;
    }
    for (size_t i = 0; reading && i < reading->script->n_threads; i++) {
        if (reading->script->threads[i]->tid == (uint32_t)tid) {
            group->script = reading->script->threads[i]->frames;
            group->n_script = reading->script->threads[i]->n_frames;
            return;
        }
    }
}
