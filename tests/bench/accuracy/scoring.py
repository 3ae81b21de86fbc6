"""Compares what jobpulse said with the truth. A run is a line of runs.jsonl."""
import math

FAILURES = ("hung", "died")
# The default floors that the benchmark lowers, in seconds.
FLOORS = {"detect.quiet_after": 300, "detect.io_after": 60}
# The values of detect.blocked_after that healthy pauses are held against.
BLOCKED_SECONDS = (3, 5, 10)
WAITS = ("deadlock", "collective_mismatch", "collective_stall")
FITTING_KINDS = {"loop": ("rank_stuck",), "sleep": ("rank_stuck",),
                 "stop": ("rank_stuck",), "kill": ("rank_lost",),
                 "skip": WAITS, "lose": WAITS, "freeze": ("io_stall",)}
# Beyond its threshold, a verdict should take no more than a round or two.
SLOW_SECONDS = {"confirmed": 13, "suspected": 18}


def parse_ranks(text):
    ranges = (part.split("-") for part in text.split(",") if part)
    return [rank for ends in ranges
            for rank in range(int(ends[0]), int(ends[-1]) + 1)]


def was_watched(report, ranks, probe):
    """Whether all ranks were seen, by means that can confirm a hang."""
    rungs = ("probe",) if probe else ("probe", "tripwires")
    return bool(report) and any(
        world["rung"] in rungs and
        len(parse_ranks(world["seen_ranks"])) == ranks
        for world in report.get("worlds", []))


def verdict(report, time):
    """The first incident, whose text appeared at `time`, or None."""
    if time is None or not report or not report["incidents"]:
        return None
    incident = report["incidents"][0]
    basis = incident.get("culprit_basis")
    live = [group for group in incident["groups"] if group["state"] != "gone"]
    return {
        "time": round(time, 3), "kind": incident["kind"],
        "certainty": incident["certainty"],
        "culprits": parse_ranks(incident["culprit_ranks"]),
        "basis": "proved" if incident.get("culprit_proved") else basis,
        "stacks": bool(live) and all(
            any(frame["function"] for frame in group["frames"])
            for group in live)}


def failed(run):
    return run["outcome"] in FAILURES


def detected(run):
    return (failed(run) and run["verdict"] is not None and
            run["verdict"]["time"] >= run["onset"])


def false_alarm(run):
    return run["verdict"] is not None and not detected(run)


def kind_fits(run):
    aborted = run["outcome"] == "died" and run["fault"] != "kill"
    kinds = ("crash", "rank_lost") if aborted else FITTING_KINDS[run["fault"]]
    return run["verdict"]["kind"] in kinds


def culprit(run):
    """"right", "among" (the true ones and others), "wrong" or "none"."""
    named, true = set(run["verdict"]["culprits"]), set(run["culprits"])
    if not named:
        return "none"
    if named == true:
        return "right"
    return "among" if true and named > true else "wrong"


def delay(run, since="onset"):
    """A miss never comes, so it weighs on a median like any slow verdict."""
    return run["verdict"]["time"] - run[since] if detected(run) else math.inf


def delay_at_default_floors(run, lowered_to):
    """Adds what was taken off the floor, if the verdict may have rested on
    it. Only a confirmed one that came sooner surely did not."""
    measured = delay(run)
    if lowered_to is None or not detected(run):
        return measured
    said = run["verdict"]
    confirmed = said["certainty"] == "confirmed"
    if confirmed and said["kind"] == "io_stall":
        floor = FLOORS["detect.io_after"]
    elif confirmed and measured < lowered_to:
        return measured
    else:
        floor = FLOORS["detect.quiet_after"]
    return floor + max(measured - lowered_to, 0)


def flaws(run):
    """Words for all that makes the run worth a look."""
    found = {"not watched": not run["watched"],
             "broken": run["outcome"] == "broken",
             "false alarm": false_alarm(run),
             "missed": failed(run) and not detected(run)}
    if detected(run):
        said = run["verdict"]
        sort = "suspected" if said["kind"] == "io_stall" else said["certainty"]
        found |= {"odd kind": not kind_fits(run),
                  "wrong culprit": culprit(run) == "wrong",
                  "no stacks": run["outcome"] == "hung" and not said["stacks"],
                  "unconfirmed": (said["certainty"] == "suspected" and
                                  said["kind"] != "rank_stuck"),
                  "slow": delay(run) > SLOW_SECONDS[sort]}
    return [word for word, holds in found.items() if holds]


def healthy_facts(report):
    """What the report of a healthy job says, of alarms and of near ones."""
    report = report or {}
    facts = {"alarms": [{key: incident[key] for key in ("kind", "certainty")}
                        for incident in report.get("incidents", [])]}
    for pause in "longest_blocked", "longest_quiet":
        facts[pause] = max((world[f"{pause}_seconds"]
                            for world in report.get("worlds", [])), default=0)
    return facts


def healthy_flaws(run):
    found = {"not watched": not run["watched"],
             "failed": run["ending"] == "failed",
             "long pause": run["longest_blocked"] >= min(BLOCKED_SECONDS)}
    return ([word for word, holds in found.items() if holds] +
            [f"{alarm['certainty']} {alarm['kind']}"
             for alarm in run["alarms"]])
