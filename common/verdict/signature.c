/* Signatures are stored, and compared across jobs: never change what counts. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/stack/merge.h"
#include "common/verdict/finding.h"
#include "common/verdict/parting.h"
#include "common/verdict/paste.h"

/* Hashes the names of the outermost depth application frames. */
static uint64_t hash_functions(const struct picture *picture, uint64_t hash,
                               const Pb__Group *group, size_t depth)
{
    if (depth > 0 && paste_omits_start(picture, group))
        hash = hash_text(hash, "_start");
    for (size_t i = group->n_frames; i-- > 0 && depth > 0;) {
        const Pb__Frame *frame = group->frames[i];

        if (merge_frame_counts(frame)) {
            hash = hash_text(hash,
                             frame->function ? frame->function : frame->module);
            depth--;
        }
    }
    return hash;
}

/* Leaves out all that depends on the moment of the sample: where a rank was
 * stopped, which poll it was making, and which functions of a loop it was in.
 * The loop is at or below the frames shared with the ranks that wait. */
static uint64_t hash_group(const struct picture *picture,
                           const Pb__Group *group, const Pb__Group *waiter)
{
    switch (group->state) {
    case PB__STATE__STOPPED:
    case PB__STATE__GONE:
        return hash_number(HASH_START, group->state);
    case PB__STATE__COMPUTING:
        return hash_functions(picture, hash_number(HASH_START, group->state),
                              group, waiter ? parting_depth(group, waiter) : 0);
    case PB__STATE__POLLING:
        return hash_functions(picture, hash_number(HASH_START, group->state),
                              group, SIZE_MAX);
    default:
        return hash_functions(picture, hash_text(HASH_START, group->call),
                              group, SIZE_MAX);
    }
}

static int by_value(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

/* The waiting group with the least hash, which no count of ranks can change. */
static const Pb__Group *pick_waiter(const struct picture *picture)
{
    struct side waiting = picture_side(picture, STATES_WAITING, NULL);
    const Pb__Group *waiter = NULL;
    uint64_t least = UINT64_MAX;

    for (size_t i = 0; i < waiting.party_count; i++) {
        uint64_t hash = hash_group(picture, waiting.parties[i]->group, NULL);

        if (hash <= least) {
            least = hash;
            waiter = waiting.parties[i]->group;
        }
    }
    return waiter;
}

uint64_t finding_signature(const struct picture *picture,
                           const struct finding *finding)
{
    struct side seen = picture_side(picture, ~STATE_BIT(UNSEEN), NULL);
    const Pb__Group *waiter = pick_waiter(picture);
    uint64_t *hashes =
        arena_alloc(picture->arena, seen.party_count, sizeof(*hashes));
    uint64_t signature = hash_text(HASH_START, finding->kind);

    for (size_t i = 0; i < seen.party_count; i++)
        hashes[i] = hash_group(picture, seen.parties[i]->group, waiter);
    qsort(hashes, seen.party_count, sizeof(*hashes), by_value);
    for (size_t i = 0; i < seen.party_count; i++) {
        if (i == 0 || hashes[i] != hashes[i - 1])
            signature = hash_number(signature, hashes[i]);
    }
    return signature;
}

void finding_sign_by_program(const struct picture *picture,
                             struct finding *finding, const char *call)
{
    const char *program = picture->context->executable;
    uint64_t hash = hash_text(hash_text(HASH_START, finding->kind),
                              program ? text_basename(program) : NULL);

    if (call)
        hash = hash_text(hash, call);
    finding_set(finding, "signature", json_sprintf("%016" PRIx64, hash));
}
