#include <string.h>

#include "agent/unwind/frames.h"
#include "agent/watch/fit.h"
#include "agent/worker/reply.h"
#include "common/wire/codec.h"
#include "common/wire/message.h"
#include "tests/unit/unit.h"

/* Each has the deepest stack, with the longest names. */
static Pb__Group **make_groups(size_t count, struct arena *arena)
{
    Pb__Group **groups = arena_alloc(arena, count, sizeof(void *));
    Pb__Frame **frames = arena_alloc(arena, FRAMES_MAX, sizeof(void *));
    char *name = arena_alloc(arena, REPLY_MAX_NAME_BYTES + 1, 1);

    memset(name, 'x', REPLY_MAX_NAME_BYTES);
    for (size_t i = 0; i < FRAMES_MAX; i++) {
        frames[i] = codec_new(arena, &pb__frame__descriptor);
        frames[i]->function = i == 0 ? "MPI_Recv" : name;
    }
    for (size_t i = 0; i < count; i++) {
        groups[i] = codec_new(arena, &pb__group__descriptor);
        groups[i]->ranks = arena_printf(arena, "%zu", i);
        groups[i]->frames = frames;
        groups[i]->n_frames = FRAMES_MAX;
    }
    return groups;
}

static void what_matters_least_goes_first(void **state UNUSED)
{
    static const struct {
        size_t groups, threads;
        bool cut;
        size_t threads_kept, depth;
        bool files_kept;
    } rows[] = {
        {4, 4, false, 4, FRAMES_MAX, true},
        {4, 64, true, 0, FRAMES_MAX, true},
        {256, 0, true, 0, 32, true},
        {4096, 0, true, 0, 2, false},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct arena *arena = arena_create();
        Pb__Report *report = codec_new(arena, &pb__report__descriptor);
        Pb__Group **groups = make_groups(rows[i].groups, arena);

        report->groups = groups;
        report->n_groups = rows[i].groups;
        report->threads = make_groups(rows[i].threads, arena);
        report->n_threads = rows[i].threads;
        report->files = codec_new(arena, &pb__files__descriptor);
        assert_int_equal(fit_report(report, arena), rows[i].cut);
        assert_true(pb__report__get_packed_size(report) <=
                    message_type_of(&report->base)->max_bytes);
        assert_int_equal(report->n_groups, rows[i].groups);
        assert_int_equal(report->n_threads, rows[i].threads_kept);
        assert_int_equal(report->groups[0]->n_frames, rows[i].depth);
        assert_string_equal(report->groups[0]->frames[0]->function, "MPI_Recv");
        assert_int_equal(report->files != NULL, rows[i].files_kept);
        assert_int_equal(groups[0]->n_frames, FRAMES_MAX);
        arena_destroy(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_matters_least_goes_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
