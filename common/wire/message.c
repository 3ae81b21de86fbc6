#include "common/wire/message.h"

#include "common/base/alloc.h"

enum {
    AGENT = 1 << PB__ROLE__AGENT,
    DAEMON = 1 << PB__ROLE__DAEMON,
    CLIENT = 1 << PB__ROLE__CLIENT,
    KIB = 1 << 10,
    MIB = 1 << 20,
};

static const struct message_type types[] = {
    {&pb__hello__descriptor, 1, KIB, AGENT | DAEMON | CLIENT},
    {&pb__report__descriptor, 2, 4 * MIB, AGENT},
    {&pb__round__descriptor, 3, KIB, DAEMON},
    {&pb__no_ranks__descriptor, 4, KIB, AGENT},
    {&pb__job_start__descriptor, 5, 32 * KIB, CLIENT | AGENT},
    {&pb__job_ending__descriptor, 6, KIB, CLIENT},
    {&pb__job_end__descriptor, 7, KIB, CLIENT},
    {&pb__notice__descriptor, 8, 4 * KIB, DAEMON | CLIENT},
    {&pb__incident_change__descriptor, 9, 32 * MIB, DAEMON},
    {&pb__job_report__descriptor, 10, 32 * MIB, DAEMON},
    {&pb__spooled__descriptor, 20, 4 * MIB + KIB, AGENT},
    {&pb__ack__descriptor, 21, KIB, DAEMON},
    {&pb__unknown_world__descriptor, 22, KIB, AGENT},
    {&pb__query__descriptor, 23, 16 * KIB, CLIENT | AGENT},
    {&pb__answer__descriptor, 24, 32 * MIB, DAEMON | AGENT},
    {&pb__hook__descriptor, 25, 32 * KIB, CLIENT},
    {&pb__owner_report__descriptor, 27, MIB + KIB, DAEMON},
    {&pb__owner_receipt__descriptor, 28, 2 * KIB, AGENT},
    {&pb__job_kill__descriptor, 32, KIB, CLIENT | DAEMON},
};

const struct message_type *message_type_by_number(uint16_t number)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].number == number)
            return &types[i];
    }
    return NULL;
}

const struct message_type *message_type_of(const ProtobufCMessage *message)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].descriptor == message->descriptor)
            return &types[i];
    }
    return NULL;
}

bool message_allowed(const struct message_type *type, Pb__Role sender)
{
    return (type->senders >> sender & 1) != 0;
}
