"""Injects faults into real MPI jobs under jobpulse run, one at a time, and
scores the verdicts. The default takes about 25 minutes, and needs root."""
import os
import sys

from accuracy import campaign, faulty_tables, plan, scoring
from accuracy.injection import inject

ATTEMPTS = 6
# How long past the highest floor a verdict is awaited.
PATIENCE_SECONDS = 25


def parse_options():
    parser = campaign.parser("accuracy", __doc__)
    parser.add_argument("--injections", type=int, default=plan.CYCLE,
                        metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--only", type=lambda text: text.lower().split(","), default=[],
        metavar="WORD,...",
        help=f"of those injections, only some: {', '.join(plan.FAULTS)}; "
             "lammps, hpcc, gromacs, mpi4py, mpich; probe, noprobe; numbers")
    parser.add_argument(
        "--floors", type=int, default=15, choices=range(11, 61),
        metavar="SECONDS", help=f"for {' and '.join(scoring.FLOORS)}, from 11 "
                                "to 60 (default: %(default)s)")
    parser.add_argument("--default-floors", dest="floors", action="store_const",
                        const=None, help="leave them alone, which takes hours")
    options = parser.parse_args()
    if any(text.startswith(tuple(scoring.FLOORS)) for text in options.set):
        parser.error(f"{' and '.join(scoring.FLOORS)} are set with --floors")
    options.settings = list(options.set)
    if options.floors:
        options.settings += [f"{key}={options.floors}s"
                             for key in scoring.FLOORS]
    try:
        options.cases = plan.select(options.injections, options.only)
    except ValueError as error:
        parser.error(str(error))
    if not options.cases:
        parser.error("no injection fits")
    if os.getuid() and any(case.fault == "freeze" for case in options.cases):
        parser.error("freezing storage needs root; pick others with --only")
    return options


def describe(run, workload):
    text = (f"{run['number']}.{run['attempt']} {run['fault']} in {workload}"
            f"{', probe' if run['probe'] else ''}: {run['outcome']}")
    if scoring.detected(run):
        said = run["verdict"]
        text += (f"; {said['certainty']} {said['kind']} after "
                 f"{scoring.delay(run):.1f} s, culprit {scoring.culprit(run)}")
    if "kept" in run:
        text += f"; {', '.join(scoring.flaws(run)).upper()}: {run['kept']}"
    return text


def play(bench, case, options):
    """Draws again for as long as the fault causes no failure."""
    patience = PATIENCE_SECONDS + (options.floors or
                                   max(scoring.FLOORS.values()))
    earlier = [run for run in bench.runs if run["number"] == case.number]
    if any(map(scoring.failed, earlier)):
        return
    for attempt in range(len(earlier), ATTEMPTS):
        draw = case.draw(options.seed, attempt)
        run = inject(bench, case, draw, attempt, options.settings, patience)
        bench.add(run)
        campaign.say(describe(run, draw[0]))
        if scoring.failed(run):
            return


def main():
    options = parse_options()
    with campaign.bench(options, ["floors"]) as bench:
        for case in options.cases:
            play(bench, case, options)
    numbers = {case.number for case in options.cases}
    runs = [run for run in bench.runs if run["number"] in numbers]
    if not any(map(scoring.failed, runs)):
        sys.exit("no injection caused a failure")
    print(faulty_tables.render(runs, options))
    unsound = [run["kept"] for run in runs
               if run["outcome"] == "broken" or not run["watched"]]
    if unsound:
        sys.exit("these jobs failed by themselves or were not watched: " +
                 " ".join(unsound))


if __name__ == "__main__":
    main()
