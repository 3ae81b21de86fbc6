/* Diagnoses and renders one made-up hang, and prints the costs as JSON. */
#include <stdio.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/report/render.h"
#include "tests/bench/million/hangs.h"

static long peak_kib(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Returns the time since *since_ms, and sets that to now. */
static json_int_t lap(int64_t *since_ms)
{
    int64_t before_ms = *since_ms;

    *since_ms = clock_now_ms();
    return *since_ms - before_ms;
}

static char *rendered(const json_t *incident)
{
    json_t *job = json_pack("{ss ss}", "id", "4711", "user", "ada");
    char *text = NULL;
    size_t size;
    FILE *out = xcheck(open_memstream(&text, &size));

    render_incident(out, job, incident, &(struct render_style){.columns = 80});
    fclose(out);
    json_decref(job);
    return text;
}

static json_t *measure(struct scene *scene, uint32_t size)
{
    long before_kib = peak_kib();
    int64_t since_ms = clock_now_ms();
    const json_t *incident = scene_diagnose(scene, size);
    json_int_t diagnose_ms = lap(&since_ms);
    size_t bytes = json_dumpb(incident, NULL, 0, JSON_COMPACT);
    json_int_t encode_ms = lap(&since_ms);
    char *text = rendered(incident);
    json_int_t render_ms = lap(&since_ms);
    json_t *costs = json_pack(
        "{sI sI sI sI sI ss}", "diagnose_ms", diagnose_ms, "encode_ms",
        encode_ms, "render_ms", render_ms, "json_bytes", (json_int_t)bytes,
        "added_kib", (json_int_t)(peak_kib() - before_kib), "text", text);

    free(text);
    return costs;
}

static bool holds(const json_t *incident, json_t *expected)
{
    const char *key;
    json_t *value;

    json_object_foreach (expected, key, value) {
        if (!json_equal(json_object_get(incident, key), value)) {
            fprintf(stderr, "the diagnosis has the wrong %s\n", key);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    uint32_t nodes = argc == 4 ? (uint32_t)strtoul(argv[3], NULL, 10) : 0;
    json_t *expected = NULL;
    struct scene *scene;
    int status = 2;

    scene_setup((void **)&scene);
    if (nodes >= 2 && nodes <= 32768)
        expected = hangs_stage(scene, argv[1], argv[2], nodes);
    if (expected) {
        json_t *costs = measure(scene, nodes * HANGS_RANKS_PER_NODE);

        json_dumpf(costs, stdout, 0);
        json_decref(costs);
        status = holds(scene->incident, expected) ? 0 : 1;
    } else {
        fputs("usage: bench_million LAYOUT HANG NODES (2 to 32768)\n", stderr);
    }
    json_decref(expected);
    scene_teardown((void **)&scene);
    return status;
}
