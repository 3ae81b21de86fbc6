#include "daemon/detect/docket.h"

#include "common/report/field.h"
#include "daemon/concern/warden.h"

static void announce(struct detector *detector, Pb__Change change,
                     int64_t now_ms)
{
    detector->hang.diagnosis = detector->diagnosis;
    detector->actions.change(detector->actions.owner, change, &detector->hang,
                             now_ms);
}

bool docket_is_of_lost_node(const json_t *diagnosis)
{
    return field_is(diagnosis, "kind", "node_lost");
}

void docket_resolve(struct detector *detector, int64_t ended_ms, int64_t now_ms)
{
    detector->hang.stalled_ms = ended_ms - detector->hang.began_ms;
    announce(detector, PB__CHANGE__RESOLVED, now_ms);
    json_decref(detector->diagnosis);
    detector->diagnosis = NULL;
}

void docket_follow(struct detector *detector, int64_t moved_ms, int64_t now_ms)
{
    /* A node that was stale may bring progress from before the hang. */
    if (moved_ms < detector->examined_ms ||
        docket_is_of_lost_node(detector->diagnosis))
        detector->hang.stalled_ms = now_ms - detector->hang.began_ms;
    else
        docket_resolve(detector, moved_ms, now_ms);
}

bool docket_take_over(struct detector *detector, const json_t *diagnosis,
                      int64_t now_ms)
{
    const struct hang *earlier = warden_incident(detector->warden);

    if (!warden_has_cause(detector->warden)) {
        warden_resolve(detector->warden, now_ms);
        return true;
    }
    if (is_confirmed(earlier->diagnosis) && !is_confirmed(diagnosis))
        return false;
    detector->hang = *earlier;
    detector->diagnosis = xcheck(json_deep_copy(diagnosis));
    detector->examined_ms = detector->rounds.first_ms;
    warden_forget(detector->warden);
    announce(detector, PB__CHANGE__UPDATED, now_ms);
    return true;
}

bool docket_record(struct detector *detector, const struct moment *moment,
                   json_t *diagnosis)
{
    struct hang *hang = &detector->hang;
    bool is_new = !detector->diagnosis;

    if (!is_new &&
        (diagnose_agrees(detector->diagnosis, diagnosis) ||
         (is_confirmed(detector->diagnosis) && !is_confirmed(diagnosis))))
        return false;
    if (is_new) {
        hang->began_ms =
            moment->now_ms - (docket_is_of_lost_node(diagnosis)
                                  ? moment->survey.silence_ms
                                  : moment->survey.projected.quiet_ms);
        detector->examined_ms = detector->rounds.first_ms;
    }
    hang->stalled_ms = moment->now_ms - hang->began_ms;
    json_decref(detector->diagnosis);
    detector->diagnosis = json_incref(diagnosis);
    announce(detector, is_new ? PB__CHANGE__OPENED : PB__CHANGE__UPDATED,
             moment->now_ms);
    return true;
}

void detector_restore(struct detector *detector, const json_t *diagnosis,
                      int64_t began_ms, int64_t detected_ms)
{
    detector->hang = (struct hang){diagnosis, began_ms, detected_ms - began_ms};
    if (warden_restore(detector->warden, &detector->hang))
        return;
    detector->hang.diagnosis = detector->diagnosis =
        xcheck(json_deep_copy(diagnosis));
    detector->examined_ms = detected_ms;
}

const struct hang *detector_hang(const struct detector *detector)
{
    return detector->diagnosis ? &detector->hang
                               : warden_incident(detector->warden);
}

bool detector_has_cause(const struct detector *detector)
{
    return detector->diagnosis || warden_has_cause(detector->warden);
}

void detector_make_way(struct detector *detector, int64_t now_ms)
{
    if (!detector_has_cause(detector))
        warden_resolve(detector->warden, now_ms);
}

bool detector_suspects_hang(const struct detector *detector)
{
    return detector->diagnosis && !docket_is_of_lost_node(detector->diagnosis);
}
