#include "common/verdict/waitfor/messages.h"

/* Whether the two are a send and a receive between these ranks. */
static bool face(const struct records *records, const struct near_miss *pair)
{
    return pair->send->verb == PB__VERB__SEND &&
           pair->receive->verb == PB__VERB__RECEIVE &&
           records_peer(records, pair->sender, pair->send) == pair->receiver &&
           (records_takes_any_source(pair->receive) ||
            records_peer(records, pair->receiver, pair->receive) ==
                pair->sender);
}

/* What is not known may be equal. */
static bool fit(const struct records *records, const struct near_miss *pair)
{
    const Pb__Operation *send = pair->send;
    const Pb__Operation *receive = pair->receive;

    return face(records, pair) &&
           (!send->has_tag || !receive->has_tag || send->tag == receive->tag) &&
           (!send->has_communicator || !receive->has_communicator ||
            send->communicator == receive->communicator);
}

static struct near_miss pair_up(uint32_t rank, const Pb__Operation *ours,
                                uint32_t peer, const Pb__Operation *theirs)
{
    if (ours->verb == PB__VERB__SEND)
        return (struct near_miss){rank, peer, ours, theirs, true};
    return (struct near_miss){peer, rank, theirs, ours, true};
}

static bool afford_scan(struct records *records, const struct strand *strand)
{
    return records_afford(records, 1 + strand->wait->n_needs +
                                       strand->wait->n_pending +
                                       strand->recent_count);
}

bool messages_may_hide(const struct records *records, uint32_t rank)
{
    STRANDS_FOREACH (records, rank, strand) {
        /* A buffered send of any size travels on after it has returned. */
        if (strand->wait->more_pending ||
            (records->premise.strict && strand->buffered))
            return true;
    }
    return false;
}

enum match messages_match(struct records *records, uint32_t rank,
                          const Pb__Operation *need, uint32_t peer)
{
    enum match match = MATCH_NONE;

    STRANDS_FOREACH (records, peer, strand) {
        const Pb__Wait *wait = strand->wait;
        const Pb__Operation *theirs;

        if (!afford_scan(records, strand))
            return MATCH_HIDDEN;
        for (size_t i = 0; (theirs = records_operation(wait, i)); i++) {
            struct near_miss pair = pair_up(rank, need, peer, theirs);

            if (!fit(records, &pair))
                continue;
            if (i == 0 && wait->n_needs == 1)
                return MATCH_LIVE;
            match = MATCH_POSTED;
        }
    }
    return match == MATCH_NONE && messages_may_hide(records, peer)
               ? MATCH_HIDDEN
               : match;
}

static bool listens_for(struct records *records, uint32_t sender,
                        const Pb__Operation *send, uint32_t receiver)
{
    STRANDS_FOREACH (records, receiver, strand) {
        const Pb__Wait *wait = strand->wait;

        if (!records_afford(records, 1 + wait->n_needs))
            return false;
        for (size_t i = 0; i < wait->n_needs; i++) {
            struct near_miss pair =
                pair_up(sender, send, receiver, wait->needs[i]);

            if (records_takes_any_source(wait->needs[i]) && fit(records, &pair))
                return true;
        }
    }
    return false;
}

const uint32_t *messages_suitors(struct records *records)
{
    uint32_t *suitors =
        arena_alloc(records->picture->arena, records->size, sizeof(*suitors));

    for (uint32_t rank = 0; rank < records->size; rank++)
        suitors[rank] = NO_RANK;
    for (uint32_t rank = 0; rank < records->size; rank++) {
        STRANDS_FOREACH (records, rank, strand) {
            const Pb__Operation *send;

            for (size_t i = 0; (send = records_operation(strand->wait, i));
                 i++) {
                uint32_t peer = records_peer(records, rank, send);

                if (send->verb == PB__VERB__SEND && peer != NO_RANK &&
                    suitors[peer] == NO_RANK &&
                    listens_for(records, rank, send, peer))
                    suitors[peer] = rank;
            }
        }
    }
    return suitors;
}

/* Whether the receiver's recent calls are known, and none took the message. */
static bool is_untaken(struct records *records, struct near_miss pair)
{
    const struct strand *strand = records->strands[pair.receiver];

    if (strand->lowest != pair.receiver || !afford_scan(records, strand))
        return false;
    for (size_t i = 0; i < strand->recent_count; i++) {
        pair.receive = strand->recent[i];
        if (fit(records, &pair))
            return false;
    }
    return true;
}

/* Only the latest send to the receiver is worth a look. */
static struct near_miss returned_miss(struct records *records, uint32_t rank,
                                      const Pb__Operation *need, uint32_t peer)
{
    const struct strand *strand = records->strands[peer];

    for (size_t i = 0;
         strand && strand->lowest == peer && i < strand->recent_count; i++) {
        struct near_miss pair = {peer, rank, strand->recent[i], need, false};

        if (!face(records, &pair))
            continue;
        if (!fit(records, &pair) && is_untaken(records, pair) &&
            messages_match(records, peer, pair.send, rank) == MATCH_NONE)
            return pair;
        break;
    }
    return (struct near_miss){0};
}

struct near_miss messages_near_miss(struct records *records, uint32_t rank,
                                    const Pb__Operation *need, uint32_t peer)
{
    if (messages_match(records, rank, need, peer) != MATCH_NONE)
        return (struct near_miss){0};
    STRANDS_FOREACH (records, peer, strand) {
        const Pb__Operation *theirs;

        for (size_t i = 0; (theirs = records_operation(strand->wait, i)); i++) {
            struct near_miss pair = pair_up(rank, need, peer, theirs);

            if (face(records, &pair) &&
                messages_match(records, peer, theirs, rank) == MATCH_NONE)
                return pair;
        }
    }
    return returned_miss(records, rank, need, peer);
}
