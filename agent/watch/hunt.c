#include "agent/watch/hunt.h"

#include "common/stack/names.h"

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

void hunt_aim(struct hunt *hunt, const Pb__InspectReply *program, pid_t tid)
{
    size_t count = program->n_entries;

    for (size_t i = 0; i < HUNT_WIRES && i < count; i++) {
        size_t entry = i;

        /* The call that worked last time keeps one wire to itself. */
        if (count > HUNT_WIRES)
            entry = i == 0 && hunt->favourite ? hunt->favourite - 1
                                              : hunt->next++ % count;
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
