#include "tests/bench/scale/load/node.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "tests/bench/scale/load/part.h"

#define RENEW_MS 30000

struct node {
    const struct slot *slot;
    uint32_t index;
    struct replies *replies;
    struct link *link;
    struct event *interval;
    struct part part; /* without an arena between jobs */
    int64_t renewed_ms;
    uint64_t answered_round;
};

static void renew(void *owner)
{
    struct node *node = owner;
    struct arena *arena = arena_create();

    node->renewed_ms = clock_now_ms();
    if (node->part.arena)
        link_send(node->link,
                  &part_start(&node->part, node->renewed_ms, arena)->base);
    arena_destroy(arena);
}

static void begin_job(struct node *node, struct arena *arena)
{
    Pb__Spooled event = PB__SPOOLED__INIT;

    part_init(&node->part, node->slot, node->index);
    renew(node);
    event.start = part_start(&node->part, clock_now_ms(), arena);
    link_send_surely(node->link, &event);
}

static void end_job(struct node *node, struct arena *arena)
{
    Pb__Spooled last = PB__SPOOLED__INIT;
    Pb__Spooled end = PB__SPOOLED__INIT;

    last.report = part_leave(&node->part, clock_now_ms(), arena);
    link_send_surely(node->link, &last);
    end.end = part_end(&node->part, arena);
    link_send_surely(node->link, &end);
    part_clear(&node->part);
}

static void on_interval(evutil_socket_t fd, short events, void *owner)
{
    struct node *node = owner;
    struct part *part = &node->part;
    struct arena *arena = arena_create();
    int64_t now_ms = clock_now_ms();

    (void)fd;
    (void)events;
    if (part->arena && part->job.job == node->slot->job)
        part->job = *node->slot;
    else if (part->arena)
        part->job.ended_ms = now_ms;
    if (part->arena && part->job.ended_ms)
        end_job(node, arena);
    if (!part->arena && !node->slot->ended_ms)
        begin_job(node, arena);
    if (now_ms - node->renewed_ms >= RENEW_MS)
        renew(node);
    if (part->arena)
        link_send(node->link, &part_sample(part, now_ms, arena)->base);
    arena_destroy(arena);
}

/* From here on the timer keeps its phase, however late a call is. */
static void on_first_interval(evutil_socket_t fd, short events, void *owner)
{
    struct node *node = owner;

    event_assign(node->interval, event_get_base(node->interval), -1, EV_PERSIST,
                 on_interval, node);
    event_add(node->interval, &(struct timeval){.tv_sec = 1});
    on_interval(fd, events, node);
}

static void answer(struct node *node, uint64_t round)
{
    struct replies *replies = node->replies;
    struct arena *arena = arena_create();
    Pb__Report *report = part_answer(&node->part, round, clock_now_ms(), arena);

    link_send(node->link, &report->base);
    if (round > replies->round)
        *replies = (struct replies){round, replies->rounds + 1,
                                    .first_ms = clock_now_ms()};
    if (round == replies->round && round != node->answered_round) {
        replies->count++;
        replies->bytes += pb__report__get_packed_size(report);
        replies->last_ms = clock_now_ms();
    }
    node->answered_round = round;
    arena_destroy(arena);
}

static void on_message(void *owner, const ProtobufCMessage *message)
{
    const Pb__Round *round = MESSAGE_AS(message, Round, round);
    const Pb__OwnerReport *file =
        MESSAGE_AS(message, OwnerReport, owner_report);
    Pb__UnknownWorld unknown = PB__UNKNOWN_WORLD__INIT;
    Pb__OwnerReceipt receipt = PB__OWNER_RECEIPT__INIT;
    struct node *node = owner;

    if (file) {
        receipt.job = file->job;
        receipt.number = file->number;
        link_send(node->link, &receipt.base);
    } else if (round && !text_equal(round->job->id, node->part.job.id)) {
        unknown.job = round->job;
        unknown.world = round->world;
        link_send(node->link, &unknown.base);
    } else if (round && round->number != 0) {
        answer(node, round->number);
    }
}

struct node *node_create(struct fabric *fabric, const struct slot *slot,
                         uint32_t index, struct replies *replies)
{
    struct node *node = xcalloc(1, sizeof(*node));
    uint32_t number = slot->first_node + index;
    struct timeval phase = {0,
                            (long)(hash_number(HASH_START, number) % 1000000)};
    char name[16];

    snprintf(name, sizeof(name), "nid%06u", number);
    *node = (struct node){.slot = slot, .index = index, .replies = replies};
    node->link = link_create(fabric, name, phase,
                             &(struct link_owner){renew, on_message, node});
    node->interval = xcheck(evtimer_new(fabric->base, on_first_interval, node));
    event_add(node->interval, &phase);
    return node;
}

void node_destroy(struct node *node)
{
    event_free(node->interval);
    link_destroy(node->link);
    part_clear(&node->part);
    free(node);
}
