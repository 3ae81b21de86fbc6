#include "agent/files/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/files/ledger.h"
#include "agent/storage/probe.h"
#include "agent/watch/meter.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/wire/codec.h"

enum {
    TIMEOUT_MS = 1000,
    LAST_TIMEOUT_MS = 450, /* the agent is about to exit */
    GRACE_MS = 2000,       /* more, for a worker that only lacks a CPU */
    FIRST_SHUN_MS = 1000,  /* one miss may be down to load */
    SHUN_MS = 10000,
    MAX_QUERIES = 1024, /* of each kind */
    MAX_NEW_DIRECTORIES = 16,
    /* Another node's renames raise no event here. */
    RECHECK_LOOKS = 10,
    /* Ranks, on average, however often the job opens a checkpoint. */
    SEARCHED_PER_LOOK = 2,
};

struct files {
    struct arena *arena;
    const char *directory;
    const struct hints *hints; /* NULL until the directory is known */
    struct holders *holders;
    struct ledger *ledger;
    struct worker *worker;
    uint32_t pid; /* of a rank, which the worker takes its rights from */
    int64_t shunned_until_ms;
    bool failed; /* the worker has, once */
    uint64_t looks;
    uint64_t search_look; /* when all descriptors may be listed again */
    uint64_t progress;
    int64_t looked_ms; /* on the wall clock */
    int64_t moved_wall_ms;
    int64_t moved_ms; /* the same time, on the clock that never jumps */
    struct meter read;
    struct meter written;
};

static bool open_member(const struct scene *scene, struct subject *process)
{
    for (size_t i = 0; i < scene->roster->count; i++) {
        const struct rank *rank = scene->roster->ranks[i];

        for (size_t j = 0; j < rank->member_count; j++) {
            const struct member *member = &rank->members[j];

            if (subject_open(process, member->pid, member->start_ticks) == 0)
                return true;
        }
    }
    return false;
}

/* When the first of the ranks started, on the wall clock. */
static int64_t start_of(const struct roster *roster)
{
    uint64_t ticks = UINT64_MAX;
    struct timespec up;

    for (size_t i = 0; i < roster->count; i++) {
        const struct rank *rank = roster->ranks[i];

        if (rank->member_count > 0 && rank->members[0].start_ticks < ticks)
            ticks = rank->members[0].start_ticks;
    }
    clock_gettime(CLOCK_BOOTTIME, &up);
    return clock_wall_ms() - (up.tv_sec * 1000 + up.tv_nsec / 1000000) +
           (int64_t)ticks * 1000 / sysconf(_SC_CLK_TCK);
}

static Pb__FilesRequest *new_request(const struct files *files,
                                     const struct scene *scene,
                                     struct arena *arena)
{
    const struct checkpoint_config *names = &scene->setup->config->checkpoint;
    Pb__FilesRequest *request =
        codec_new(arena, &pb__files_request__descriptor);

    request->directory = (char *)files->directory;
    request->names = names->names;
    request->temporary_names = names->temporary_names;
    request->log_names = names->log_names;
    /* A subdirectory may be the mount that made the last worker hang. */
    request->descend = !files->failed;
    return request;
}

/* Hands the events to the ledger. NULL if the worker cannot say. */
static const Pb__FilesReply *ask(struct files *files, const struct scene *scene,
                                 Pb__FilesRequest *asked, struct arena *arena)
{
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    const Pb__WorkerReply *reply;
    struct error err;

    if (clock_now_ms() < files->shunned_until_ms)
        return NULL;
    request.task = PB__TASK__FILES;
    request.pid = files->pid;
    request.files = asked;
    worker_set_grace(files->worker, scene->last ? 0 : GRACE_MS);
    reply = worker_ask(files->worker, &request,
                       scene->last ? LAST_TIMEOUT_MS : TIMEOUT_MS, arena, &err);
    if (!reply || reply->files->n_answers != asked->n_queries) {
        log_debug("watching files: %s", reply ? "a wrong answer" : err.text);
        files->shunned_until_ms =
            clock_now_ms() + (files->failed ? SHUN_MS : FIRST_SHUN_MS);
        files->failed = true;
        return NULL;
    }
    for (size_t i = 0; i < reply->files->n_events; i++)
        ledger_event(files->ledger, reply->files->events[i]);
    return reply->files;
}

/* Finds a live process, and starts the ledger with the first. */
static void attach(struct files *files, const struct scene *scene)
{
    char directory[PATH_MAX] = "";
    struct subject process;

    if (!open_member(scene, &process))
        return;
    files->pid = (uint32_t)process.pid;
    if (!files->hints &&
        readlinkat(process.dir, "cwd", directory, sizeof(directory) - 1) > 0) {
        files->directory = arena_strdup(files->arena, text_scrub(directory));
        files->hints = hints_create(&scene->setup->config->checkpoint,
                                    files->directory, files->arena);
        files->ledger = ledger_create(files->hints, scene->sighting->size,
                                      start_of(scene->roster));
    }
    subject_close(&process);
}

static void *create(const struct scene *scene)
{
    struct files *files = xcalloc(1, sizeof(*files));
    struct arena *arena = arena_create();

    files->arena = arena_create();
    files->holders = holders_create();
    files->worker =
        worker_create(scene->setup->worker_program, scene->sighting->job.uid);
    /* At once, as the job may be over before the first report. */
    attach(files, scene);
    if (files->ledger) {
        holders_look(files->holders, scene->roster, files->hints, HOLDERS_SOME,
                     arena);
        ledger_begin(files->ledger, scene->roster->count, clock_wall_ms());
        ask(files, scene, new_request(files, scene, arena), arena);
    }
    arena_destroy(arena);
    return files;
}

static void destroy(void *state)
{
    struct files *files = state;

    worker_destroy(files->worker);
    if (files->ledger)
        ledger_destroy(files->ledger);
    holders_destroy(files->holders);
    arena_destroy(files->arena);
    free(files);
}

static void add_directory(Pb__FilesRequest *request, const char *path,
                          struct arena *arena)
{
    char *directory = arena_printf(arena, "%.*s",
                                   (int)(text_basename(path) - path - 1), path);

    for (size_t i = 0; i < request->n_watch; i++) {
        if (text_equal(request->watch[i], directory))
            return;
    }
    if (*directory && request->n_watch < MAX_NEW_DIRECTORIES)
        ARENA_APPEND(arena, request->watch, request->n_watch, directory);
}

static Pb__FileQuery *add_query(Pb__FilesRequest *request, const char *path,
                                struct arena *arena)
{
    Pb__FileQuery *query = codec_new(arena, &pb__file_query__descriptor);

    query->path = (char *)path;
    ARENA_APPEND(arena, request->queries, request->n_queries, query);
    return query;
}

/* While the world advances, only checkpoints are worth a question. */
static bool is_of_interest(const struct holding *holding, bool still)
{
    if (still)
        return holding->writable || holding->busy;
    return holding->writable &&
           (holding->hint.temporary || holding->hint.checkpoint);
}

static void examine(struct files *files, const struct scene *scene,
                    const struct holdings *holdings, bool thorough,
                    struct arena *arena)
{
    Pb__FilesRequest *request = new_request(files, scene, arena);
    const struct holding **asked = NULL;
    const Pb__FilesReply *reply;
    size_t asked_count = 0, count = 0;
    char **partial = NULL;

    for (size_t i = 0; i < holdings->count && asked_count < MAX_QUERIES; i++) {
        const struct holding *holding = &holdings->list[i];
        Pb__FileQuery *query;

        if (holding->writable && !holding->deleted)
            add_directory(request, holding->path, arena);
        if (!is_of_interest(holding, scene->watches_all))
            continue;
        query = add_query(request, holding->path, arena);
        query->has_pid = query->has_descriptor = true;
        query->pid = (uint32_t)holding->pid;
        query->descriptor = (uint32_t)holding->descriptor;
        ARENA_APPEND(arena, asked, asked_count, holding);
    }
    request->thorough = thorough;
    if (thorough)
        partial = ledger_partial(files->ledger, MAX_QUERIES, &count, arena);
    for (size_t i = 0; i < count; i++)
        add_query(request, partial[i], arena);
    if (!thorough && request->n_queries + request->n_watch == 0)
        return;
    reply = ask(files, scene, request, arena);
    for (size_t i = 0; reply && i < reply->n_answers; i++)
        ledger_answer(files->ledger, request->queries[i]->path,
                      i < asked_count ? asked[i] : NULL, reply->answers[i]);
}

static bool lives(pid_t pid)
{
    struct proc_stat stat;

    return procfs_stat_of(pid, &stat) == 0 && stat.mapped_bytes > 0;
}

static void add_flows(struct files *files, const struct holdings *holdings,
                      Pb__Report *report, struct arena *arena)
{
    int64_t now_ms = clock_now_ms();

    if (!holdings->measured)
        return;
    report->read_flow =
        meter_read(&files->read, holdings->moved.read_bytes, now_ms, arena);
    report->written_flow = meter_read(
        &files->written, holdings->moved.written_bytes, now_ms, arena);
}

static void look(struct files *files, const struct scene *scene, bool dump,
                 Pb__Report *report, struct arena *arena)
{
    enum holders_effort effort =
        scene->watches_all ? HOLDERS_BUSY : HOLDERS_FEW;
    struct holdings holdings;

    ledger_begin(files->ledger, scene->roster->count, clock_wall_ms());
    ask(files, scene, new_request(files, scene, arena), arena);
    if (effort == HOLDERS_FEW && ledger_is_stirred(files->ledger))
        effort = HOLDERS_SOME;
    if (dump || (files->looks >= files->search_look &&
                 ledger_seeks_holder(files->ledger))) {
        effort = HOLDERS_ALL;
        files->search_look =
            files->looks + scene->roster->count / SEARCHED_PER_LOOK;
    }
    holdings = holders_look(files->holders, scene->roster, files->hints, effort,
                            arena);
    add_flows(files, &holdings, report, arena);
    holdings.wrote |= scene->last;
    examine(files, scene, &holdings,
            dump || ++files->looks % RECHECK_LOOKS == 0, arena);
    ledger_end(files->ledger, &holdings, lives);
}

/* Probes the storage of the latest partial file. */
static void add_storage(const struct scene *scene, Pb__Files *facts,
                        struct arena *arena)
{
    const Pb__FileSet *set = facts->open;
    struct subject process;
    struct probe probe;

    for (size_t i = 0; i < facts->n_sets; i++) {
        if (facts->sets[i]->n_partial > 0)
            set = facts->sets[i];
    }
    if (set->n_partial == 0 || !open_member(scene, &process))
        return;
    probe = probe_storage(&(struct probe_view){scene->setup->worker_program,
                                               scene->sighting->job.uid,
                                               process.pid, process.dir},
                          set->partial[0]->path, arena);
    facts->answers = probe.outcome == PROBE_ANSWERS;
    facts->has_answers = facts->answers || probe.outcome == PROBE_BLOCKS;
    facts->has_shortage = facts->answers;
    facts->shortage = probe.shortage;
    subject_close(&process);
}

static void report_files(void *state, const struct scene *scene,
                         Pb__Report *report, struct arena *arena)
{
    struct files *files = state;
    bool dump = report->has_round || scene->last;
    Pb__Files *facts = codec_new(arena, &pb__files__descriptor);
    int64_t moved_ms;

    attach(files, scene);
    if (!files->ledger)
        return;
    if (report->progress != files->progress)
        ledger_note_progress(files->ledger, files->looked_ms);
    files->progress = report->progress;
    files->looked_ms = clock_wall_ms();
    look(files, scene, dump, report, arena);
    moved_ms = ledger_moved_ms(files->ledger);
    if (moved_ms != files->moved_wall_ms)
        files->moved_ms = clock_now_ms() - (clock_wall_ms() - moved_ms);
    files->moved_wall_ms = moved_ms;
    report->has_data_ms = moved_ms != 0;
    report->data_ms = clock_now_ms() > files->moved_ms
                          ? (uint64_t)(clock_now_ms() - files->moved_ms)
                          : 0;
    ledger_report(files->ledger, dump, facts, arena);
    if (report->has_round)
        add_storage(scene, facts, arena);
    if (dump || facts->n_sets > 0)
        report->files = facts;
}

const struct sense files_sense = {create, destroy, report_files};
