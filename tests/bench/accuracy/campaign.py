"""What both benchmarks share: options, the directory of results, clean-up."""
import argparse
import contextlib
import json
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

from harness import tree
from harness.programs import Programs


def parser(name, description):
    options = argparse.ArgumentParser(prog=f"./dev bench {name}",
                                      description=description)
    options.add_argument("build", type=Path, help=argparse.SUPPRESS)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE",
        help="a setting for jobpulse run")
    options.add_argument(
        "--output", type=Path, metavar="DIRECTORY",
        help="for runs.jsonl and the reports worth a look; runs that it "
             f"already has are not repeated (default: build/bench/{name}-TIME)")
    options.set_defaults(name=name)
    return options


def say(text):
    print(text, file=sys.stderr, flush=True)


class Bench:
    """`terms` are the options that must not change when a campaign resumes."""

    def __init__(self, options, terms, scratch):
        self.bin = options.build.resolve() / "bin"
        self.scratch = scratch
        self.programs = Programs(scratch / "programs")
        self.output = options.output or (
            options.build / "bench" /
            time.strftime(f"{options.name}-%Y%m%d-%H%M%S"))
        self.output.mkdir(parents=True, exist_ok=True)
        self._check_terms({name: getattr(options, name)
                           for name in ("name", "seed", "set", *terms)})
        self._lines = self.output / "runs.jsonl"
        self._lines.touch()
        self.runs = list(map(json.loads, self._lines.read_text().splitlines()))
        say(f"results go to {self.output}; to resume, give it as --output")

    def _check_terms(self, terms):
        path = self.output / "options.json"
        text = json.dumps(terms) + "\n"
        if path.exists() and path.read_text() != text:
            sys.exit(f"{self.output} holds runs with other options: "
                     f"{path.read_text().strip()}")
        path.write_text(text)

    def add(self, run):
        self.runs.append(run)
        with self._lines.open("a") as lines:
            lines.write(json.dumps(run) + "\n")


@contextlib.contextmanager
def bench(options, terms):
    """Nothing that starts inside outlives it, also after a signal."""
    tree.adopt_orphans()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    os.umask(0o022)
    # A short path, because those of Unix sockets are limited.
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/tmp") as scratch:
        try:
            yield Bench(options, terms, Path(scratch))
        except KeyboardInterrupt:
            sys.exit("interrupted")
        finally:
            tree.kill_descendants()
