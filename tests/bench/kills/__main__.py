"""Kills the daemon and the agent at random moments, while MPI jobs start, hang,
crash, resume and end. Exits with 1 if anything is lost, doubled or harmed."""
import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from harness import tree
from harness.programs import Programs
from harness.sandbox import Sandbox
from harness.services import Services
from harness.trouble import MPI
from kills import loop
from kills.audit import Audit
from kills.endpoint import Endpoint
from kills.jobs import Scheduler
from kills.killer import Killer
from kills.witness import SpoolWitness
from lib.report import hardware, table, verdict

KILLS_A_ROUND = 50
LANES = 3


def parse_options():
    parser = argparse.ArgumentParser(prog="./dev bench kills",
                                     description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--kills", type=int, default=200, metavar="N",
                        help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=1, metavar="N",
                        help="for kills, faults and outages (default: 1)")
    parser.add_argument("--gap", type=float, default=0.5, metavar="SECONDS",
                        help="the mean between kills in a burst (default: 0.5)")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY",
                        help="copy the logs and the database there")
    options = parser.parse_args()
    if options.kills < 2 or options.gap <= 0:
        parser.error("it takes at least 2 kills, and a gap above 0")
    if os.getuid() != 0:
        parser.error("a scheduler's hooks need root")
    return options


class Campaign:
    def __init__(self, sandbox, program, options):
        self.options = options
        self.services = Services(sandbox)
        self.endpoint = Endpoint(options.seed)
        self.services.configure(**{"webhooks.ops.url": self.endpoint.url})
        self.spool = SpoolWitness(self.services.spool)
        self.scheduler = Scheduler(sandbox, program)
        self.killer = Killer(self.services, self.spool, self.endpoint,
                             options.seed)

    def run(self):
        seed, scheduler = self.options.seed, self.scheduler
        self.services.spool.mkdir()  # as the agent's unit does
        loop.run(self._direct(), [
            self.killer.keep_up("jobpulsed", seed),
            self.killer.keep_up("jobpulse-agent", seed),
            self.spool.watch(),
            self.endpoint.come_and_go(scheduler.is_closing),
            scheduler.run_healthy(), scheduler.run_hung(),
            *(scheduler.run_many(f"{seed} {lane}") for lane in range(LANES))])
        self.killer.running["jobpulse-agent"].popen.terminate()
        self.killer.running["jobpulse-agent"].wait()

    def _direct(self):
        """Rounds of a burst and a calm. The calm ends with a kill too."""
        killer = self.killer
        yield
        yield from loop.until(
            lambda: f"job {self.scheduler.hung.id}: "
            in killer.running["jobpulsed"].stderr, "the first incident")
        while (left := self.options.kills - sum(killer.kills.values())) > (
                KILLS_A_ROUND + 1):
            yield from killer.burst(KILLS_A_ROUND - 1, self.options.gap)
            yield from killer.kill_at_receipt()
            print(f"{sum(killer.kills.values())} kills", file=sys.stderr)
        yield from killer.burst(left - 1, self.options.gap)
        self.scheduler.closing = True
        yield from loop.until(self._has_settled, "the last acknowledgements",
                              90)
        yield from killer.kill("jobpulsed")

    def _has_settled(self):
        return (all(job.over for job in self.scheduler.jobs)
                and self.spool.acknowledged and not self.spool.waiting
                and not list(self.services.spool.glob("jobs/*"))
                and not self.services.rows("outbox"))


def too_little(campaign, audit):
    """Reasons for which the campaign proves nothing."""
    kills, scheduler = campaign.options.kills, campaign.scheduler
    watched = [world["seen_ranks"] for (job, _), world
               in audit.last.worlds.items() if job == scheduler.healthy.id]
    for what, count, least in [
            ("acknowledged events", len(audit.acknowledged), kills // 2),
            ("incidents", len(audit.last.incidents), max(kills // 12, 2)),
            ("alerts", len(audit.messages), max(kills // 8, 3)),
            ("alerts queued at a kill", len(audit.queued), max(kills // 40, 1)),
            ("kills of the agent", campaign.killer.kills["jobpulse-agent"],
             kills // 5),
            ("watched healthy jobs", watched.count("0-1"), 1)]:
        if count < least:
            yield f"only {count} {what}, and it takes {least}"


def conclude(campaign, seconds):
    """Prints the outcome, and returns the violations."""
    scheduler, kills = campaign.scheduler, campaign.killer.kills
    audit = Audit(campaign.killer.remains, scheduler.jobs,
                  campaign.endpoint.received)
    watched = scheduler.healthy.result
    same = watched and watched["result"] == scheduler.run_unwatched()["result"]
    healthy = sum(job.fate == "healthy" for job in scheduler.jobs)
    checks = [(name, among, list(found)) for name, among, found in [
        ("damaged databases", len(audit.remains), audit.damage()),
        ("acknowledged events lost", len(audit.acknowledged),
         audit.lost_events()),
        ("hooks lost", 2 * len(audit.jobs), audit.lost_hooks()),
        ("incidents lost", len(audit.last.incidents), audit.lost_incidents()),
        ("jobs with a doubled or false incident", len(audit.jobs),
         audit.doubled_incidents()),
        ("alerts lost that were queued at a kill", len(audit.queued),
         audit.lost_alerts()),
        ("alerts missing, doubled or out of order", len(audit.messages),
         audit.wrong_alerts()),
        ("healthy jobs stopped, interrupted or failed", healthy, audit.harm()),
        ("results that differ from an unwatched run", 1,
         [] if same else ["the healthy job's result differs"])]]
    print(hardware())
    print(f"Seed {campaign.options.seed}: {kills['jobpulsed']} kills of the "
          f"daemon and {kills['jobpulse-agent']} of the agent in {seconds:.0f} "
          f"s. {len(audit.jobs) - healthy} jobs hung or crashed. The receiver "
          f"got {len(audit.received) - len(audit.messages)} repeats.\n")
    print(table(["figure", "found", "among", "target of 0"],
                [(name, len(found), among, verdict(not found))
                 for name, among, found in checks]))
    return [*(each for _, _, found in checks for each in found),
            *too_little(campaign, audit)]


def main():
    options = parse_options()
    os.umask(0o022)
    tree.adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="kills-", dir="/tmp") as name:
        stage = Path(name)
        shutil.copytree(options.build / "bin", stage / "bin")
        program = Programs(stage / "programs").build("canary.c", MPI)
        sandbox = Sandbox(stage, stage / "bin", "root")
        for path in stage, stage / "bin", sandbox.tmp.parent:
            path.chmod(0o755)
        (sandbox.tmp.parent / "logs").chmod(0o1777)  # for owners' reports
        try:
            began = time.monotonic()
            campaign = Campaign(sandbox, program, options)
            campaign.run()
            violations = conclude(campaign, time.monotonic() - began)
        finally:
            tree.kill_descendants()
            if options.keep:
                shutil.copytree(sandbox.tmp.parent, options.keep,
                                ignore=shutil.ignore_patterns("tmp"),
                                dirs_exist_ok=True)
    for violation in violations:
        print(f"kills: {violation}", file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
