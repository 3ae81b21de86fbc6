#include "tests/bench/database/workload.h"

#include <math.h>

#include "common/activity/chart.h"
#include "common/base/clock.h"
#include "tests/unit/common/scene.h"

#define WORLD "prterun-n00001-41822@1"

enum {
    NODES = 10000,
    RANKS_PER_NODE = 128,
    USERS = 1000,
    PROGRAMS = 300,
    FAULTS = 4, /* places at which each program hangs */
    CHARTS = 16,
    CHECKPOINTING_PERCENT = 20,
    CHECKPOINTS = 6,
    JOB_MS = 90 * 60000,
};

struct workload {
    unsigned short seed[3];
    int incident_percent;
    int job_count;
    int incident_count;
    json_t *names[NODES];
    json_t *activities[2][CHARTS]; /* of healthy jobs, and of the others */
};

struct job {
    struct arena *arena;
    int64_t ended_ms;
    int program;
    int uid;
    uint32_t size;
    json_t *nodes;
    char *executable;
    char *library;
    char *directory;
};

static int below(struct workload *workload, int limit)
{
    return (int)(erand48(workload->seed) * limit);
}

/* From least to most, with the logarithm spread evenly. */
static int skewed(struct workload *workload, int least, int most)
{
    return (int)(least * pow((most + 1.0) / least, erand48(workload->seed)));
}

static json_t *make_activity(struct workload *workload, bool troubled)
{
    struct chart *chart = chart_create(WORLD, 1024, 0);
    json_t *activity;

    for (uint64_t tick = 0; tick < JOB_MS / CHART_TICK_MS; tick++) {
        struct instant sample = {0};

        if (troubled && (tick + 600) * CHART_TICK_MS > JOB_MS) {
            memset(sample.states, STATE_WAITING, sizeof(sample.states));
            sample.states[42] = STATE_COMPUTING;
        }
        sample.rates[RATE_PROGRESS] = (float)below(workload, 2000);
        sample.rates[RATE_READ] = (float)below(workload, 1 << 20);
        sample.rates[RATE_WRITTEN] = (float)below(workload, 1 << 24);
        sample.rates[RATE_NETWORK] = NAN;
        chart_add(chart, tick, &sample);
    }
    if (!troubled)
        chart_abridge(chart);
    activity =
        json_pack("{s[o] si}", "charts", chart_pack(chart), "omitted", 0);
    chart_destroy(chart);
    return activity;
}

struct workload *workload_create(int incident_percent)
{
    struct workload *workload = xcalloc(1, sizeof(*workload));

    workload->incident_percent = incident_percent;
    for (int i = 0; i < NODES; i++)
        workload->names[i] = json_sprintf("n%05d", i);
    for (int i = 0; i < 2 * CHARTS; i++)
        workload->activities[i % 2][i / 2] = make_activity(workload, i % 2);
    return workload;
}

void workload_destroy(struct workload *workload)
{
    for (int i = 0; i < NODES; i++)
        json_decref(workload->names[i]);
    for (int i = 0; i < 2 * CHARTS; i++)
        json_decref(workload->activities[i % 2][i / 2]);
    free(workload);
}

static json_t *pick_nodes(struct workload *workload)
{
    static const struct {
        int permille, least, most;
    } sizes[] = {
        {550, 1, 1}, {250, 2, 8}, {150, 9, 64}, {45, 65, 256}, {5, 257, 2048}};
    int dice = below(workload, 1000);
    json_t *nodes = json_array();
    size_t class = 0;
    int count, first;

    while ((dice -= sizes[class].permille) >= 0)
        class ++;
    count = skewed(workload, sizes[class].least, sizes[class].most);
    first = below(workload, NODES);
    for (int i = 0; i < count; i++)
        json_array_append(nodes, workload->names[(first + i) % NODES]);
    return nodes;
}

static json_t *time_before(const struct job *job, int64_t before_ms)
{
    return json_string(
        clock_format(job->ended_ms - before_ms, (char[CLOCK_TEXT_SIZE]){0}));
}

/* The first rank computes, and all others wait for it. */
static void stage_hang(struct scene *scene, const struct job *job, int fault)
{
    const char *callers = arena_printf(
        scene->arena,
        "main:40 > Input::file:112 > Input::execute_command:790 > "
        "Run::command:176 > Integrator::run:230 > Solver%d::step%d:75",
        job->program, fault);

    for (size_t i = 0; i < json_array_size(job->nodes); i++) {
        size_t first = i * RANKS_PER_NODE;
        Pb__Report *report =
            scene_node(scene, json_string_value(json_array_get(job->nodes, i)));

        scene_directory(scene, job->directory, "lustre");
        report->context->executable = job->executable;
        report->context->mpi_library = job->library;
        if (i == 0)
            scene_add(scene, "0", PB__STATE__COMPUTING, NULL,
                      arena_printf(scene->arena, "%s > converge:88", callers));
        scene_wait(scene,
                   arena_printf(scene->arena, "%zu-%zu", first + (i == 0),
                                first + RANKS_PER_NODE - 1),
                   "MPI_Allreduce", callers);
        scene_thread(scene, report->ranks, PB__STATE__SLEEPING,
                     "%clone > %start_thread > progress_engine > %epoll_wait");
    }
}

static json_t *make_incident(struct workload *workload, const struct job *job)
{
    struct scene scene = {.arena = job->arena};

    stage_hang(&scene, job, below(workload, FAULTS));
    xcheck(scene_diagnose(&scene, job->size));
    json_object_update_new(scene.incident,
                           json_pack("{si ss so so sn si}", "id",
                                     ++workload->incident_count, "world", WORLD,
                                     "began", time_before(job, 600000),
                                     "detected", time_before(job, 588000),
                                     "resolved", "stalled_seconds", 600));
    return scene.incident;
}

static json_t *make_checkpoints(struct workload *workload,
                                const struct job *job)
{
    int count = below(workload, 100) < CHECKPOINTING_PERCENT ? CHECKPOINTS : 0;
    json_t *sets = json_array();

    for (int i = count; i > 0; i--) {
        int64_t before_ms = (int64_t)JOB_MS / (count + 1) * i;

        json_array_append_new(
            sets,
            json_pack("{ss so so si sI so so sf}", "world", WORLD, "path",
                      json_sprintf("%s/restart.%d", job->directory, i),
                      "pattern", json_sprintf("%s/restart.*", job->directory),
                      "files", job->size, "bytes", (json_int_t)job->size << 26,
                      "began", time_before(job, before_ms + 20000), "ended",
                      time_before(job, before_ms), "seconds", 20.0));
    }
    return sets;
}

static json_t *job_json(const struct job *job, int id)
{
    return json_pack(
        "{ss so si si so sO so ss so so si sn ss so ss sb}", "cluster", "main",
        "id", json_sprintf("%d", 4000000 + id), "attempt", 0, "uid", job->uid,
        "user", json_sprintf("user%d", job->uid), "nodes", job->nodes,
        "command", json_sprintf("srun %s -in case%d.in", job->executable, id),
        "directory", job->directory, "started", time_before(job, JOB_MS),
        "ended", time_before(job, 0), "exit_code", 0, "signal", "scheduler",
        "slurm", "name", json_sprintf("case%d", id), "partition", "standard",
        "vouched", true);
}

static json_t *world_json(const struct job *job)
{
    return json_pack("{ss si so ss ss sO sb sb s[] ss ss}", "world", WORLD,
                     "size", job->size, "seen_ranks",
                     json_sprintf("0-%u", job->size - 1), "unseen_ranks", "",
                     "rung", "tripwires", "nodes", job->nodes, "uses_mpi", true,
                     "ended", true, "unseen_nodes", "executable",
                     job->executable, "mpi_library", job->library);
}

json_t *workload_next(struct workload *workload, int64_t ended_ms)
{
    bool troubled = below(workload, 100) < workload->incident_percent;
    struct job job = {.arena = arena_create(), .ended_ms = ended_ms};
    json_t *activity = workload->activities[troubled][below(workload, CHARTS)];
    json_t *incident, *report;

    job.program = skewed(workload, 1, PROGRAMS);
    job.uid = 1000 + skewed(workload, 1, USERS);
    job.nodes = pick_nodes(workload);
    job.size = (uint32_t)json_array_size(job.nodes) * RANKS_PER_NODE;
    job.executable = arena_printf(job.arena, "/sw/bin/app%d", job.program);
    job.library = arena_printf(job.arena, "/sw/mpi%d/lib/libmpi.so.40",
                               below(workload, 3));
    job.directory = arena_printf(job.arena, "/scratch/user%d/runs/case%d",
                                 job.uid, ++workload->job_count);
    incident = troubled ? make_incident(workload, &job) : NULL;
    report = json_pack("{so s[o] s[o*] so s[] s[] sO}", "job",
                       job_json(&job, workload->job_count), "worlds",
                       world_json(&job), "incidents", incident, "checkpoints",
                       make_checkpoints(workload, &job), "notices", "timeline",
                       "activity", activity);
    json_decref(job.nodes);
    arena_destroy(job.arena);
    return xcheck(report);
}
