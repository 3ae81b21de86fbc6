#include "daemon/concern/knot.h"
#include "tests/unit/common/waits.h"

static const struct detect_config config = {.blocked_after_ms = 10000,
                                            .quiet_after_ms = 300000};

struct watch {
    void *state;
    struct node node;
    struct rank_range ranks;
    struct survey survey;
    int64_t now_ms;
    int examinations;
    bool open;
};

/* Ranks 0 and 1 receive from peer and from 0, while rank 2 computes. */
static void begin(struct watch *watch, struct scene *scene, int peer)
{
    *watch =
        (struct watch){.state = knot_concern.create(&config), .ranks = {0, 2}};
    watch->node.ranks = (struct rankset){&watch->ranks, 1, 1};
    waits_block(scene, "0", "MPI_Recv", peer, 0);
    waits_block(scene, "1", "MPI_Recv", 0, 0);
    waits_add(scene, "2", NULL);
}

/* One second, in which the latest of held has been held for held_s. */
static void tick(struct watch *watch, struct scene *scene, char *held,
                 int held_s)
{
    struct evidence evidence = {
        .size = 3, .nodes = scene->nodes, .node_count = 1};
    enum presence presence;

    watch->now_ms += 1000;
    scene->report->calls->held_ranks = held_s >= 5 ? held : NULL;
    scene->report->calls->held_ms = held_s >= 5 ? (uint64_t)held_s * 1000 : 0;
    knot_concern.take(watch->state, &watch->node, scene->report, watch->now_ms);
    presence =
        knot_concern.judge(watch->state, NULL, &watch->survey, watch->now_ms)
            .presence;
    watch->open &= presence != FAULT_ABSENT;
    if (presence == FAULT_PRESENT && !watch->open) {
        json_t *incident = knot_concern.diagnose(watch->state, &evidence, 500);

        watch->examinations++;
        watch->open = incident != NULL;
        json_decref(incident);
    }
}

static void a_knot_opens_at_the_threshold_and_resolves(void **state)
{
    struct watch watch;

    begin(&watch, *state, 1);
    for (int second = 1; second <= 30; second++) {
        tick(&watch, *state, "0-1", second);
        assert_int_equal(watch.open, second >= 10);
    }
    tick(&watch, *state, "0", 31);
    assert_false(watch.open);
    knot_concern.destroy(watch.state);
}

static void waits_that_come_and_go_hide_no_knot(void **state)
{
    struct watch watch;

    begin(&watch, *state, 1);
    for (int second = 5; second <= 30; second++)
        tick(&watch, *state, second % 2 ? "0-2" : "0-1", 5);
    assert_true(watch.open);
    knot_concern.destroy(watch.state);
}

static void idle_workers_are_examined_once(void **state)
{
    struct watch watch;

    begin(&watch, *state, 2);
    for (int second = 1; second <= 3600; second++)
        tick(&watch, *state, "0-1", second);
    assert_false(watch.open);
    assert_int_equal(watch.examinations, 1);
    knot_concern.destroy(watch.state);
}

/* After 10, 20 and 40 s, and then never. */
static void recurring_waits_are_learned(void **state)
{
    struct watch watch;

    begin(&watch, *state, 2);
    for (int second = 1; second <= 3600; second++)
        tick(&watch, *state, "0-1", second % 60);
    assert_int_equal(watch.examinations, 3);
    knot_concern.destroy(watch.state);
}

static void a_pause_does_not_count(void **state)
{
    struct watch watch;

    begin(&watch, *state, 1);
    for (int second = 1; second <= 120; second++) {
        watch.survey.paused = second > 2 && second <= 100;
        tick(&watch, *state, "0-1", second);
        assert_int_equal(watch.open, second >= 110);
    }
    watch.survey.paused = watch.survey.sheltered = true;
    for (int second = 121; second <= 140; second++)
        tick(&watch, *state, "0-1", second);
    assert_true(watch.open);
    tick(&watch, *state, "0", 141);
    assert_false(watch.open);
    knot_concern.destroy(watch.state);
}

/* The job may have been resumed a moment ago. */
static void a_new_daemon_watches_for_a_while_itself(void **state)
{
    struct scene *scene = *state;
    struct watch watch;

    begin(&watch, scene, 1);
    scene->report->incarnation = 7;
    for (int second = 1; second <= 10; second++) {
        tick(&watch, scene, "0-1", 3600 + second);
        assert_int_equal(watch.open, second > 5);
    }
    knot_concern.destroy(watch.state);
}

static void a_restored_knot_stays_open(void **state)
{
    struct scene *scene = *state;
    struct watch watch;

    begin(&watch, scene, 1);
    scene->report->incarnation = 7;
    watch.open = true;
    for (int second = 1; second <= 30; second++)
        tick(&watch, scene, "0-1", second);
    assert_true(watch.open);
    assert_int_equal(watch.examinations, 0);
    knot_concern.destroy(watch.state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_knot_opens_at_the_threshold_and_resolves),
        SCENE_TEST(waits_that_come_and_go_hide_no_knot),
        SCENE_TEST(idle_workers_are_examined_once),
        SCENE_TEST(recurring_waits_are_learned),
        SCENE_TEST(a_pause_does_not_count),
        SCENE_TEST(a_new_daemon_watches_for_a_while_itself),
        SCENE_TEST(a_restored_knot_stays_open),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
