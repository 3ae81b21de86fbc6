/* load - many made-up agents, for a real daemon on loopback. */
#include <event2/buffer.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tests/bench/scale/load/node.h"

#define MAX_NODES 100000
#define OWN_DESCRIPTORS 16

static const char usage[] =
    "Usage: load KEY_FILE PORT NODES mix|block|round-robin\n"
    "Be NODES agents of the daemon at 127.0.0.1:PORT, until standard input "
    "ends.\n"
    "Each line of that is a command, and is answered with a line of JSON:\n"
    "  status     counts, and times of the monotonic clock\n"
    "  jobs       the id, nodes and ranks of each running job, largest first\n"
    "  churn      let small jobs end at random, and others follow\n"
    "  calm       stop that\n"
    "  hang RANK  stop that rank of the largest job\n"
    "  end        end the largest job\n";

static const char *const shapes[] = {
    [SHAPE_MIX] = "mix",
    [SHAPE_BLOCK] = "block",
    [SHAPE_ROUND_ROBIN] = "round-robin",
};

struct load {
    struct fabric fabric;
    struct plan plan;
    struct replies replies;
    bool churn;
};

static json_t *status_of(const struct load *load)
{
    const struct fabric *fabric = &load->fabric;
    const struct replies *replies = &load->replies;

    return json_pack("{sI sI sI sI sI sI sI sI sI sI sI sI}", "connected",
                     fabric->connected, "connections", fabric->connections,
                     "connected_ms", fabric->connected_ms, "messages",
                     fabric->messages, "bytes", fabric->bytes, "acknowledged",
                     fabric->acknowledged, "ended_jobs", load->plan.ended,
                     "rounds", replies->rounds, "replies", replies->count,
                     "reply_bytes", replies->bytes, "first_reply_ms",
                     replies->first_ms, "last_reply_ms", replies->last_ms);
}

static json_t *jobs_of(const struct plan *plan)
{
    json_t *jobs = xcheck(json_array());

    for (size_t i = 0; i < plan->count; i++) {
        const struct slot *slot = &plan->slots[i];

        if (!slot->ended_ms)
            json_array_append_new(jobs,
                                  json_pack("{ss si si}", "id", slot->id,
                                            "nodes", slot->nodes, "ranks",
                                            slot->nodes * PLAN_RANKS_PER_NODE));
    }
    return jobs;
}

static json_t *obey(struct load *load, const char *line)
{
    struct slot *largest = load->plan.slots;
    uint64_t rank;

    if (text_equal(line, "jobs"))
        return jobs_of(&load->plan);
    if (text_equal(line, "churn") || text_equal(line, "calm")) {
        load->churn = text_equal(line, "churn");
    } else if (text_equal(line, "end")) {
        plan_end_job(&load->plan, largest, clock_now_ms());
    } else if (strncmp(line, "hang ", 5) == 0 &&
               text_to_number(
                   line + 5, largest->nodes * PLAN_RANKS_PER_NODE - 1, &rank)) {
        largest->culprit = (uint32_t)rank;
        largest->hung_ms = clock_now_ms();
    } else if (!text_equal(line, "status")) {
        return json_pack("{ss}", "error", "no such command or rank");
    }
    return status_of(load);
}

static void on_commands(struct bufferevent *input, void *load)
{
    char *line;

    while ((line = evbuffer_readln(bufferevent_get_input(input), NULL,
                                   EVBUFFER_EOL_CRLF))) {
        json_t *answer = obey(load, line);

        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(answer);
        free(line);
    }
}

static void on_end_of_input(struct bufferevent *input, short events, void *load)
{
    (void)events;
    (void)load;
    event_base_loopbreak(bufferevent_get_base(input));
}

static void on_second(evutil_socket_t fd, short events, void *owner)
{
    struct load *load = owner;

    (void)fd;
    (void)events;
    plan_tick(&load->plan, load->churn, clock_now_ms());
}

static void run(struct load *load, size_t node_count)
{
    struct event_base *base = load->fabric.base;
    struct node **nodes = xcalloc(node_count, sizeof(void *));
    struct event *second =
        xcheck(event_new(base, -1, EV_PERSIST, on_second, load));
    struct bufferevent *input =
        xcheck(bufferevent_socket_new(base, STDIN_FILENO, 0));

    for (size_t i = 0; i < load->plan.count; i++) {
        const struct slot *slot = &load->plan.slots[i];

        for (uint32_t n = 0; n < slot->nodes; n++)
            nodes[slot->first_node + n] =
                node_create(&load->fabric, slot, n, &load->replies);
    }
    bufferevent_setcb(input, on_commands, NULL, on_end_of_input, load);
    bufferevent_enable(input, EV_READ);
    event_add(second, &(struct timeval){.tv_sec = 1});
    event_base_dispatch(base);
    for (size_t i = 0; i < node_count; i++)
        node_destroy(nodes[i]);
    free(nodes);
    bufferevent_free(input);
    event_free(second);
}

int main(int argc, char **argv)
{
    struct load load = {0};
    enum shape shape = 0;
    struct keyfile key;
    struct error err;
    uint64_t nodes;
    uint64_t port;

    while (argc == 5 && shape < COUNT_OF(shapes) &&
           !text_equal(argv[4], shapes[shape]))
        shape++;
    if (argc != 5 || shape == COUNT_OF(shapes) ||
        !text_to_number(argv[2], UINT16_MAX, &port) ||
        !text_to_number(argv[3], MAX_NODES, &nodes) || nodes == 0) {
        fputs(usage, stderr);
        return 2;
    }
    if ((uint64_t)sysconf(_SC_OPEN_MAX) < nodes + OWN_DESCRIPTORS) {
        fputs("load: 'ulimit -n' is too low for so many nodes\n", stderr);
        return 1;
    }
    if (keyfile_read(argv[1], &key, &err) < 0 ||
        !(load.fabric.tls = tls_create(&key, &err))) {
        fprintf(stderr, "load: %s\n", err.text);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    load.fabric.base = link_create_base();
    load.fabric.port = (uint16_t)port;
    plan_init(&load.plan, shape, (uint32_t)nodes, clock_now_ms());
    run(&load, nodes);
    plan_clear(&load.plan);
    tls_destroy(load.fabric.tls);
    event_base_free(load.fabric.base);
    return 0;
}
