"""Which fault strikes which rank of which job, and when."""
import dataclasses
import random

from accuracy import workloads

FAULTS = {"loop": "endless loop", "sleep": "sleep", "stop": "stop",
          "kill": "kill", "skip": "skipped collective", "lose": "lost message",
          "freeze": "frozen storage"}
PROBE_EVERY = 3
# 7, 5 and 3 share no factor, so a cycle has each combination once.
CYCLE = len(FAULTS) * len(workloads.APPLICATIONS) * PROBE_EVERY
LEAD_IN_SECONDS = (1, 2)
SAVE_EVERY = 100
# HPCC spends its first seconds in one test, which tolerates lost messages. So
# its faults strike as one of these begins.
HPCC_SECTIONS = ("MPIRandomAccess_LCG", "PTRANS", "StarDGEMM", "MPIFFT",
                 "LatencyBandwidth")


@dataclasses.dataclass(frozen=True)
class Case:
    number: int

    @property
    def fault(self):
        return list(FAULTS)[self.number % len(FAULTS)]

    @property
    def application(self):
        return workloads.APPLICATIONS[self.number % len(workloads.APPLICATIONS)]

    @property
    def probe(self):
        return self.number % PROBE_EVERY == 0

    def words(self):
        return (self.fault, self.application,
                "probe" if self.probe else "noprobe", str(self.number))

    def draw(self, seed, attempt):
        """Returns the workload, the victim's rank and the lead-in: seconds,
        or the name of a section."""
        dice = random.Random(f"{seed} {self.number} {attempt}")
        workload = workloads.Workload(
            self.application, dice.choice(self._variants()),
            dice.choice(workloads.RANKS), SAVE_EVERY)
        lead_in = (dice.choice(HPCC_SECTIONS) if self.application == "hpcc"
                   else round(dice.uniform(*LEAD_IN_SECONDS), 3))
        return workload, dice.randrange(workload.ranks), lead_in

    def _variants(self):
        if self.application != "mpich":
            return workloads.SIZES[self.application]
        # Only the stencils write files, and collectives sends no message.
        unfit = {"freeze": ("ring", "collectives"), "lose": ("collectives",)}
        return [name for name in workloads.STEADY
                if name not in unfit.get(self.fault, ())]


def select(count, words):
    """The first `count` cases that fit one word of each sort that is given.
    Raises ValueError for a word that fits none."""
    cases = [Case(number) for number in range(count)]
    sorts = [set(sort) for sort in zip(*(case.words() for case in cases))]
    unknown = set(words).difference(*sorts)
    if unknown:
        raise ValueError(f"no injection is {', '.join(sorted(unknown))}")
    return [case for case in cases
            if all(word in words or sort.isdisjoint(words)
                   for word, sort in zip(case.words(), sorts))]
