#include "tests/sim/referee.h"

#include <inttypes.h>

#include "common/base/text.h"

/* The promise: a verdict within this long of the threshold. */
#define SLACK_MS 3000

#define COMPLAIN(referee, ...)                                                 \
    do {                                                                       \
        if (!(referee)->complaint.text[0])                                     \
            error_set(&(referee)->complaint, __VA_ARGS__);                     \
    } while (0)

enum blame {
    NOBODY,
    ODD_RANK,
    ODD_NODE,
};

static const struct {
    const char *kind;
    bool provable;
    enum blame blame;
} verdicts[PHASE_KINDS] = {
    [PHASE_DEADLOCK] = {"deadlock", true, NOBODY},
    [PHASE_MISMATCH] = {"collective_mismatch", true, ODD_RANK},
    [PHASE_STALL] = {"collective_stall", true, NOBODY},
    [PHASE_STOPPED_RANK] = {"rank_stuck", true, ODD_RANK},
    [PHASE_LOST_NODE] = {"rank_lost", true, ODD_NODE},
    [PHASE_ENDLESS_LOOP] = {"rank_stuck", false, ODD_RANK},
    [PHASE_POLLING] = {"deadlock", false, NOBODY},
    [PHASE_IDLE] = {"job_idle", false, NOBODY},
    [PHASE_IO_STALL] = {"io_stall", true, ODD_RANK},
    [PHASE_LATE_MISMATCH] = {"collective_mismatch", true, ODD_RANK},
};

static const char *member(const struct hang *hang, const char *name)
{
    return json_string_value(json_object_get(hang->diagnosis, name));
}

static bool is_provable(const struct referee *referee)
{
    return verdicts[referee->hang->kind].provable &&
           referee->script->agentless_node < 0 &&
           referee->script->rung == PB__RUNG__TRIPWIRES;
}

static bool blames_rightly(const struct referee *referee,
                           const struct hang *hang)
{
    enum blame blame = verdicts[referee->hang->kind].blame;
    int per_node = referee->script->ranks_per_node;
    uint32_t first = referee->hang->node * per_node;
    struct rankset expected = {0};
    struct rankset blamed = {0};
    bool equal;

    if (blame != NOBODY)
        rankset_add_range(&expected, first,
                          blame == ODD_NODE ? first + per_node - 1 : first);
    equal = rankset_add_text(&blamed, member(hang, "culprit_ranks")) == 0 &&
            rankset_equal(&expected, &blamed);
    rankset_clear(&expected);
    rankset_clear(&blamed);
    return equal;
}

static bool is_right(const struct referee *referee, const struct hang *hang)
{
    return text_equal(member(hang, "kind"),
                      verdicts[referee->hang->kind].kind) &&
           blames_rightly(referee, hang);
}

static void check_delay(struct referee *referee, int64_t now_ms)
{
    const struct script *script = referee->script;
    int64_t least_ms = referee->confirmed ? script->config.blocked_after_ms
                                          : script->config.quiet_after_ms;
    int64_t most_ms = referee->confirmed ? script->blocked_threshold_ms
                                         : script->quiet_threshold_ms;

    if (referee->hang->kind == PHASE_IO_STALL)
        least_ms = most_ms = script->config.io_after_ms;
    referee->delay_ms =
        now_ms -
        (referee->confirmed ? referee->became_provable_ms : referee->hung_ms);
    if (script->rough)
        return;
    if (referee->delay_ms < least_ms - DETECTOR_TICK_MS ||
        referee->delay_ms > most_ms + SLACK_MS)
        COMPLAIN(referee,
                 "found after %" PRId64 " ms, with a threshold of "
                 "%" PRId64 "-%" PRId64,
                 referee->delay_ms, least_ms, most_ms);
}

/* When nodes fall silent, a suspicion may be all that their reports allow. */
static void judge_verdict(struct referee *referee, const struct hang *hang,
                          int64_t now_ms)
{
    bool confirmed = text_equal(member(hang, "certainty"), "confirmed");
    bool rough = referee->script->rough;

    if (confirmed && (!referee->hang || !is_provable(referee) ||
                      referee->became_provable_ms > now_ms)) {
        COMPLAIN(referee, "false confirmation: %s", member(hang, "summary"));
        return;
    }
    if (!referee->hang && !rough)
        COMPLAIN(referee, "false alarm: %s", member(hang, "summary"));
    if (!referee->hang)
        return;
    if (referee->confirmed || (referee->found && !rough))
        COMPLAIN(referee, "verdict rewritten: %s", member(hang, "summary"));
    if (!is_right(referee, hang) &&
        (confirmed || (!rough && referee->hang->kind != PHASE_LATE_MISMATCH)))
        COMPLAIN(referee, "wrong verdict: %s", member(hang, "summary"));
    referee->confirmed = confirmed;
    if (!referee->found && confirmed == is_provable(referee)) {
        referee->found = true;
        check_delay(referee, now_ms);
    }
}

void referee_note_hang(struct referee *referee, const struct phase *hang,
                       int64_t now_ms)
{
    referee->hang = hang;
    referee->hung_ms = now_ms;
    referee->became_provable_ms =
        hang->kind == PHASE_LATE_MISMATCH ? FOREVER : now_ms;
}

void referee_note_round(struct referee *referee)
{
    const struct script *script = referee->script;

    if (script->rung == PB__RUNG__PROC && !script->rough && !referee->hang)
        COMPLAIN(referee, "a healthy job was stopped for a dump");
}

void referee_note_change(struct referee *referee, Pb__Change change,
                         const struct hang *hang, int64_t now_ms)
{
    /* An incident from just before the hang may still open, and resolve. */
    bool is_about_hang =
        referee->hang && hang->began_ms + 1000 >= referee->hung_ms;

    if (referee->open == (change == PB__CHANGE__OPENED))
        COMPLAIN(referee, "change %d came out of turn", change);
    referee->open = change != PB__CHANGE__RESOLVED;
    if (change == PB__CHANGE__OPENED && is_about_hang) {
        if (referee->opened_for_hang && !referee->released)
            COMPLAIN(referee, "two incidents for one hang");
        referee->opened_for_hang = true;
    }
    if (change != PB__CHANGE__RESOLVED)
        judge_verdict(referee, hang, now_ms);
    else if (is_about_hang && !referee->released)
        COMPLAIN(referee, "resolved while still hung");
}

void referee_note_end(struct referee *referee, bool torn_down)
{
    if (referee->hang && !referee->found)
        COMPLAIN(referee, "missed hang of class %d", referee->hang->kind);
    if (referee->open != torn_down)
        COMPLAIN(referee, torn_down ? "a killed job counts as resolved"
                                    : "an incident was never resolved");
}
