/* On a tree laid out as the kernel's sysfs-class-infiniband describes. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/network/rdma.h"
#include "common/wire/codec.h"
#include "tests/unit/unit.h"

#define PATIENCE_MS 30000

static char root[] = "/tmp/rdma-XXXXXX";
static struct rdma before;
static struct rdma after;

static void put(const char *port, const char *name, const char *text)
{
    char *path = xasprintf("%s/%s/%s", root, port, name);
    FILE *file;

    for (char *slash = path + sizeof(root); (slash = strchr(slash, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash++ = '/';
    }
    file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}

static void data_counters_count_words(UNUSED void **state)
{
    put("mlx5_0/ports/1", "counters/port_xmit_data", "100");
    put("mlx5_0/ports/1", "counters/port_rcv_data", "5000000000");
    put("mlx5_0/ports/2", "counters/port_xmit_data", "N/A (no PMA)");
    put("mlx5_0/ports/2", "counters/port_rcv_data", "900");
    assert_int_equal(rdma_read(root, &before, PATIENCE_MS), 0);
    put("mlx5_0/ports/1", "counters/port_xmit_data", "110");
    put("mlx5_0/ports/1", "counters/port_rcv_data", "5000000005");
    put("mlx5_0/ports/2", "counters/port_xmit_data", "77");
    put("mlx5_0/ports/2", "counters/port_rcv_data", "3"); /* was reset */
    put("new0/ports/1", "counters/port_rcv_data", "12345");
    assert_int_equal(rdma_read(root, &after, PATIENCE_MS), 0);
    assert_int_equal(after.port_count, 3);
    assert_int_equal(rdma_moved_bytes(&before, &after), 4 * 15);
}

static void only_new_errors_are_faults(UNUSED void **state)
{
    struct arena *arena = arena_create();
    Pb__Network *network = codec_new(arena, &pb__network__descriptor);

    put("mlx5_0/ports/1", "state", "4: ACTIVE");
    put("mlx5_0/ports/1", "counters/symbol_error", "65535");
    put("mlx5_0/ports/1", "counters/link_downed", "1");
    put("mlx5_0/ports/2", "state", "1: DOWN");
    assert_int_equal(rdma_read(root, &before, PATIENCE_MS), 0);
    put("mlx5_0/ports/1", "state", "1: DOWN");
    put("mlx5_0/ports/1", "counters/link_downed", "3");
    assert_int_equal(rdma_read(root, &after, PATIENCE_MS), 0);
    rdma_add_faults(&before, &after, network, arena);
    assert_int_equal(network->n_port_faults, 2);
    assert_string_equal(network->port_faults[0]->port, "mlx5_0/1");
    assert_string_equal(network->port_faults[0]->counter, "state");
    assert_string_equal(network->port_faults[1]->counter, "link_downed");
    assert_int_equal(network->port_faults[1]->rise, 2);
    arena_destroy(arena);
}

static void a_node_may_have_no_device(UNUSED void **state)
{
    assert_int_equal(rdma_read("/nonexistent", &after, PATIENCE_MS), 0);
    assert_int_equal(after.port_count, 0);
}

static void a_read_that_blocks_meets_its_deadline(UNUSED void **state)
{
    char *path = xasprintf("%s/mlx5_0/ports/1/counters/port_rcv_errors", root);

    assert_int_equal(mkfifo(path, 0600), 0);
    assert_int_equal(rdma_read(root, &after, 20), -1);
    close(open(path, O_WRONLY));
    free(path);
}

static int remove_entry(const char *path, UNUSED const struct stat *status,
                        UNUSED int type, UNUSED struct FTW *place)
{
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_counters_count_words),
        cmocka_unit_test(only_new_errors_are_faults),
        cmocka_unit_test(a_node_may_have_no_device),
        cmocka_unit_test(a_read_that_blocks_meets_its_deadline),
    };
    int failed = mkdtemp(root) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failed;
}
