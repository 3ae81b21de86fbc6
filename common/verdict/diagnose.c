#include "common/verdict/diagnose.h"

#include "common/verdict/finding.h"
#include "common/verdict/paste.h"
#include "common/verdict/waitfor/waitfor.h"

/* Where several kinds fit, the first wins. */
static const struct {
    const char *kind;
    rule *fits;
} rules[] = {
    {"crash", rule_crash},
    {"rank_lost", rule_rank_lost},
    {"io_stall", rule_io_stall},
    {"network_stall", rule_network_stall},
    {"node_lost", rule_node_lost},
    {"rank_stuck", rule_rank_stuck},
    {"deadlock", rule_deadlock},
    {"collective_mismatch", rule_collective_mismatch},
    {"collective_stall", rule_collective_stall},
    {"job_idle", rule_job_idle},
};

/* Whether such ranks could still move the world on, for all that is known. */
static bool leaves_doubt(const Pb__Group *group)
{
    return group->working || group->state == PB__STATE__UNSEEN ||
           group->state == PB__STATE__COMPUTING ||
           group->state == PB__STATE__SLEEPING;
}

static bool has_transport(const Pb__Group *group)
{
    return group->transport != NULL;
}

static json_t *conclude(const struct picture *picture, struct finding *finding,
                        bool confirmed)
{
    struct side named = picture_side(picture, STATES_WAITING, has_transport);

    finding->confirmed = confirmed && !finding->doubted &&
                         (!picture->unsampled || finding->hopeless) &&
                         !picture_has(picture, ~0U, leaves_doubt);
    finding->confirmed |= finding->certain;
    if (named.party_count > 0)
        finding->transport = named.parties[0]->group->transport;
    finding_add_earlier_deaths(picture, finding);
    finding_add_network(picture, finding);
    finding_add_notes(picture, finding);
    return finding_json(picture, finding);
}

json_t *diagnose(const struct evidence *evidence)
{
    struct arena *arena = arena_create();
    const struct picture *picture = picture_create(evidence, arena);
    bool tells =
        !picture->paste || picture->toll.first || paste_can_tell(picture);
    json_t *incident = NULL;

    for (size_t i = 0; i < COUNT_OF(rules) && tells && !incident; i++) {
        struct finding finding = {.kind = rules[i].kind};

        if (rules[i].fits(picture, &finding)) {
            waitfor_refine(picture, &finding, evidence->confirmed);
            incident = conclude(picture, &finding, evidence->confirmed);
        }
        json_decref(finding.members);
    }
    if (!incident && picture->paste) {
        struct finding finding = {.kind = "unknown"};

        rule_unknown(picture, &finding);
        incident = conclude(picture, &finding, false);
        json_decref(finding.members);
    }
    arena_destroy(arena);
    return incident;
}

bool diagnose_agrees(const json_t *a, const json_t *b)
{
    static const char *const members[] = {"kind", "certainty", "culprit_ranks"};

    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!json_equal(json_object_get(a, members[i]),
                        json_object_get(b, members[i])))
            return false;
    }
    return true;
}
