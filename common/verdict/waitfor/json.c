/* An answer as JSON. */
#include "common/verdict/finding.h"
#include "common/verdict/waitfor/words.h"

static json_t *ranks_json(const struct answer *answer,
                          const struct rankset *ranks)
{
    return json_string(rankset_text(ranks, answer->records->picture->arena));
}

static json_t *number_if(bool known, json_int_t number)
{
    return known ? json_integer(number) : json_null();
}

static json_t *name_json(const struct answer *answer,
                         const struct communicator *communicator)
{
    return communicator
               ? finding_text_json(words_communicator(answer, communicator))
               : json_null();
}

static json_t *operation_json(const struct answer *answer, uint32_t rank,
                              const Pb__Operation *operation)
{
    static const char *const verbs[] = {[PB__VERB__SEND] = "send",
                                        [PB__VERB__RECEIVE] = "receive",
                                        [PB__VERB__COLLECTIVE] = "collective"};
    uint32_t peer = records_peer(answer->records, rank, operation);

    return xcheck(json_pack(
        "{sI ss so so so so so}", "rank", (json_int_t)rank, "operation",
        verbs[operation->verb], "call", finding_text_json(operation->call),
        "communicator",
        name_json(answer, records_communicator(answer->records, operation)),
        "peer", number_if(peer != NO_RANK, peer), "tag",
        number_if(operation->has_tag, operation->tag), "sequence",
        number_if(operation->has_sequence, operation->sequence)));
}

static json_t *path_json(const struct answer *answer)
{
    json_t *path = json_array();

    for (size_t i = 0; i < answer->hop_count; i++) {
        const struct hop *hop = &answer->hops[i];
        json_t *json = operation_json(answer, hop->rank, hop->need);

        json_object_set_new(json, "polls", json_boolean(hop->polls));
        json_object_set_new(json, "waits_for", json_integer(hop->next));
        json_array_append_new(path, json);
    }
    return path;
}

static json_t *collectives_json(const struct answer *answer)
{
    json_t *list = json_array();

    for (size_t i = 0; i < answer->gathering_count; i++) {
        const struct gathering *gathering = &answer->gatherings[i];
        const struct meeting *meeting = gathering->meeting;

        json_array_append_new(
            list,
            json_pack("{so sI so so so}", "communicator",
                      name_json(answer, meeting->communicator), "sequence",
                      (json_int_t)meeting->sequence, "call",
                      finding_text_json(meeting->call), "waiting_ranks",
                      ranks_json(answer, &gathering->waiting), "missing_ranks",
                      ranks_json(answer, &gathering->missing)));
    }
    return list;
}

static json_t *mismatch_json(const struct answer *answer)
{
    const struct dispute *dispute = &answer->dispute;
    json_t *versions;

    if (!dispute->communicator)
        return json_null();
    versions = json_array();
    for (size_t i = 0; i < dispute->version_count; i++) {
        const struct version *version = &dispute->versions[i];

        json_array_append_new(
            versions,
            json_pack("{so so so}", "ranks",
                      ranks_json(answer, &version->ranks), "call",
                      finding_text_json(version->call), "root",
                      number_if(version->root != NO_RANK, version->root)));
    }
    return json_pack("{so sI ss so}", "communicator",
                     name_json(answer, dispute->communicator), "sequence",
                     (json_int_t)dispute->sequence, "differs",
                     dispute->calls_differ ? "call" : "root", "versions",
                     versions);
}

static json_t *near_miss_json(const struct answer *answer)
{
    const struct near_miss *miss = &answer->near_miss;

    if (!miss->send)
        return json_null();
    return json_pack(
        "{so so sb}", "send", operation_json(answer, miss->sender, miss->send),
        "receive", operation_json(answer, miss->receiver, miss->receive),
        "pending", miss->pending);
}

json_t *words_json(const struct answer *answer)
{
    static const char *const shapes[] = {
        [SHAPE_CYCLE] = "cycle",       [SHAPE_CHAIN] = "chain",
        [SHAPE_MISMATCH] = "mismatch", [SHAPE_CROSSED] = "crossed",
        [SHAPE_STALL] = "stall",
    };
    const struct rankset none = {0};
    bool is_chain = answer->shape == SHAPE_CHAIN;

    return xcheck(json_pack(
        "{ss sb so so so so so so so}", "shape", shapes[answer->shape],
        "proved", answer->proved, "cycle_ranks",
        ranks_json(answer, is_chain ? &none : &answer->ranks), "end_ranks",
        ranks_json(answer, is_chain ? &answer->ranks : &none), "stuck_ranks",
        ranks_json(answer, &answer->stuck), "path", path_json(answer),
        "collectives", collectives_json(answer), "mismatch",
        mismatch_json(answer), "near_miss", near_miss_json(answer)));
}
