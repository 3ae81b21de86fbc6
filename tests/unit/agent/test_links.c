/* Real TCP between two network namespaces of the test's own. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/network/links.h"
#include "agent/network/tcp.h"
#include "common/base/clock.h"
#include "common/procfs.h"
#include "common/wire/codec.h"
#include "tests/unit/unit.h"

#define NEAR "192.0.2.1"
#define FAR "192.0.2.2"
#define PATIENCE_MS 30000

/* We are rank 0 and send. The child, rank 1, only holds the other end. */
struct bench {
    struct arena *arena;
    struct links *links;
    struct link_holder holders[2];
    pid_t child;
    int near_space;
    int far_space;
    int sender;
};

static void run_in(int space, const char *command)
{
    assert_int_equal(setns(space, CLONE_NEWNET), 0);
    assert_int_equal(system(command), 0); // NOLINT(cert-env33-c)
}

static int new_space(void)
{
    assert_int_equal(unshare(CLONE_NEWNET), 0);
    return open("/proc/self/ns/net", O_RDONLY);
}

static int set_up(void **state)
{
    struct sockaddr_in far = {AF_INET, htons(7000), {inet_addr(FAR)}, {0}};
    static struct bench bench;
    int listener;
    int receiver;

    *state = NULL;
    if (geteuid() != 0)
        return 0;
    bench.arena = arena_create();
    bench.far_space = new_space();
    bench.near_space = new_space();
    run_in(bench.near_space,
           arena_printf(bench.arena,
                        "ip link add n0 type veth peer name f0 netns "
                        "/proc/self/fd/%d && ip addr add " NEAR
                        "/24 dev n0 && ip link set n0 up",
                        bench.far_space));
    bench.sender = socket(AF_INET, SOCK_STREAM, 0);
    run_in(bench.far_space,
           "ip addr add " FAR "/24 dev f0 && ip link set f0 up");
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (void *)&far, sizeof(far)), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(connect(bench.sender, (void *)&far, sizeof(far)), 0);
    receiver = accept(listener, NULL, NULL);
    bench.child = fork();
    if (bench.child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    close(listener);
    close(receiver);
    assert_int_equal(setns(bench.near_space, CLONE_NEWNET), 0);
    bench.holders[0] = (struct link_holder){0, procfs_open(getpid())};
    bench.holders[1] = (struct link_holder){1, procfs_open(bench.child)};
    bench.links = links_create();
    *state = &bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    if (!bench)
        return 0;
    kill(bench->child, SIGKILL);
    waitpid(bench->child, NULL, 0);
    close(bench->sender);
    links_destroy(bench->links);
    arena_destroy(bench->arena);
    return 0;
}

static struct bench *need_bench(void **state)
{
    if (!*state) {
        print_message("making network namespaces needs root\n");
        assert_null(getenv("CI"));
        skip();
    }
    return *state;
}

static Pb__Network *look(struct bench *bench)
{
    Pb__Network *network = codec_new(bench->arena, &pb__network__descriptor);

    network->tcp_bytes = links_read(bench->links, bench->holders, 2);
    links_describe(bench->links, network, bench->arena);
    return network;
}

static void wait_a_little(int64_t began_ms)
{
    assert_true(clock_now_ms() - began_ms < PATIENCE_MS);
    poll(NULL, 0, 50);
}

static void bytes_count_at_both_ends(void **state)
{
    struct bench *bench = need_bench(state);
    int64_t began_ms = clock_now_ms();
    Pb__Network *network = look(bench);
    static const char block[5000];
    uint64_t moved = 0;

    assert_int_equal(network->tcp_bytes, 0);
    assert_int_equal(network->n_addresses, 2);
    assert_int_equal(send(bench->sender, block, sizeof(block), 0),
                     sizeof(block));
    while ((moved += look(bench)->tcp_bytes) < 2 * sizeof(block))
        wait_a_little(began_ms);
    assert_int_equal(moved, 2 * sizeof(block));
}

static void expect_dead_until_healed(struct bench *bench, int space,
                                     const char *hook)
{
    int64_t began_ms = clock_now_ms();
    Pb__Network *network;

    run_in(space,
           arena_printf(bench->arena,
                        "nft 'table ip t { chain c { type filter hook %s "
                        "priority 0; policy drop; }; }'",
                        hook));
    assert_int_equal(setns(bench->near_space, CLONE_NEWNET), 0);
    assert_int_equal(send(bench->sender, "hello", 5, 0), 5);
    while ((network = look(bench))->n_dead_links == 0)
        wait_a_little(began_ms);
    assert_int_equal(network->n_dead_links, 1);
    assert_string_equal(network->dead_links[0]->address, NEAR);
    assert_string_equal(network->dead_links[0]->peer_address, FAR);
    assert_string_equal(network->dead_links[0]->ranks, "0");
    assert_string_equal(network->dead_links[0]->peer_ranks, "1");
    assert_int_equal(network->dead_links[0]->queued_bytes, 5);

    run_in(space, "nft flush ruleset");
    assert_int_equal(setns(bench->near_space, CLONE_NEWNET), 0);
    while (look(bench)->n_dead_links > 0)
        wait_a_little(began_ms);
}

static void packets_dropped_by_the_receiver(void **state)
{
    struct bench *bench = need_bench(state);

    expect_dead_until_healed(bench, bench->far_space, "input");
}

static void packets_dropped_by_the_sender(void **state)
{
    struct bench *bench = need_bench(state);

    expect_dead_until_healed(bench, bench->near_space, "output");
}

static void keep(void *kept, const struct tcp_socket *socket)
{
    *(struct tcp_socket *)kept = *socket;
}

static void a_receiver_that_does_not_read_is_no_dead_link(void **state)
{
    struct bench *bench = need_bench(state);
    int fd = tcp_open(bench->holders[0].dir);
    int64_t began_ms = clock_now_ms();
    static const char block[65536];
    struct tcp_socket socket = {0};

    /* By then a dead link has had all its attempts. */
    while (socket.since_sent_ms < 3500) {
        while (send(bench->sender, block, sizeof(block), MSG_DONTWAIT) > 0)
            continue;
        assert_int_equal(look(bench)->n_dead_links, 0);
        assert_int_equal(tcp_list(fd, keep, &socket), 0);
        wait_a_little(began_ms);
    }
    assert_true(socket.queued_bytes > 0);
    assert_int_equal(look(bench)->tcp_bytes, 0);
    close(fd);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(bytes_count_at_both_ends),
        TEST(packets_dropped_by_the_receiver),
        TEST(packets_dropped_by_the_sender),
        TEST(a_receiver_that_does_not_read_is_no_dead_link),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
