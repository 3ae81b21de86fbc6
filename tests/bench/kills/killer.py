"""Kills the services, starts them again, and notes what each daemon left."""
import collections
import os
import random
import signal

from kills.loop import pause, until
from kills.witness import Snapshot


class Killer:
    def __init__(self, services, spool, endpoint, seed):
        self.kills = collections.Counter()
        # After each death of the daemon: the events acknowledged by then, and
        # a Snapshot.
        self.remains = []
        self.running = {}
        self._services = services
        self._spool = spool
        self._endpoint = endpoint
        self._random = random.Random(f"{seed} kills")

    def _start(self, name):
        confined = ("--tree", os.getpid()) if name == "jobpulse-agent" else ()
        self.running[name] = self._services.launch(name, *confined)

    def keep_up(self, name, seed):
        """As systemd would, but sooner."""
        chance = random.Random(f"{seed} {name}")
        self._start(name)
        while True:
            yield
            if name not in self.running:
                yield from pause(chance.uniform(0, 0.4))
                self._start(name)
            elif (ended := self.running[name]).status is not None:
                raise RuntimeError(f"{name} ended by itself:\n"
                                   + ended.transcript())

    def kill(self, name):
        yield from until(lambda: name in self.running, name)
        process = self.running.pop(name)
        process.popen.kill()
        if process.popen.wait() != -signal.SIGKILL:
            raise RuntimeError(f"{name} ended by itself:\n"
                               + process.transcript())
        self.kills[name] += 1
        if name == "jobpulsed":
            self._spool.look()
            self.remains.append((list(self._spool.acknowledged), Snapshot(
                self._services.database, self._services.sandbox.tmp / "copy")))

    def burst(self, count, mean_gap):
        """Most gaps are short, so as to hit start-up and reconnection; a few
        let verdicts come. A delivery that is under way draws a kill."""
        chance = self._random
        plan = [(chance.uniform(0, 1) if chance.random() < 0.85
                 else chance.uniform(3, 12),
                 chance.choice(["jobpulsed", "jobpulse-agent"]),
                 chance.random() < 0.5) for _ in range(count)]
        scale = count * mean_gap / sum(gap for gap, _, _ in plan)
        for gap, name, lurks in plan:
            heard = len(self._endpoint.received)
            if (yield from pause(gap * scale, lambda: lurks and heard < len(
                    self._endpoint.received))):
                name = "jobpulsed"
            yield from self.kill(name)

    def kill_at_receipt(self):
        """The daemon acknowledges only after a calm of 17 s."""
        before = len(self._spool.acknowledged)
        yield from until(lambda: len(self._spool.acknowledged) > before,
                         "an acknowledgement")
        yield from self.kill("jobpulsed")
