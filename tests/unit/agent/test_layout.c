#include <string.h>

#include "agent/death/layout.h"
#include "tests/unit/unit.h"

static void add(struct layout *layout, uint64_t start, uint64_t inode,
                const char *path)
{
    Pb__CodeMapping mapping = PB__CODE_MAPPING__INIT;

    mapping.start = start;
    mapping.end = start + 0x2000;
    mapping.offset = 0x1000;
    mapping.inode = inode;
    mapping.path = (ProtobufCBinaryData){strlen(path), (uint8_t *)path};
    layout_add(layout, &mapping);
}

static void layouts_share_files_but_not_places(void **state UNUSED)
{
    struct arena *arena = arena_create();
    struct layout first = {0}, second = {0};
    const Pb__CodeMapping *kept;

    add(&first, 0x10000, 7, "/lib/libm.so");
    add(&second, 0x50000, 7, "/lib/libm.so");
    kept = layout_list(&second, arena)[0];
    assert_ptr_equal(layout_list(&first, arena)[0]->path.data, kept->path.data);
    layout_clear(&first);
    assert_int_equal(first.count, 0);
    assert_string_equal(kept->path.data, "/lib/libm.so");
    assert_int_equal(kept->start, 0x50000);
    assert_int_equal(kept->end, 0x52000);
    assert_int_equal(kept->offset, 0x1000);
    assert_int_equal(kept->inode, 7);
    layout_clear(&second);
    arena_destroy(arena);
}

static void a_repeat_becomes_the_latest_even_when_full(void **state UNUSED)
{
    struct arena *arena = arena_create();
    struct layout layout = {0};
    Pb__CodeMapping **list;

    for (uint64_t i = 1; i <= LAYOUT_MAX_MAPPINGS + 1; i++)
        add(&layout, i << 16, i, "/plugin.so");
    add(&layout, 1 << 16, 1, "/plugin.so");
    assert_int_equal(layout.count, LAYOUT_MAX_MAPPINGS);
    list = layout_list(&layout, arena);
    assert_int_equal(list[0]->inode, 2);
    assert_int_equal(list[layout.count - 2]->inode, LAYOUT_MAX_MAPPINGS);
    assert_int_equal(list[layout.count - 1]->inode, 1);
    layout_clear(&layout);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_share_files_but_not_places),
        cmocka_unit_test(a_repeat_becomes_the_latest_even_when_full),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
