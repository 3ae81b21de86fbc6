/* scene.h - groups and evidence for tests, from short descriptions.
 *
 * A stack is written outermost first, with " > " between its frames. A frame is
 * [MARK]NAME[:LINE][+OFFSET][@MODULE]. The marks are * for communication, % for
 * system, ! for the entry to a signal handler and ~ for a guess. The name _
 * stands for no symbol. Without a line, a frame has no file either. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include <stdlib.h>
#include <string.h>

#include "common/rankset.h"
#include "common/verdict/diagnose.h"
#include "common/wire/codec.h"
#include "tests/unit/unit.h"

struct scene {
    struct arena *arena;
    struct node_evidence *nodes;
    size_t node_count;
    Pb__Report *report; /* of the latest node */
    json_t *incident;
};

static inline int scene_setup(void **state)
{
    struct scene *scene = xcalloc(1, sizeof(*scene));

    scene->arena = arena_create();
    *state = scene;
    return 0;
}

static inline int scene_teardown(void **state)
{
    struct scene *scene = *state;

    json_decref(scene->incident);
    arena_destroy(scene->arena);
    free(scene);
    return 0;
}

#define SCENE_TEST(test)                                                       \
    cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)

/* Ends text at its last mark, and returns what follows that, or NULL. */
static inline char *scene_cut(char *text, char mark)
{
    char *found = strrchr(text, mark);

    if (!found || (mark == ':' && found[-1] == ':'))
        return NULL;
    *found = '\0';
    return found + 1;
}

static inline Pb__Frame *scene_frame(struct scene *scene, char *text)
{
    Pb__Frame *frame = codec_new(scene->arena, &pb__frame__descriptor);
    char *module = scene_cut(text, '@');
    const char *offset = scene_cut(text, '+');
    const char *line = scene_cut(text, ':');

    frame->module = "app";
    if (*text == '*') {
        frame->layer = PB__LAYER__COMMUNICATION;
        frame->module = "libmpi.so.40";
    } else if (*text == '%' || *text == '!') {
        frame->layer = PB__LAYER__SYSTEM;
        frame->module = "libc.so.6";
    }
    frame->signal = *text == '!';
    frame->guessed = *text == '~';
    text += strspn(text, "*%!~");
    frame->function = strcmp(text, "_") != 0 ? text : NULL;
    frame->module = module ? module : frame->module;
    frame->offset = offset ? strtoull(offset, NULL, 16) : 0;
    frame->line = line ? (uint32_t)strtoul(line, NULL, 10) : 0;
    frame->file = line ? "/src/app.c" : NULL;
    return frame;
}

static inline Pb__Group *scene_group(struct scene *scene, const char *ranks,
                                     Pb__State state, const char *call,
                                     const char *stack)
{
    Pb__Group *group = codec_new(scene->arena, &pb__group__descriptor);
    char *text = arena_strdup(scene->arena, stack);

    group->ranks = arena_strdup(scene->arena, ranks);
    group->state = state;
    group->call = arena_strdup(scene->arena, call);
    while (text && *text) {
        char *next = strstr(text, " > ");

        if (next)
            *next = '\0';
        ARENA_APPEND(scene->arena, group->frames, group->n_frames,
                     scene_frame(scene, text));
        text = next ? next + strlen(" > ") : NULL;
    }
    for (size_t i = 0; i < group->n_frames / 2; i++) {
        Pb__Frame *outer = group->frames[i];

        group->frames[i] = group->frames[group->n_frames - 1 - i];
        group->frames[group->n_frames - 1 - i] = outer;
    }
    return group;
}

/* Groups that are added from now on are this node's. */
static inline Pb__Report *scene_node(struct scene *scene, const char *name)
{
    struct node_evidence node = {arena_strdup(scene->arena, name), NULL, 0};

    scene->report = codec_new(scene->arena, &pb__report__descriptor);
    scene->report->ranks = "";
    scene->report->rung = PB__RUNG__TRIPWIRES;
    node.report = scene->report;
    ARENA_APPEND(scene->arena, scene->nodes, scene->node_count, node);
    return scene->report;
}

static inline Pb__Group *scene_add(struct scene *scene, const char *ranks,
                                   Pb__State state, const char *call,
                                   const char *stack)
{
    Pb__Group *group = scene_group(scene, ranks, state, call, stack);
    Pb__Report *report =
        scene->report ? scene->report : scene_node(scene, "n1");
    struct rankset all = {0};

    ARENA_APPEND(scene->arena, report->groups, report->n_groups, group);
    assert_int_equal(rankset_add_text(&all, report->ranks), 0);
    assert_int_equal(rankset_add_text(&all, ranks), 0);
    report->ranks = rankset_text(&all, scene->arena);
    rankset_clear(&all);
    return group;
}

/* Ranks that wait in call, which the last frame of stack makes. */
static inline Pb__Group *scene_wait(struct scene *scene, const char *ranks,
                                    const char *call, const char *stack)
{
    return scene_add(scene, ranks, PB__STATE__WAITING, call,
                     arena_printf(scene->arena,
                                  "%%_start > %%__libc_start_main > %s > *P%s "
                                  "> *opal_progress",
                                  stack, call));
}

static inline Pb__Group *scene_thread(struct scene *scene, const char *ranks,
                                      Pb__State state, const char *stack)
{
    Pb__Group *group = scene_group(scene, ranks, state, NULL, stack);

    ARENA_APPEND(scene->arena, scene->report->threads, scene->report->n_threads,
                 group);
    return group;
}

static inline void scene_directory(struct scene *scene, char *directory,
                                   char *file_system)
{
    scene->report->context = codec_new(scene->arena, &pb__context__descriptor);
    scene->report->context->directory = directory;
    scene->report->context->file_system = file_system;
}

/* Diagnoses the nodes so far, as if both rounds had confirmed, and forgets
 * them. The scene owns the result until the next call. */
static inline json_t *scene_diagnose(struct scene *scene, uint32_t size)
{
    struct evidence evidence = {.size = size,
                                .confirmed = true,
                                .nodes = scene->nodes,
                                .node_count = scene->node_count};

    json_decref(scene->incident);
    scene->incident = diagnose(&evidence);
    scene->nodes = NULL;
    scene->node_count = 0;
    scene->report = NULL;
    return scene->incident;
}

#define assert_contains(text, part)                                            \
    do {                                                                       \
        const char *whole = (text);                                            \
        if (!whole || !strstr(whole, part))                                    \
            fail_msg("no \"%s\" in:\n%s", part, whole ? whole : "(null)");     \
    } while (0)

#define assert_lacks(text, part)                                               \
    do {                                                                       \
        const char *whole = (text);                                            \
        if (strstr(whole, part))                                               \
            fail_msg("\"%s\" in:\n%s", part, whole);                           \
    } while (0)

#endif
