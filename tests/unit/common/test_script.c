#include "common/report/phrase.h"
#include "common/stack/script.h"
#include "tests/unit/common/scene.h"

#define WAIT "_+10@python3.11 > _@libtorch_python.so > *c10d::Work::wait"
#define C10D                                                                   \
    "/usr/lib/python3/dist-packages/torch/distributed/distributed_c10d.py"

static void add_frame(struct scene *scene, Pb__Group *group, char *function,
                      char *file, uint32_t line)
{
    Pb__Frame *frame = codec_new(scene->arena, &pb__frame__descriptor);

    frame->function = function;
    frame->file = file;
    frame->line = line;
    frame->python = frame->has_python = true;
    frame->layer =
        script_is_library(file) ? PB__LAYER__SYSTEM : PB__LAYER__APPLICATION;
    ARENA_APPEND(scene->arena, group->script, group->n_script, frame);
}

/* Without a call, py-spy has failed. */
static Pb__Group *add_waiter(struct scene *scene, const char *ranks, char *call,
                             uint32_t line)
{
    Pb__Group *group =
        scene_add(scene, ranks, PB__STATE__WAITING, "Work.wait", WAIT);

    if (call) {
        add_frame(scene, group, call, C10D, 1536);
        add_frame(scene, group, "clone", "/home/a/torch/train.py", line);
    }
    return group;
}

static const char *member(const struct scene *scene, const char *key)
{
    return json_string_value(json_object_get(scene->incident, key));
}

static const char *all_text(struct scene *scene)
{
    return arena_take(scene->arena, json_dumps(scene->incident, 0));
}

static void ranks_group_by_their_lines(void **state)
{
    struct scene *scene = *state;

    add_waiter(scene, "0", "all_reduce", 88);
    add_waiter(scene, "1", "all_reduce", 40);
    /* The interpreter has more than one way to make a call. */
    add_waiter(scene, "2", "all_reduce", 88)->frames[2]->offset++;
    scene_diagnose(scene, 3);
    assert_string_equal(member(scene, "kind"), "collective_mismatch");
    assert_string_equal(member(scene, "culprit_ranks"), "1");
    assert_contains(member(scene, "summary"),
                    "in all_reduce (clone via train.py:40)");
}

static void a_node_without_py_spy_makes_no_mismatch(void **state)
{
    struct scene *scene = *state;

    add_waiter(scene, "0-2", "all_reduce", 88);
    scene_node(scene, "n2")->py_spy_missing = true;
    add_waiter(scene, "3", NULL, 0);
    scene_diagnose(scene, 4);
    assert_string_equal(member(scene, "kind"), "collective_stall");
    assert_contains(all_text(scene), "Install py-spy");
}

static void a_failure_spares_the_line_of_a_rank_outside(void **state)
{
    struct scene *scene = *state;

    add_waiter(scene, "0", "all_reduce", 88);
    add_waiter(scene, "1", NULL, 0);
    add_frame(scene,
              scene_add(scene, "2", PB__STATE__SLEEPING, NULL,
                        "_@python3.11 > %sem_wait"),
              "load", "/home/a/train.py", 7);
    scene->report->python_trouble = "py-spy failed: no";
    scene_diagnose(scene, 3);
    assert_contains(member(scene, "summary"), "ranks 0-1 wait in Work.wait");
    assert_contains(all_text(scene), "(train.py:7)");
    assert_contains(all_text(scene), "missing: py-spy failed: no.");
}

static void signatures_follow_python_functions(void **state)
{
    struct scene *scene = *state;
    const char *before;

    add_waiter(scene, "0-1", "all_reduce", 88);
    scene_diagnose(scene, 2);
    before = arena_strdup(scene->arena, member(scene, "signature"));
    add_waiter(scene, "0-1", "all_reduce", 90)->frames[2]->module =
        "python3.14";
    scene_diagnose(scene, 2);
    assert_string_equal(member(scene, "signature"), before);
    add_waiter(scene, "0-1", "all_reduce", 88)->script[1]->function = "test";
    scene_diagnose(scene, 2);
    assert_string_not_equal(member(scene, "signature"), before);
}

static void libraries_and_names(void **state)
{
    struct scene *scene = *state;

    assert_true(script_is_library("/opt/env/lib/python3.12/queue.py"));
    assert_true(script_is_library("<frozen runpy>"));
    assert_false(script_is_library("/e/lib/python3.12/site-packages/my/a.py"));
    assert_string_equal(phrase_function(scene->arena, "<module>"), "<module>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(ranks_group_by_their_lines),
        SCENE_TEST(a_node_without_py_spy_makes_no_mismatch),
        SCENE_TEST(a_failure_spares_the_line_of_a_rank_outside),
        SCENE_TEST(signatures_follow_python_functions),
        SCENE_TEST(libraries_and_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
