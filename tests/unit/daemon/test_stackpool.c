#include "tests/unit/unit.h"

#include "common/wire/codec.h"
#include "daemon/detect/stackpool.h"

/* One group and one thread, which both stand at line. */
static const Pb__Report *copy_answer(struct stackpool *pool,
                                     struct arena *arena, const char *ranks,
                                     uint32_t line)
{
    struct arena *brief = arena_create();
    Pb__Report *report = codec_new(brief, &pb__report__descriptor);
    Pb__Group *group = codec_new(brief, &pb__group__descriptor);
    Pb__Frame *frame = codec_new(brief, &pb__frame__descriptor);
    const Pb__Report *copy;
    const uint8_t *before, *after;
    size_t size, copy_size;

    frame->function = arena_strdup(brief, "solve");
    frame->line = line;
    group->ranks = report->ranks = arena_strdup(brief, ranks);
    report->job = codec_new(brief, &pb__job_key__descriptor);
    ARENA_APPEND(brief, group->frames, group->n_frames, frame);
    ARENA_APPEND(brief, report->groups, report->n_groups, group);
    ARENA_APPEND(brief, report->threads, report->n_threads, group);
    before = codec_encode(arena, &report->base, &size);
    copy = stackpool_copy(pool, arena, report);
    arena_destroy(brief);
    after = codec_encode(arena, &copy->base, &copy_size);
    assert_int_equal(copy_size, size);
    assert_memory_equal(after, before, size);
    return copy;
}

static void copies_are_whole_and_share_only_equal_stacks(void **state UNUSED)
{
    struct arena *arena = arena_create();
    struct stackpool pool = {0};

    for (int round = 0; round < 2; round++) {
        const Pb__Report *a = copy_answer(&pool, arena, "0", 7);
        const Pb__Report *b = copy_answer(&pool, arena, "1", 7);
        const Pb__Report *c = copy_answer(&pool, arena, "2", 8);

        assert_ptr_equal(a->groups[0]->frames, b->threads[0]->frames);
        assert_ptr_not_equal(a->groups[0]->frames, c->groups[0]->frames);
        stackpool_clear(&pool);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_are_whole_and_share_only_equal_stacks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
