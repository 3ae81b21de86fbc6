#include <stdbool.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/sort.h"
#include "tests/unit/unit.h"

struct item {
    uint32_t key;
    uint32_t origin;
    uint32_t check;
};

static void check_sort(uint32_t count, uint32_t mask)
{
    struct item *items = xcalloc(count, sizeof(*items));
    bool *seen = xcalloc(count, sizeof(*seen));
    unsigned short seed[3] = {7};

    for (uint32_t i = 0; i < count; i++) {
        uint32_t key = (uint32_t)jrand48(seed) & mask;

        items[i] = (struct item){key, i, key ^ i};
    }
    sort_by_key(items, count, sizeof(*items));
    for (uint32_t i = 0; i < count; i++) {
        assert_true(i == 0 || items[i - 1].key <= items[i].key);
        assert_int_equal(items[i].check, items[i].key ^ items[i].origin);
        assert_false(seen[items[i].origin]);
        seen[items[i].origin] = true;
    }
    free(seen);
    free(items);
}

static void items_stay_whole_for_keys_of_any_width(void **state UNUSED)
{
    static const uint32_t counts[] = {0, 1, 2, 256, 257, 5000};

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (int bits = 1; bits <= 32; bits++)
            check_sort(counts[i], UINT32_MAX >> (32 - bits));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_stay_whole_for_keys_of_any_width),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
