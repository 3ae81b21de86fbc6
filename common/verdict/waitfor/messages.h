/* messages.h - which sends and receives are each other's counterparts. */
#ifndef COMMON_WAITFOR_MESSAGES_H
#define COMMON_WAITFOR_MESSAGES_H

#include "common/verdict/waitfor/records.h"

enum match {
    MATCH_NONE,
    MATCH_HIDDEN, /* the peer may have one that its record does not list */
    MATCH_POSTED, /* it has a request, which an earlier message may have used */
    MATCH_LIVE,   /* it is blocked on the counterpart alone */
};

/* A send and a receive between two ranks that differ in tag or communicator. */
struct near_miss {
    uint32_t sender;
    uint32_t receiver;
    const Pb__Operation *send; /* NULL if there is no near miss */
    const Pb__Operation *receive;
    bool pending; /* otherwise the send has returned, as a small one does */
};

/* What peer has for rank's send to it, or receive from it. */
enum match messages_match(struct records *records, uint32_t rank,
                          const Pb__Operation *need, uint32_t peer);

/* For each rank, one whose send fits a receive from any source that it waits
 * for, or else NO_RANK. */
const uint32_t *messages_suitors(struct records *records);

/* Whether rank may have sent something that its record does not list. */
bool messages_may_hide(const struct records *records, uint32_t rank);

/* Looks at rank's need, and at what peer has instead of its counterpart. */
struct near_miss messages_near_miss(struct records *records, uint32_t rank,
                                    const Pb__Operation *need, uint32_t peer);

#endif
