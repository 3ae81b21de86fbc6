#include <stdio.h>

#include "common/report/phrase.h"
#include "common/report/render.h"
#include "tests/unit/common/scene.h"

#define S(state) PB__STATE__##state

static const struct render_style plain = {.unicode = true, .columns = 80};

typedef void renderer(FILE *out, const json_t *job, const json_t *incident,
                      const struct render_style *style);

static void as_report(FILE *out, const json_t *job UNUSED, const json_t *report,
                      const struct render_style *style)
{
    render_report(out, report, style);
}

static char *draw(struct scene *scene, renderer *render, const json_t *json,
                  struct render_style style)
{
    json_t *job = json_pack("{ss}", "id", "4711");
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);

    render(out, job, json, &style);
    fclose(out);
    json_decref(job);
    return arena_take(scene->arena, text);
}

static char *show(struct scene *scene, uint32_t size)
{
    return draw(scene, render_incident, scene_diagnose(scene, size), plain);
}

static void add_mismatch(struct scene *scene)
{
    scene_node(scene, "n1");
    scene_wait(scene, "0-1", "MPI_Bcast", "main:5 > guess:20 > load:88");
    scene_wait(scene, "2-3", "MPI_Allreduce", "main:5 > guess:22 > norm:31");
    scene_node(scene, "n2");
    scene_wait(scene, "4-7", "MPI_Allreduce", "main:5 > guess:22 > norm:31");
}

static void an_incident_leads_with_its_conclusion(void **state)
{
    struct scene *scene = *state;
    json_t *incident;

    add_mismatch(scene);
    incident = scene_diagnose(scene, 8);
    json_object_set_new(incident, "stalled_seconds", json_real(11.2));
    assert_string_equal(
        draw(scene, render_incident, incident, plain),
        "job 4711 is hung (confirmed, no progress for 11 s): collective "
        "mismatch\n"
        "Ranks 0-1 wait in MPI_Bcast (load) while ranks 2-7 wait in "
        "MPI_Allreduce (norm).\n"
        "\n"
        "main > guess                       8 ranks\n"
        "├─ load  app.c:88 > MPI_Bcast      2 ranks  0-1  n1      <- look "
        "here\n"
        "└─ norm  app.c:31 > MPI_Allreduce  6 ranks  2-7  n[1-2]\n"
        "\n"
        "Blaming the minority is a guess: the larger group may be the one that "
        "is wrong.\n"
        "Next: find why ranks 0-1 reach app.c:88 and the others do not.\n");
    assert_contains(
        draw(scene, render_incident, incident, (struct render_style){0}),
        "\n`- norm");
    assert_contains(draw(scene, render_incident, incident,
                         (struct render_style){.colour = true}),
                    "\033[1;31m<- look here\033[0m");
    assert_contains(draw(scene, render_incident, incident,
                         (struct render_style){.full = true}),
                    "#0  opal_progress");

    json_object_set_new(incident, "began",
                        json_string("2026-03-01T10:00:02.000Z"));
    json_object_set_new(incident, "resolved",
                        json_string("2026-03-01T10:05:02.000Z"));
    assert_string_equal(
        draw(scene, render_resolution, incident, plain),
        "job 4711 moved again after 5 min: collective mismatch resolved\n");
    assert_contains(draw(scene, render_incident, incident, plain), "was hung");
}

static void culprits_within_a_group_are_named(void **state)
{
    struct scene *scene = *state;
    json_t *incident;
    const char *text;

    add_mismatch(scene);
    incident = scene_diagnose(scene, 8);
    json_object_set_new(incident, "culprit_ranks", json_string("0-1,3,5"));
    text = draw(scene, render_incident, incident, plain);
    assert_contains(text, "0-1  n1      <- look here\n");
    assert_contains(text, "2-7  n[1-2]  <- look at 3,5\n");
}

static void stacks_show_what_matters(void **state)
{
    static const struct {
        Pb__State state;
        const char *stack;
        const char *shown;
    } cases[] = {
        {S(SLEEPING), "f:2 > %__GI___sleep > %nanosleep",
         "\nf  app.c:2 > sleep (sleeping) "},
        {S(COMPUTING), "f:2 > g:3 > %exp", "\nf > g  app.c:3 (computing) "},
        {S(COMPUTING), "_+1 > %__libc_start_main > _+2a",
         "\napp+0x2a (computing) "},
        {S(COMPUTING), "~f > g", "\nf? > g (computing) "},
        {S(COMPUTING), "f:2 > *PMPI_Reduce > *_ > op:3",
         "\nf > MPI_Reduce > op  app.c:3 "},
        {S(COMPUTING), "a@python3.11 > _@python3.11 > b@libpython3.so > f",
         "\nPython > f "},
        {S(COMPUTING), "void ns::Grid<ns::P<1>>::run(int) const",
         "\nGrid::run (computing) "},
        {S(IO), "f:2 > !_ > h > %write",
         "f  app.c:2 > (signal) > h > write (file I/O) "},
        {S(GONE), "", "\n(gone) "},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene_wait(*state, "0", "MPI_Barrier", "main:1");
        scene_add(*state, "1", cases[i].state, NULL, cases[i].stack);
        assert_contains(show(*state, 2), cases[i].shown);
    }
}

static void branches_that_differ_only_in_a_site_show_it(void **state)
{
    const char *text;

    scene_wait(*state, "0", "MPI_Barrier", "main:5 > sync:8");
    scene_wait(*state, "1", "MPI_Barrier", "main+9a > sync:8");
    text = show(*state, 2);
    assert_contains(text, "├─ app.c:5 > sync  app.c:8 > MPI_Barrier");
    assert_contains(text, "└─ app+0x9a > sync  app.c:8 > MPI_Barrier");
    assert_lacks(text, "look here");
}

static void only_telling_threads_of_the_culprit_are_shown(void **state)
{
    const char *text;

    scene_wait(*state, "0", "MPI_Barrier", "main:1");
    scene_add(*state, "1", S(SLEEPING), NULL, "main:2 > %pthread_join");
    scene_thread(*state, "1", S(SLEEPING), "logger:3 > %lock")->locked = true;
    scene_thread(*state, "0", S(SLEEPING), "bystander:4")->locked = true;
    scene_thread(*state, "0-1", S(SLEEPING), "parked:5 > %poll");
    text = show(*state, 2);
    assert_contains(
        text, "Other threads of rank 1:\nlogger  app.c:3 > lock (on a lock)");
    assert_lacks(text, "bystander");
    assert_lacks(text, "parked");
}

static void assert_fits(char *text, int columns)
{
    int lines = 0;

    for (const char *line; (line = strsep(&text, "\n")) && text; lines++) {
        if (phrase_width(line) > columns)
            fail_msg("wider than %d: %s", columns, line);
    }
    assert_in_range(lines, 1, 23);
}

static uint32_t pick(uint32_t *seed, uint32_t limit)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) % limit;
}

static const char *random_stack(struct arena *arena, uint32_t *seed)
{
    static const char *const names[] = {
        "f",
        "advance_time_step",
        "_",
        "計算する関数のとても長い名前がここに入ります計算する関数",
        "a_name_that_is_far_longer_than_anybody_would_want_to_read_in_a_report",
    };
    const char *stack = "main:1";

    for (uint32_t depth = pick(seed, 12); depth > 0; depth--) {
        const char *name = names[pick(seed, COUNT_OF(names))];

        stack = arena_printf(arena, "%s > %s:%u", stack, name, pick(seed, 2));
    }
    return stack;
}

/* Returns the world's size. */
static uint32_t add_random_world(struct scene *scene, uint32_t *seed)
{
    uint32_t groups = 1 + pick(seed, pick(seed, 4) ? 6 : 80);
    uint32_t stride = pick(seed, 2) ? 1 : 100000;

    for (uint32_t i = 0; i <= groups; i++) {
        const char *ranks =
            arena_printf(scene->arena, "%u-%u,%u", i * stride,
                         (i + 1) * stride - 1, (groups + 1) * stride + i);
        const char *stack = random_stack(scene->arena, seed);

        scene_node(scene,
                   arena_printf(scene->arena, "a-long-node-name-%u.example.org",
                                i * 2));
        scene_directory(scene,
                        "/a/directory/whose/name/goes/on/for/longer/than/a/"
                        "line/has/room/for",
                        "tmpfs");
        scene->report->rung = PB__RUNG__PROC;
        if (i > 0 && pick(seed, 4) == 0)
            scene_add(scene, ranks, S(SLEEPING), NULL, stack)->locked = true;
        else
            scene_wait(scene, ranks, "MPI_Neighbor_alltoallw", stack);
        scene_thread(scene, ranks, S(SLEEPING), stack)->locked = true;
    }
    return (groups + 1) * (stride + 1) + pick(seed, 2);
}

static void any_incident_fits_one_screen(void **state)
{
    for (uint32_t trial = 0; trial < 150; trial++) {
        uint32_t seed = trial;
        json_t *incident =
            scene_diagnose(*state, add_random_world(*state, &seed));
        struct render_style style = {.unicode = true,
                                     .columns = trial % 2 ? 80 : 100};
        char *text = draw(*state, render_incident, incident, style);

        assert_contains(text, "\nNext: ");
        if (json_string_length(json_object_get(incident, "culprit_ranks")) > 0)
            assert_contains(text, "<- look here");
        if (json_array_size(json_object_get(incident, "groups")) > 20)
            assert_contains(text, "more groups: jobpulse show 4711 --full");
        assert_fits(text, style.columns);
    }
}

static json_t *report_of(json_t *incident)
{
    return json_pack("{s{ss ss ss s[ss] ss ss si} s[O*] s[{si ss}] s[s]}",
                     "job", "id", "7", "user", "ann", "command", "mpirun app",
                     "nodes", "n1", "n2", "started", "2026-03-01T10:00:02.000Z",
                     "ended", "2026-03-01T10:00:44.000Z", "exit_code", 0,
                     "incidents", incident, "worlds", "size", 8, "unseen_ranks",
                     "7", "notices", "A notice.");
}

static void a_quiet_report_says_what_was_watched(void **state)
{
    json_t *report = report_of(NULL);

    assert_string_equal(
        draw(*state, as_report, report, plain),
        "job 7: mpirun app\n"
        "started 2026-03-01 10:00 UTC, user ann, on n[1-2], ran 42 s, exit "
        "code 0\n"
        "A notice.\n"
        "No incident in 7 watched ranks; 1 rank could not be seen.\n");
    json_decref(report);
}

static void draw_damaged(struct scene *scene, const json_t *report)
{
    struct render_style style = {.full = true};

    assert_lacks(draw(scene, as_report, report, style), "\033");
    assert_lacks(draw(scene, as_report, report, plain), "\033");
}

/* Puts junk in the place of each value within json, one at a time. */
static void damage(struct scene *scene, const json_t *report, json_t *json,
                   json_t *junk)
{
    const char *key;
    json_t *value;
    size_t index;

    json_object_foreach (json, key, value) {
        damage(scene, report, json_incref(value), junk);
        json_object_set(json, key, junk);
        draw_damaged(scene, report);
        json_object_set_new(json, key, value);
    }
    json_array_foreach (json, index, value) {
        damage(scene, report, json_incref(value), junk);
        json_array_set(json, index, junk);
        draw_damaged(scene, report);
        json_array_set_new(json, index, value);
    }
}

static void edited_reports_stay_text(void **state)
{
    json_t *junk = json_loads(
        "[null, -1, 1e300, \"\", \"\\u001b[2J%n<(\", [[]], {}]", 0, NULL);
    json_t *report;

    scene_wait(*state, "0", "MPI_Barrier", "main:1");
    scene_node(*state, "n2");
    scene_add(*state, "1", S(SLEEPING), NULL, "main:2 > %sleep");
    scene_thread(*state, "1", S(COMPUTING), "work:3");
    report = report_of(scene_diagnose(*state, 2));
    assert_int_equal(json_array_size(junk), 7);
    for (size_t i = 0; i < json_array_size(junk); i++) {
        draw_damaged(*state, json_array_get(junk, i));
        damage(*state, report, report, json_array_get(junk, i));
    }
    json_decref(report);
    json_decref(junk);
}

static void style_follows_stream_and_locale(void **state UNUSED)
{
    FILE *file = tmpfile();

    unsetenv("LC_ALL");
    unsetenv("LC_CTYPE");
    unsetenv("LANG");
    assert_false(render_style_for(file).colour);
    assert_true(render_style_for(file).unicode);
    setenv("LANG", "de_DE.utf8", 1);
    assert_true(render_style_for(file).unicode);
    setenv("LC_ALL", "C", 1);
    assert_false(render_style_for(file).unicode);
    fclose(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(an_incident_leads_with_its_conclusion),
        SCENE_TEST(culprits_within_a_group_are_named),
        SCENE_TEST(stacks_show_what_matters),
        SCENE_TEST(branches_that_differ_only_in_a_site_show_it),
        SCENE_TEST(only_telling_threads_of_the_culprit_are_shown),
        SCENE_TEST(any_incident_fits_one_screen),
        SCENE_TEST(a_quiet_report_says_what_was_watched),
        SCENE_TEST(edited_reports_stay_text),
        cmocka_unit_test(style_follows_stream_and_locale),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
