#include "common/verdict/waitfor/words.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/verdict/describe.h"

enum {
    NAME_WIDTH = 40,
    TOLD_HOPS = 3,
    TOLD_ENVELOPES = 3,
    TOLD_VERSIONS = 3,
};

#define SAY(answer, ...)                                                       \
    arena_printf((answer)->records->picture->arena, __VA_ARGS__)

static const char *cut(const struct answer *answer, const char *name)
{
    return phrase_cut(answer->records->picture->arena, name, NAME_WIDTH);
}

static const char *who(const struct answer *answer, const struct rankset *ranks)
{
    return describe_ranks(answer->records->picture, ranks);
}

const char *words_communicator(const struct answer *answer,
                               const struct communicator *communicator)
{
    const struct records *records = answer->records;

    if (!communicator)
        return "an unknown communicator";
    for (size_t i = 0; i < records->communicator_count; i++) {
        const struct communicator *other = &records->communicators[i];

        if (other != communicator &&
            rankset_overlaps(&other->members, &communicator->members) &&
            text_equal(other->name, communicator->name))
            return SAY(answer, "%s [%04" PRIx64 "]",
                       cut(answer, communicator->name),
                       communicator->id & 0xffff);
    }
    return cut(answer, communicator->name);
}

static const char *name_collective(const struct answer *answer,
                                   const struct communicator *communicator,
                                   uint32_t sequence)
{
    return SAY(answer, "collective %u of %s", sequence,
               words_communicator(answer, communicator));
}

/* "tag 7", and the communicator unless it goes without saying. */
static const char *envelope(const struct answer *answer,
                            const Pb__Operation *operation, bool in_full)
{
    const struct communicator *communicator =
        records_communicator(answer->records, operation);
    const char *tag =
        operation->has_tag ? SAY(answer, "tag %d", operation->tag) : "any tag";

    if (!in_full &&
        (!communicator || text_equal(communicator->name, "MPI_COMM_WORLD")))
        return tag;
    return SAY(answer, "%s on %s", tag,
               words_communicator(answer, communicator));
}

/* Also those of the other messages that would do, from the same peer. */
static const char *envelopes(const struct answer *answer, const struct hop *hop)
{
    const struct records *records = answer->records;
    const Pb__Wait *wait = records->strands[hop->rank]->wait;
    const char *text = envelope(answer, hop->need, false);
    size_t told = 1;

    for (size_t i = 0; wait->needs_any && i < wait->n_needs; i++) {
        const Pb__Operation *other = wait->needs[i];

        if (other == hop->need || other->verb != hop->need->verb ||
            records_peer(records, hop->rank, other) !=
                records_peer(records, hop->rank, hop->need))
            continue;
        if (told++ == TOLD_ENVELOPES)
            return SAY(answer, "%s or others", text);
        text = SAY(answer, "%s or %s", text, envelope(answer, other, false));
    }
    return text;
}

/* What follows "rank 0". */
static const char *tell_hop(const struct answer *answer, const struct hop *hop)
{
    const Pb__Operation *need = hop->need;
    const char *verb = hop->polls ? "polls" : "waits";

    if (need->verb == PB__VERB__COLLECTIVE)
        return SAY(
            answer, "%s in %s (%s) for %u", verb, cut(answer, need->call),
            name_collective(answer, records_communicator(answer->records, need),
                            need->sequence),
            hop->next);
    if (records_takes_any_source(need))
        return SAY(answer, "%s to receive from any rank (%s), such as %u", verb,
                   envelopes(answer, hop), hop->next);
    return SAY(answer, "%s to %s %s (%s)", verb,
               need->verb == PB__VERB__SEND ? "send to" : "receive from",
               hop->next == hop->rank ? "itself" : SAY(answer, "%u", hop->next),
               envelopes(answer, hop));
}

static const char *tell_hops(const struct answer *answer, size_t first,
                             size_t end)
{
    const char *text = SAY(answer, "rank %u", answer->hops[first].rank);

    for (size_t i = first; i < end; i++)
        text = SAY(answer, "%s%s %s", text, i > first ? ", which" : "",
                   tell_hop(answer, &answer->hops[i]));
    return text;
}

static const char *tell_cycle(const struct answer *answer)
{
    if (answer->cycle_length <= TOLD_HOPS)
        return tell_hops(answer, 0, answer->hop_count);
    return SAY(answer, "%s, and so on round a cycle of %zu ranks",
               tell_hops(answer, 0, 2), answer->cycle_length);
}

static const char *tell_gathering(const struct answer *answer,
                                  const struct gathering *gathering)
{
    const struct meeting *meeting = gathering->meeting;
    const char *text =
        SAY(answer, "%s %s in %s (%s)", who(answer, &gathering->waiting),
            describe_verb(&gathering->waiting, "waits", "wait"),
            cut(answer, meeting->call),
            name_collective(answer, meeting->communicator, meeting->sequence));

    if (gathering->missing.range_count == 0)
        return text;
    return SAY(answer, "%s for %s", text, who(answer, &gathering->missing));
}

static const char *tell_chain(const struct answer *answer)
{
    size_t count = answer->hop_count;

    if (count == 0)
        return "others wait";
    if (count == 1 && answer->gathering_count == 1)
        return tell_gathering(answer, &answer->gatherings[0]);
    return tell_hops(answer, count > 2 ? count - 2 : 0, count);
}

static const char *tell_dispute(const struct answer *answer)
{
    const struct dispute *dispute = &answer->dispute;
    const char *text =
        SAY(answer, "in %s",
            name_collective(answer, dispute->communicator, dispute->sequence));

    for (size_t i = 0; i < dispute->version_count && i < TOLD_VERSIONS; i++) {
        const struct version *version = &dispute->versions[i];

        text = SAY(answer, "%s%s %s called %s", text, i == 1 ? " but" : ",",
                   who(answer, &version->ranks), cut(answer, version->call));
        if (version->root != NO_RANK)
            text = SAY(answer, "%s with root %u", text, version->root);
    }
    return dispute->version_count > TOLD_VERSIONS
               ? SAY(answer, "%s, and so on", text)
               : text;
}

const char *words_summary(const struct answer *answer)
{
    switch (answer->shape) {
    case SHAPE_CYCLE:
        return tell_cycle(answer);
    case SHAPE_MISMATCH:
        return tell_dispute(answer);
    case SHAPE_CROSSED:
        return SAY(answer, "%s, while %s",
                   tell_gathering(answer, &answer->gatherings[0]),
                   tell_gathering(answer, &answer->gatherings[1]));
    case SHAPE_STALL:
        return tell_gathering(answer, &answer->gatherings[0]);
    default:
        return tell_chain(answer);
    }
}

static bool tags_differ(const struct near_miss *miss)
{
    return miss->receive->has_tag && miss->send->tag != miss->receive->tag;
}

const char *words_near_miss(const struct answer *answer)
{
    const struct near_miss *miss = &answer->near_miss;
    bool in_full;

    if (!miss->send)
        return NULL;
    in_full = miss->send->communicator != miss->receive->communicator;
    return SAY(answer,
               "Rank %u %s rank %u a message with %s, but %u expects %s.",
               miss->sender, miss->pending ? "is sending" : "last sent",
               miss->receiver, envelope(answer, miss->send, in_full),
               miss->receiver, envelope(answer, miss->receive, in_full));
}

static bool all_hops_are(const struct answer *answer, Pb__Verb verb)
{
    for (size_t i = 0; i < answer->hop_count; i++) {
        if (answer->hops[i].need->verb != verb)
            return false;
    }
    return true;
}

static const char *cycle_step(const struct answer *answer)
{
    if (all_hops_are(answer, PB__VERB__SEND))
        return "each of these ranks sends before it receives, which works only "
               "while MPI can buffer the message. Use MPI_Sendrecv, or post "
               "MPI_Irecv first.";
    if (all_hops_are(answer, PB__VERB__RECEIVE))
        return "each of these ranks expects a message before it sends one. "
               "Find which should send first, or which send was skipped.";
    for (size_t i = 0; i < answer->hop_count; i++) {
        const struct hop *hop = &answer->hops[i];
        const struct hop *next = &answer->hops[(i + 1) % answer->hop_count];

        if (hop->need->verb != PB__VERB__COLLECTIVE &&
            next->need->verb == PB__VERB__COLLECTIVE && next->rank == hop->next)
            return SAY(answer,
                       "find why rank %u enters %s before it %s rank %u.",
                       next->rank, cut(answer, next->need->call),
                       hop->need->verb == PB__VERB__SEND ? "receives from"
                                                         : "sends to",
                       hop->rank);
    }
    return "reorder the calls of one of these ranks, or make them "
           "non-blocking, so that the cycle cannot close.";
}

const char *words_next_step(const struct answer *answer)
{
    const struct near_miss *miss = &answer->near_miss;

    /* One that has returned may have been received long ago. */
    if (miss->pending)
        return SAY(answer,
                   "check the %s of rank %u's send against rank %u's receive, "
                   "and the order of their messages.",
                   tags_differ(miss) ? "tag" : "communicator", miss->sender,
                   miss->receiver);
    switch (answer->shape) {
    case SHAPE_CYCLE:
        return cycle_step(answer);
    case SHAPE_MISMATCH:
        return answer->dispute.calls_differ
                   ? "find the branch that makes some ranks skip or add a "
                     "collective on this communicator."
                   : "pass the same root on all ranks: find where they compute "
                     "it differently.";
    case SHAPE_CROSSED:
        return "make all ranks use these communicators in the same order.";
    case SHAPE_STALL:
        return "check that the ranks' counts and datatypes agree. If they do, "
               "try another transport.";
    default:
        return SAY(answer,
                   "find why %s reached MPI_Finalize while others still expect "
                   "%s: an error, an exception or a loop that ran fewer times.",
                   who(answer, &answer->ranks),
                   describe_verb(&answer->ranks, "it", "them"));
    }
}
