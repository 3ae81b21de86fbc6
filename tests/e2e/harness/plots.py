"""Random MPI programs for recital.c, with a planted fault or none.

All ranks follow one order of events, so a plot without a fault cannot hang.
The right answer comes from playing the plot here, with nothing of jobpulse's.
"""
import dataclasses
import random

FAULTS = (None, "cycle", "stopped", "early_end", "lost_message",
          "skipped_collective", "other_collective")
SENDS = ("ssend", "send", "issend")
POLLS = ("test", "iprobe")
RECEIVES = ("recv", "irecv", *POLLS)
# No rank leaves one of these before all have entered it.
MEETINGS = ("barrier", "allreduce", "allgather", "iallreduce")
ROOTED = ("bcast", "reduce")


@dataclasses.dataclass(frozen=True)
class Act:
    action: str
    communicator: int = 0
    members: tuple = ()  # world ranks, in the communicator's order
    peer: int = 0  # a world rank
    tag: int = 0
    any_source: bool = False

    def line(self, rank):
        peer = self.members.index(self.peer) if self.members else self.peer
        return (f"{rank} {self.action} {self.communicator} "
                f"{-1 if self.any_source else peer} {self.tag}\n")


class Plot:
    """size, fault, text for recital.c, the expected kind and culprits, and the
    pollers: ranks that end up in a polling loop."""

    def __init__(self, seed):
        self._dice = random.Random(seed)
        self.fault = FAULTS[seed % len(FAULTS)]
        self.size = self._dice.randint(3, 7)
        self._world = tuple(range(self.size))
        self._acts = [[] for _ in self._world]
        self._tag = 0
        self._groups = [(0, self._world)]
        self._odd_one = None
        preamble = "".join(self._split(number) for number in (1, 2, 3))
        self._add_events(self._dice.randint(5, 25), loose=True)
        getattr(self, f"_plant_{self.fault or 'nothing'}")()
        self._add_events(self._dice.randint(0, 12), loose=False)
        self._meet("barrier", 0, self._world)
        if self.fault == "early_end":
            for rank, length in self._ends.items():
                del self._acts[rank][length:]
        self.text = preamble + "".join(
            act.line(rank) for rank in self._world for act in self._acts[rank])
        heads = self._play()
        self.kind, self.culprits = self._verdict(heads)
        self.pollers = {rank for rank, act in enumerate(heads)
                        if act and act.action in POLLS}

    def _split(self, number):
        colours = [self._dice.randrange(number) for _ in self._world]
        order = self._dice.sample(self._world, self.size)
        for colour in sorted(set(colours)):
            members = tuple(rank for rank in order if colours[rank] == colour)
            if len(members) > 1:
                self._groups.append((number, members))
        return "".join(f"{rank} split {number} {colours[rank]} {key}\n"
                       for key, rank in enumerate(order))

    def _new_tag(self):
        self._tag += 1
        return self._tag

    def _meet(self, action, number, members, absent=None):
        root = self._dice.choice(members)
        for rank in set(members) - {absent}:
            self._acts[rank].append(Act(action, number, members, root))

    def _message(self, loose=False, lost=False):
        number, members = self._dice.choice(self._groups)
        sender, receiver = self._dice.sample(members, 2)
        tag = self._new_tag()
        if not lost:
            self._acts[sender].append(
                Act(self._dice.choice(SENDS), number, members, receiver, tag))
        # Behind a cycle, a wait for any source leaves no doubt about it.
        any_source = loose or self.fault == "cycle"
        self._acts[receiver].append(
            Act(self._dice.choice(RECEIVES), number, members, sender, tag,
                any_source and self._dice.random() < 0.3))

    def _add_events(self, count, loose):
        """Loose events leave it to MPI how far ranks get when one is missing,
        so they come before the fault."""
        for _ in range(count):
            if self._dice.random() < 0.6:
                self._message(loose)
            else:
                self._meet(self._dice.choice(MEETINGS + ROOTED * loose),
                           *self._dice.choice(self._groups))

    def _some_ranks(self):
        return self._dice.sample(self._world,
                                 self._dice.randint(1, self.size - 1))

    def _plant_nothing(self):
        """Ranks take turns to keep the others waiting."""
        for _ in range(10):
            self._dice.choice(self._acts).append(Act("nap", tag=300))
            self._add_events(4, loose=True)
            self._meet("barrier", 0, self._world)

    def _plant_cycle(self):
        number, members = self._dice.choice(self._groups)
        ring = self._dice.sample(members, self._dice.randint(2, len(members)))
        for rank, peer in zip(ring, ring[1:] + ring[:1]):
            self._acts[rank].append(Act(self._dice.choice(SENDS + RECEIVES),
                                        number, members, peer,
                                        self._new_tag()))

    def _plant_stopped(self):
        for rank in self._some_ranks():
            self._acts[rank].append(Act("stop"))
        self._meet("barrier", 0, self._world)

    def _plant_early_end(self):
        self._ends = {rank: len(self._acts[rank])
                      for rank in self._some_ranks()}

    def _plant_lost_message(self):
        self._message(lost=True)

    def _plant_skipped_collective(self):
        number, members = self._dice.choice(self._groups)
        absent = self._dice.choice(members)
        self._meet(self._dice.choice(MEETINGS), number, members, absent)
        # Else its next collective there would stand in for the skipped one.
        peer = self._dice.choice([rank for rank in members if rank != absent])
        tag = self._new_tag()
        self._acts[absent].append(Act("recv", number, members, peer, tag))
        self._acts[peer].append(Act("ssend", number, members, absent, tag))

    def _plant_other_collective(self):
        self._odd_one = self._dice.choice(self._world)
        usual, odd = self._dice.sample(("barrier", "allreduce"), 2)
        self._meet(usual, 0, self._world, self._odd_one)
        self._acts[self._odd_one].append(Act(odd, 0, self._world))

    @staticmethod
    def _parties(rank, act):
        if act.action in SENDS + RECEIVES:
            return {rank, act.peer}
        return set(act.members) or {rank}

    @staticmethod
    def _is_same_event(act, other):
        return (other is not None and other.members == act.members
                and other.communicator == act.communicator
                and other.tag == act.tag
                and (act.tag != 0 or other.action == act.action))

    def _missing(self, rank, heads):
        return {party for party in self._parties(rank, heads[rank])
                if not self._is_same_event(heads[rank], heads[party])}

    def _play(self):
        """Where each rank ends up: in an act, or None in MPI_Finalize."""
        queues = [iter(acts) for acts in self._acts]
        heads = [next(queue, None) for queue in queues]
        while True:
            ready = [rank for rank, act in enumerate(heads)
                     if act and act.action != "stop"
                     and not self._missing(rank, heads)]
            if not ready:
                return heads
            for party in self._parties(ready[0], heads[ready[0]]):
                heads[party] = next(queues[party], None)

    def _verdict(self, heads):
        """The culprits are waited for, and wait for nobody but each other."""
        if not any(heads):
            return None, set()
        if self._odd_one is not None:
            return "collective_mismatch", {self._odd_one}
        reach = [self._missing(rank, heads) if act else set()
                 for rank, act in enumerate(heads)]
        for via in self._world:
            for rank in self._world:
                if via in reach[rank]:
                    reach[rank] |= reach[via]
        culprits = {rank for rank in set().union(*reach)
                    if all(rank in reach[other] for other in reach[rank])}
        actions = {act.action for act in heads if act}
        if "stop" in actions:
            return "rank_stuck", culprits
        if actions & set(SENDS + RECEIVES):
            return "deadlock", culprits
        return "collective_mismatch", culprits
