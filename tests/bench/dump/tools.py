"""Runs and times each tool as a user would. Stacks are given as
{(rank, thread id): [function name or None, innermost first]}."""
import dataclasses
import json
import re
import resource
import subprocess
import time

from lib import usage

GDB = ("gdb", "-batch", "-ex", "thread apply all bt", "-p")
EU_STACK = ("eu-stack", "-p")


@dataclasses.dataclass
class Result:
    wall: float
    cpu: float
    stacks: dict
    ranks: int  # on how many the tool ran
    nameless_in_libc: dict = None  # jobpulse's count of frames, by thread


def _children_cpu():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _run(sandbox, argv):
    """Returns the wall time, CPU time and output. The sandbox's environment
    has no DEBUGINFOD_URLS, and its home no .gdbinit."""
    cpu, began = _children_cpu(), time.monotonic()
    done = subprocess.run([*map(str, argv)], env=sandbox.env, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True,
                          start_new_session=True, cwd=sandbox.directory)
    wall = time.monotonic() - began
    if not done.stdout:
        raise SystemExit(f"{argv[0]} printed no stacks: {done.stderr}")
    return wall, _children_cpu() - cpu, done.stdout


def _on_each(sandbox, command, pids, heading, frame):
    result = Result(0, 0, {}, len(pids))
    for rank, pid in pids.items():
        wall, cpu, text = _run(sandbox, [*command, pid])
        result.wall += wall
        result.cpu += cpu
        parts = re.split(heading, text, flags=re.M)
        for tid, lines in zip(parts[1::2], parts[2::2]):
            result.stacks[rank, int(tid)] = [
                None if name in ("", "??") else name
                for name in re.findall(frame, lines, re.M)]
    return result


def gdb(sandbox, pids):
    return _on_each(sandbox, GDB, pids, r"^Thread \d+ .*\(LWP (\d+)\).*$",
                    r"^#\d+ +(?:0x\w+ in )?(.*?) \(")


def eu_stack(sandbox, pids):
    return _on_each(sandbox, EU_STACK, pids, r"^TID (\d+):$",
                    r"^#\d+ +0x\w+ ?(.*)$")


def services_cpu(site):
    return sum(map(usage.cpu_seconds, (site.agent.pid, site.daemon.pid)))


def jobpulse(site, job):
    """The CPU time is that of the command, daemon, agent and worker."""
    before = services_cpu(site)
    wall, cpu, text = _run(site.sandbox, ["jobpulse", "stacks", job,
                                          "--each-thread", "--json", "-"])
    cpu += services_cpu(site) - before
    world, = json.loads(text)["stacks"]
    result = Result(wall, cpu, {}, world["size"], {})
    for thread in world["each_thread"]:
        key, frames = (thread["rank"], thread["tid"]), thread["frames"]
        result.stacks[key] = [frame["function"] for frame in frames]
        result.nameless_in_libc[key] = sum(
            not frame["function"] and frame["module"] == "libc.so.6"
            for frame in frames)
    return result
