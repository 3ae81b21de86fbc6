#include "tests/unit/unit.h"

#include <limits.h>
#include <unistd.h>

#include "agent/discover/census.h"
#include "agent/worker/inside/remains.h"

static void a_dead_rank_is_known_by_its_stack(void **state)
{
    char stack[] = "\x7f\xff\0./app\0PMI_RANK=5\0PMI_SIZE=8\0PMI_JOBID=w";
    struct lead lead = {INT_MAX, getpid(), {stack, sizeof(stack)}};
    Pb__JobKey job = PB__JOB_KEY__INIT;
    struct census *census = census_create(getppid(), &job, "n1");
    struct census_result *result = census_check(census, &lead, 1, 0);

    (void)state;
    assert_non_null(result);
    assert_int_equal(result->world_count, 1);
    assert_string_equal(result->worlds[0].world, "w");
    assert_int_equal(result->worlds[0].members[0].rank, 5);
    census_result_destroy(result);
    census_destroy(census);
}

static void patches_keep_a_mapping_and_other_files_replace_it(void **state)
{
    /* Start, end, offset and inode. */
    static const uint64_t rows[][4] = {{0x10000, 0x20000, 0x1000, 1},
                                       {0x30000, 0x40000, 0, 2},
                                       {0x14000, 0x15000, 0x5000, 1},
                                       {0x38000, 0x48000, 0, 3}};
    Pb__WorkerRequest request = PB__WORKER_REQUEST__INIT;
    Pb__CodeMapping mappings[COUNT_OF(rows)];
    Pb__CodeMapping *list[COUNT_OF(rows)];
    const struct maps *maps;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        mappings[i] = (Pb__CodeMapping){.start = rows[i][0],
                                        .end = rows[i][1],
                                        .offset = rows[i][2],
                                        .inode = rows[i][3],
                                        .path = {2, (uint8_t *)"/a"}};
        list[i] = &mappings[i];
    }
    request.mappings = list;
    request.n_mappings = COUNT_OF(rows);
    maps = &remains_get(&request, -1)->maps;
    assert_int_equal(maps_code(maps, 0x1f000)->inode, 1);
    assert_int_equal(maps_code(maps, 0x39000)->inode, 3);
    assert_null(maps_code(maps, 0x31000));
    process_forget_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_rank_is_known_by_its_stack),
        cmocka_unit_test(patches_keep_a_mapping_and_other_files_replace_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
