#include "agent/watch/hunt.h"

#include "common/base/hash.h"
#include "common/stack/names.h"

enum {
    COMMON = 4, /* entries come commonest first */
    SWEEP_ONE_IN = 2,
    POLLING_SWEEP_ONE_IN = 4,
};

struct catch hunt_check(struct hunt *hunt, const Pb__InspectReply *program)
{
    struct catch caught = {0};

    for (size_t i = 0; i < HUNT_WIRES; i++) {
        const char *call;

        if (!tripwire_fired(&hunt->wires[i]))
            continue;
        call = program->entries[hunt->aimed_at[i]]->call;
        if (names_call_class(call) == CALL_POLL) {
            caught.poll = call;
        } else {
            caught.progress = true;
            hunt->favourite = 1 + hunt->aimed_at[i];
        }
    }
    return caught;
}

void hunt_expect(struct hunt *hunt, const Pb__InspectReply *program,
                 const char *poll, bool own)
{
    hunt->polls = own;
    hunt->sequel_count = 0;
    for (size_t i = 0;
         poll && i < program->n_entries && hunt->sequel_count < HUNT_SEQUELS;
         i++) {
        if (names_call_follows_poll(program->entries[i]->call, poll))
            hunt->sequels[hunt->sequel_count++] = i;
    }
}

size_t hunt_choose(struct hunt *hunt, size_t wire, size_t count, uint64_t turn,
                   bool sweep)
{
    /* A fixed order could keep step with the program, and miss it for good. */
    uint64_t chance = hash_number(hash_number(HASH_START, turn), turn) >> 32;
    size_t pick = hunt->place + chance / POLLING_SWEEP_ONE_IN;
    size_t common = pick % COMMON;
    size_t likely =
        hunt->sequel_count ? hunt->sequels[pick % hunt->sequel_count] : common;

    if (count <= HUNT_WIRES)
        return wire;
    /* The call that worked last time keeps one wire to itself. */
    if (wire == 0)
        return hunt->favourite ? hunt->favourite - 1 : likely % count;
    if (!sweep && hunt->polls && !hunt->favourite &&
        hunt->sequel_count > HUNT_WIRES && chance % POLLING_SWEEP_ONE_IN != 0)
        return hunt->sequels[(pick + HUNT_WIRES) % hunt->sequel_count];
    if (sweep || count <= COMMON || chance % SWEEP_ONE_IN == 0)
        return (hunt->place * HUNT_WIRES + hunt->swept++) % count;
    if (hunt->favourite)
        return likely;
    return (hunt->sequel_count ? common : COMMON + common) % count;
}

void hunt_aim(struct hunt *hunt, const Pb__InspectReply *program, pid_t tid,
              uint64_t turn, bool sweep)
{
    size_t count = program->n_entries;

    for (size_t i = 0; i < HUNT_WIRES && i < count; i++) {
        size_t entry = hunt_choose(hunt, i, count, turn, sweep);

        if (hunt->wires[i].address == program->entries[entry]->address)
            continue;
        tripwire_disarm(&hunt->wires[i]);
        tripwire_arm(&hunt->wires[i], tid, program->entries[entry]->address);
        hunt->aimed_at[i] = entry;
    }
}

void hunt_disarm(struct hunt *hunt)
{
    for (size_t i = 0; i < HUNT_WIRES; i++)
        tripwire_disarm(&hunt->wires[i]);
}
