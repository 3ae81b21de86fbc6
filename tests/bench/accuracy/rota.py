"""Shares one condition's job time evenly among the applications."""
import random
from collections import Counter

from accuracy import workloads

# The longest outlasts detect.quiet_after and detect.straggler_after.
SECONDS = (20, 40, 70, 330)
SHORTEST_SECONDS = 5
LONGEST_SERIAL_SECONDS = 60
SAVE_EVERY = (200, 2000)
# Ranks that share a core take far longer over HPCC's many small messages.
HPCC_SIZES = {"quiet": (2000, 3000, 4000), "overloaded": (300, 1000)}


class Rota:
    """`runs` are those that are done already."""

    def __init__(self, seed, condition, seconds, together, runs):
        self._seed, self._condition = seed, condition
        self._seconds, self._together = seconds, together
        self._used = Counter(dict.fromkeys(workloads.APPLICATIONS, 0))
        self._drawn = Counter()
        for run in runs:
            self._used[run["application"]] += run["job_seconds"]
            self._drawn[run["application"]] += 1

    def take(self):
        """The next workload, or None if all time is given out."""
        left = self._seconds - sum(self._used.values())
        if left <= 0:
            return None
        application = min(self._used, key=self._used.get)
        workload = self._draw(application, left)
        self._drawn[application] += 1
        self._used[application] += workload.seconds
        return workload

    def settle(self, workload, seconds):
        """Books the time that a workload really took."""
        self._used[workload.application] += seconds - workload.seconds

    def _draw(self, application, left):
        index = self._drawn[application]
        dice = random.Random(
            f"{self._seed} {self._condition} {application} {index}")
        share = self._seconds / len(workloads.APPLICATIONS)
        ranks = dice.choice(workloads.RANKS)
        limits = [dice.choice(SECONDS), share - self._used[application],
                  left / self._together]
        if application == "mpich":
            programs = workloads.UNSTEADY + workloads.STEADY
            variant = programs[index % len(programs)]
            limits.append(share / len(programs))
            if variant == "polling":
                ranks += ranks % 2
            if variant == "serial_phase":
                limits.append(LONGEST_SERIAL_SECONDS)
        elif application == "hpcc":
            variant = dice.choice(HPCC_SIZES[self._condition])
        else:
            variant = dice.choice(workloads.SIZES[application])
        return workloads.Workload(
            application, variant, ranks, dice.choice(SAVE_EVERY),
            max(round(min(limits)), SHORTEST_SECONDS))
