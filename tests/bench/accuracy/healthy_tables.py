"""The tables of `./dev bench healthy`."""
from accuracy import baselines, scoring, workloads
from lib.report import hardware, table, verdict

TARGET_MINUTES = 120
QUIET_SECONDS = (15, scoring.FLOORS["detect.quiet_after"])


def wall_seconds(runs):
    """The time during which any of them ran."""
    total = reached = 0
    for start, end in sorted(run["wall"] for run in runs):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def _job_minutes(runs):
    return sum(run["job_seconds"] for run in runs) / 60


def _alarms(runs, certainty):
    return sum(alarm["certainty"] == certainty
               for run in runs for alarm in run["alarms"])


def _row(condition, application, runs):
    return [condition, application, len(runs),
            sum(run["ending"] == "cancelled" for run in runs),
            f"{_job_minutes(runs):.1f}", f"{wall_seconds(runs) / 60:.1f}",
            _alarms(runs, "confirmed"), _alarms(runs, "suspected"),
            f"{max(run['longest_blocked'] for run in runs):.1f} s",
            f"{max(run['longest_quiet'] for run in runs):.1f} s"]


def _runs(runs):
    rows = []
    for condition in "quiet", "overloaded":
        under = [run for run in runs if run["condition"] == condition]
        groups = [(name, [run for run in under if run["application"] == name])
                  for name in workloads.APPLICATIONS]
        rows += [_row(condition, name, some)
                 for name, some in (*groups, ("all", under)) if some]
    return table(["machine", "application", "runs", "cancelled", "job minutes",
                  "wall minutes", "confirmed", "suspected",
                  "longest all-blocked", "longest quiet"],
                 [*rows, _row("both", "all", runs)])


def _targets(runs):
    minutes, confirmed = _job_minutes(runs), _alarms(runs, "confirmed")
    return table(["figure", "measured", "target", ""], [
        ["confirmed false alarms", f"{confirmed} in {minutes:.1f} job minutes",
         f"0 in {TARGET_MINUTES}",
         verdict(not confirmed) if confirmed or minutes >= TARGET_MINUTES
         else "too short"],
        ["suspected false alarms", _alarms(runs, "suspected"), "", ""]])


def _watchdogs(runs):
    """Of the runs that lasted long enough for an alarm, those with one."""
    def row(name, seconds, alarms):
        long = [run for run in runs if run["job_seconds"] >= seconds]
        # Most of our own programs print nothing, which is unfair to a baseline.
        real = [run for run in long if run["application"] != "mpich"]
        quiet = [run for run in real if run["condition"] == "quiet"]
        return [name, *(f"{sum(map(alarms, some))} of {len(some)}"
                        for some in (long, real, quiet))]

    rows = [row("jobpulse as run", 0, lambda run: bool(run["alarms"]))]
    rows += [row(f"every rank blocked for {seconds} s", seconds,
                 lambda run: run["longest_blocked"] >= seconds)
             for seconds in scoring.BLOCKED_SECONDS]
    rows += [row(f"no call returns for {seconds} s", seconds,
                 lambda run: run["longest_quiet"] >= seconds)
             for seconds in QUIET_SECONDS]
    rows += [row(name, seconds, lambda run: baselines.first_alarm(
                     run["samples"], name) is not None)
             for name, (_, seconds) in baselines.WATCHDOGS.items()]
    return table(["runs with a false alarm", "all", "without our own programs",
                  "those on the quiet machine"], rows)


def render(runs, options):
    flawed = [f"- {run['kept']}: {', '.join(scoring.healthy_flaws(run))}"
              for run in runs if "kept" in run]
    return "\n\n".join(filter(None, [
        hardware(),
        f"Seed {options.seed}, {options.together} at a time when overloaded. "
        f"Settings: {', '.join(options.set) or 'the defaults'}.",
        _targets(runs), _runs(runs), _watchdogs(runs), "\n".join(flawed)]))
