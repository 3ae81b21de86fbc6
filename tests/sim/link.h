/* link.h - one direction between the daemon and a node. */
#ifndef SIM_LINK_H
#define SIM_LINK_H

#include "tests/sim/model.h"

#define LINK_CAPACITY 160

struct parcel {
    int64_t due_ms;
    struct snapshot snapshot; /* of a Round, only the number is set */
};

/* All zero is a link that loses and delays nothing. */
struct link {
    int loss_percent;
    int double_percent;
    int64_t lag_ms;
    int64_t jitter_ms;
    int64_t next_due_ms;
    int count;
    struct parcel parcels[LINK_CAPACITY];
};

/* Picks the link's faults. scale_ms is the blocked threshold. */
void link_roughen(struct link *link, struct dice *dice, int64_t scale_ms);

/* A full link loses the message. */
void link_send(struct link *link, struct dice *dice,
               const struct snapshot *snapshot, int64_t now_ms);

/* Takes the message that is longest due. Returns false if none is. */
bool link_receive(struct link *link, struct snapshot *snapshot, int64_t now_ms);

#endif
