/* A daemon's channel to an agent, whose end of the socket the tests play. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/wire/channel.h"
#include "common/wire/codec.h"
#include "tests/unit/common/scene.h"
#include "tests/unit/common/wire_v1.h"

struct link {
    struct arena *arena;
    struct event_base *base;
    struct channel *channel;
    int peer;
    const ProtobufCMessage *last;
    size_t received;
    bool closed;
    const char *reason;
    bool destroy_on_message;
};

static void on_message(void *owner, const ProtobufCMessage *message)
{
    struct link *link = owner;

    link->last = codec_copy(link->arena, message);
    link->received++;
    if (link->destroy_on_message) {
        channel_destroy(link->channel);
        link->channel = NULL;
    }
}

static void on_close(void *owner, const char *reason)
{
    struct link *link = owner;

    assert_false(link->closed);
    link->closed = true;
    link->reason = arena_strdup(link->arena, reason);
}

static int setup(void **state)
{
    struct link *link = xcalloc(1, sizeof(*link));
    struct channel_options options = {.role = PB__ROLE__DAEMON,
                                      .peer_role = PB__ROLE__AGENT,
                                      .node = NULL,
                                      .on_message = on_message,
                                      .on_close = on_close,
                                      .owner = link};
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    link->arena = arena_create();
    link->base = event_base_new();
    link->channel = channel_create_on(link->base, ends[0], &options);
    link->peer = ends[1];
    *state = link;
    return 0;
}

static int teardown(void **state)
{
    struct link *link = *state;

    channel_destroy(link->channel);
    close(link->peer);
    event_base_free(link->base);
    arena_destroy(link->arena);
    free(link);
    return 0;
}

/* Bytes on a socket pair arrive at once, so this handles all that were sent. */
static void settle(struct link *link)
{
    event_base_loop(link->base, EVLOOP_NONBLOCK);
}

static void feed(struct link *link, const char *bytes, size_t size)
{
    assert_int_equal(write(link->peer, bytes, size), size);
    settle(link);
}

#define FEED(link, bytes) feed(link, bytes, sizeof(bytes) - 1)

static void version_1_is_still_read(void **state)
{
    struct link *link = *state;
    const Pb__Report *report;

    FEED(link, V1_AGENT_HELLO);
    for (size_t i = 0; i < sizeof(V1_REPORT) - 1; i++) {
        assert_int_equal(link->received, 0);
        feed(link, &V1_REPORT[i], 1);
    }
    assert_string_equal(channel_peer_node(link->channel), "n1");
    assert_int_equal(link->received, 1);
    report = MESSAGE_AS(link->last, Report, report);
    assert_non_null(report);
    assert_string_equal(report->job->id, "7");
    assert_int_equal(report->job->uid, 1000);
    assert_int_equal(report->size, 8);
    assert_string_equal(report->ranks, "0-1");
    assert_int_equal(report->rung, PB__RUNG__TRIPWIRES);
    assert_int_equal(report->still_ms, 11000);
    assert_int_equal(report->blocked_ms, 10000);
    assert_int_equal(report->round, 9);
    assert_int_equal(report->groups[0]->state, PB__STATE__WAITING);
    assert_string_equal(report->groups[0]->call, "MPI_Recv");
    assert_string_equal(report->groups[0]->frames[0]->function, "main");
    assert_int_equal(report->groups[0]->frames[0]->line, 88);
}

static void version_1_is_still_written(void **state)
{
    static const char expected[] = V1_DAEMON_HELLO V1_ROUND;
    struct link *link = *state;
    Pb__JobKey job = PB__JOB_KEY__INIT;
    Pb__Round round = PB__ROUND__INIT;
    char bytes[100];

    job.id = "7";
    job.uid = 1000;
    round.job = &job;
    round.world = "w";
    round.number = 9;
    assert_int_equal(channel_send(link->channel, &round.base, NULL), 0);
    settle(link);
    assert_int_equal(channel_unsent_bytes(link->channel), 0);
    assert_int_equal(read(link->peer, bytes, sizeof(bytes)),
                     sizeof(expected) - 1);
    assert_memory_equal(bytes, expected, sizeof(expected) - 1);
}

static void a_later_version_s_additions_are_skipped(void **state)
{
    struct link *link = *state;

    /* A Hello for versions 1 to 5 with a field 15, and a message of type 999.
     */
    FEED(link, "\0\0\0\x08\0\x01"
               "\x08\x05\x10\x01\x18\x01\x78\x01");
    FEED(link, "\0\0\0\x03\x03\xe7"
               "\xff\xff\xff" V1_REPORT);
    assert_false(link->closed);
    assert_int_equal(link->received, 1);
}

#define REFUSAL(bytes, reason)                                                 \
    {                                                                          \
        bytes, sizeof(bytes) - 1, reason                                       \
    }

static void bad_frames_close_the_channel(void **state UNUSED)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *reason;
    } cases[] = {
        REFUSAL(V1_REPORT, "Hello first"),
        REFUSAL(V1_AGENT_HELLO V1_AGENT_HELLO, "and once"),
        REFUSAL(V1_DAEMON_HELLO, "wrong role"),
        REFUSAL("\0\0\0\x06\0\x01"
                "\x08\x03\x10\x02\x18\x01",
                "versions 2-3"),
        REFUSAL("\0\0\0\x06\0\x01"
                "\x08\0\x10\0\x18\x01",
                "versions 0-0"),
        /* A role that this build does not know must not pass for one it does.
         */
        REFUSAL("\0\0\0\x06\0\x01"
                "\x08\x01\x10\x01\x18\x09",
                "wrong role"),
        /* These three are refused by their headers, before any body comes. */
        REFUSAL(V1_AGENT_HELLO "\0\0\0\x10\0\x03", "may not send Round"),
        REFUSAL(V1_AGENT_HELLO "\0\x40\0\x01\0\x02", "over the limit"),
        REFUSAL(V1_AGENT_HELLO "\xff\xff\xff\xff\x03\xe7", "over the limit"),
        REFUSAL(V1_AGENT_HELLO "\0\0\0\x02\0\x02"
                               "\x18\x08" V1_REPORT,
                "malformed Report"),
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        void *fresh;
        struct link *link;

        setup(&fresh);
        link = fresh;
        feed(link, cases[i].bytes, cases[i].size);
        assert_contains(link->reason, cases[i].reason);
        assert_int_equal(link->received, 0);
        teardown(&fresh);
    }
}

static void what_came_before_a_hang_up_is_delivered(void **state)
{
    static const char bytes[] = V1_AGENT_HELLO V1_REPORT;
    struct link *link = *state;

    assert_int_equal(write(link->peer, bytes, sizeof(bytes) - 1),
                     sizeof(bytes) - 1);
    shutdown(link->peer, SHUT_RDWR);
    settle(link);
    assert_int_equal(link->received, 1);
    assert_true(link->closed);
    assert_null(link->reason);
}

static void a_callback_may_destroy_the_channel(void **state)
{
    struct link *link = *state;

    link->destroy_on_message = true;
    FEED(link, V1_AGENT_HELLO V1_REPORT V1_REPORT);
    assert_int_equal(link->received, 1);
    assert_false(link->closed);
}

static void sending_is_bounded(void **state)
{
    struct link *link = *state;
    Pb__Notice notice = PB__NOTICE__INIT;
    struct error err;
    size_t sent = 0;

    notice.text = arena_printf(link->arena, "%5000s", "");
    assert_int_equal(channel_send(link->channel, &notice.base, &err), -1);
    assert_contains(err.text, "too many");
    notice.text[4000] = '\0';
    while (sent < 10000 && channel_send(link->channel, &notice.base, &err) == 0)
        sent++;
    assert_in_range(sent, 1000, 9999);
    assert_contains(err.text, "does not read");
}

static void decoding_cleans_text_and_enums(void **state)
{
    static const uint8_t bytes[] = "\x0a\x02\033x\x10\x63\x30\0\x38\0";
    const struct link *link = *state;
    const Pb__Group *group = codec_decode(link->arena, &pb__group__descriptor,
                                          bytes, sizeof(bytes) - 1);

    assert_non_null(group);
    assert_string_equal(group->ranks, "?x");
    assert_int_equal(group->state, PB__STATE__UNSEEN);
    for (size_t size = 0; size < sizeof(bytes) - 1; size++)
        assert_null(
            codec_decode(link->arena, &pb__group__descriptor, bytes, size));
}

#define LINK_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LINK_TEST(version_1_is_still_read),
        LINK_TEST(version_1_is_still_written),
        LINK_TEST(a_later_version_s_additions_are_skipped),
        cmocka_unit_test(bad_frames_close_the_channel),
        LINK_TEST(what_came_before_a_hang_up_is_delivered),
        LINK_TEST(a_callback_may_destroy_the_channel),
        LINK_TEST(sending_is_bounded),
        LINK_TEST(decoding_cleans_text_and_enums),
    };

    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
