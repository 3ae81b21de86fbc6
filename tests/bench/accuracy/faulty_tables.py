"""The tables of `./dev bench accuracy`."""
import math
from collections import Counter

from accuracy import baselines, plan, scoring, workloads
from lib.report import hardware, median, table, verdict

DETECTION_TARGET = 0.99
INJECTIONS_TARGET = 100
DELAY_TARGET_SECONDS = 12
CULPRITS = ("right", "among", "wrong", "none")


def _seconds(values, summarise=median):
    values = list(values)
    if not values:
        return "-"
    value = summarise(values)
    return "never" if value == math.inf else f"{value:.1f} s"


def _counts(words):
    return ", ".join(f"{count} {word}" for word, count
                     in Counter(words).most_common()) or "-"


def _having(runs, key, value):
    return [run for run in runs if run[key] == value]


def _targets(runs, failures, floors):
    found = list(filter(scoring.detected, failures))
    hangs = _having(failures, "outcome", "hung")
    proved = [run for run in found if run["verdict"]["basis"] == "proved"]
    wrong = sum(scoring.culprit(run) == "wrong" for run in proved)
    alarms = sum(map(scoring.false_alarm, runs))
    rows = [
        ["failures detected", f"{len(found)} of {len(failures)}",
         f"{DETECTION_TARGET:.0%} of {INJECTIONS_TARGET} or more",
         verdict(len(found) >= DETECTION_TARGET * len(failures))
         if len(failures) >= INJECTIONS_TARGET else "too few"],
        ["wrong culprits among those called proved",
         f"{wrong} of {len(proved)}", 0, verdict(not wrong)],
        ["alarms before a failure, or without one", alarms, 0,
         verdict(not alarms)]]
    for name, some in ("all failures", failures), ("hangs alone", hangs):
        delays = [scoring.delay_at_default_floors(run, floors) for run in some]
        if delays:
            rows.append([f"median delay at default floors, {name}",
                         _seconds(delays), f"{DELAY_TARGET_SECONDS} s",
                         verdict(median(delays) <= DELAY_TARGET_SECONDS)])
    rows.append(["median delay as run, from the injection itself",
                 _seconds(scoring.delay(run, "fired") for run in failures),
                 "", ""])
    return table(["figure", "measured", "target", ""], rows)


def _detection(failures, floors):
    groups = [(name, _having(failures, "fault", fault))
              for fault, name in plan.FAULTS.items()]
    groups += [(name, _having(failures, "application", name))
               for name in workloads.APPLICATIONS]
    groups += [("with the probe", _having(failures, "probe", True)),
               ("without it", _having(failures, "probe", False))]
    rows = []
    for name, runs in groups:
        found = list(filter(scoring.detected, runs))
        said = [run["verdict"] for run in found]
        hung = [run["verdict"] for run in _having(found, "outcome", "hung")]
        if runs:
            rows.append([
                name, f"{len(found)} of {len(runs)}",
                sum(one["certainty"] == "confirmed" for one in said),
                sum(map(scoring.kind_fits, found)),
                f"{sum(one['stacks'] for one in hung)} of {len(hung)}",
                _seconds(map(scoring.delay, runs)),
                _seconds(map(scoring.delay, runs), max),
                _seconds(scoring.delay_at_default_floors(run, floors)
                         for run in runs)])
    return table(["failures", "detected", "confirmed", "kind fits",
                  "hangs with stacks", "median delay", "longest",
                  "median at default floors"], rows)


def _outcomes(runs):
    rows = []
    for fault, name in plan.FAULTS.items():
        some = _having(runs, "fault", fault)
        found = list(filter(scoring.detected, some))
        if some:
            rows.append([name, _counts(run["outcome"] for run in some),
                         _counts(run["verdict"]["kind"] for run in found),
                         _counts(map(scoring.culprit, found))])
    return table(["fault", "what the job did", "reported as", "culprit"], rows)


def _culprits(failures):
    counts = Counter(
        (run["outcome"], run["verdict"]["basis"] or "-", scoring.culprit(run))
        for run in failures if scoring.detected(run))
    return table(["the job", "the report calls its culprit", *CULPRITS],
                 [[*key, *(counts[(*key, word)] for word in CULPRITS)]
                  for key in sorted({key[:2] for key in counts})])


def _baselines(hangs):
    found = list(filter(scoring.detected, hangs))
    rows = [["jobpulse", len(found), 0, len(hangs) - len(found),
             sum(map(scoring.false_alarm, hangs)),
             _seconds(map(scoring.delay, found))]]
    for name in baselines.WATCHDOGS:
        words = [baselines.judge_hang(run["samples"], name, run["fired"])
                 for run in hangs]
        rows.append([
            name, *map(words.count, ("detected", "pending", "missed", "early")),
            _seconds(max(baselines.first_alarm(run["samples"], name) -
                         run["onset"], 0)
                     for run, word in zip(hangs, words) if word == "detected")])
    return table([f"on the {len(hangs)} hangs", "detected",
                  "still counting when the job was ended", "missed",
                  "alarm too early", "median delay if detected"], rows)


def render(runs, options):
    failures = list(filter(scoring.failed, runs))
    flawed = [f"- {run['kept']}: {', '.join(scoring.flaws(run))}"
              for run in runs if "kept" in run]
    return "\n\n".join(filter(None, [
        hardware(),
        f"Seed {options.seed}: {len(runs)} injections, of which "
        f"{len(failures)} caused a failure. Settings: "
        f"{', '.join(options.settings) or 'the defaults'}.",
        _targets(runs, failures, options.floors),
        _detection(failures, options.floors), _outcomes(runs),
        _culprits(failures), _baselines(_having(failures, "outcome", "hung")),
        "\n".join(flawed)]))
