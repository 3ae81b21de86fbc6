"""What is measured on a rig. Times are in seconds."""

import json
import random
import time
from collections import namedtuple

from lib import usage
from scale import checks
from scale.rig import require

Steady = namedtuple("Steady", "cores messages bytes ended_jobs")
Restart = namedtuple("Restart", "connected known")
Hang = namedtuple("Hang", "after_last after_first after_onset reply_bytes")
Slowest = namedtuple("Slowest", "overview report")

MEAN_PAUSE = 0.01  # between queries, so that they meet the daemon in any phase


def _cost_of(rig, work):
    """work's result, and the load meanwhile, by the second."""
    before = rig.tell("status")
    began, used = time.monotonic(), usage.own_cpu_seconds(rig.daemon.pid)
    result = work()
    used = usage.own_cpu_seconds(rig.daemon.pid) - used
    span = time.monotonic() - began
    after = rig.tell("status")
    require(after["connections"] == before["connections"]
            and after["connected"] == rig.nodes, "connections were lost")
    return result, Steady(used / span, *(
        (after[name] - before[name]) / span for name in Steady._fields[1:]))


def _time_of(work):
    began = time.monotonic()
    work()
    return time.monotonic() - began


def hold(rig, seconds):
    heard = rig.metric("jobpulse_agent_messages_total")
    sent = rig.tell("status")["messages"]
    _, steady = _cost_of(rig, lambda: time.sleep(seconds))
    sent = rig.tell("status")["messages"] - sent
    heard = rig.metric("jobpulse_agent_messages_total") - heard
    require(steady.messages >= 0.9 * rig.nodes,
            "the load generator fell behind: the machine is too busy")
    require(heard >= 0.9 * sent, "the daemon fell behind")
    return steady


def query(rig, count):
    """The times of count answers to each query, and the load meanwhile."""
    job = rig.tell("jobs")[0]["id"]
    queries = {
        "jobpulse jobs": lambda: rig.command("jobs"),
        "jobpulse show LARGEST": lambda: rig.command("show", job),
        "GET jobs": lambda: rig.fetch("/api/v1/jobs"),
        "GET jobs/LARGEST": lambda: rig.fetch(f"/api/v1/jobs/{job}"),
        "GET overview": lambda: rig.fetch("/api/v1/overview"),
        "GET /metrics": lambda: rig.fetch("/metrics"),
    }

    def ask_all():
        times = {name: [] for name in queries}
        for name in list(queries) * count:
            time.sleep(random.uniform(0, 2 * MEAN_PAUSE))
            times[name].append(_time_of(queries[name]))
        return times

    return _cost_of(rig, ask_all)


def restart(rig, outage):
    """From the new daemon's start until all agents are back, and until it
    has heard of every job from each of its nodes."""
    rig.stop_daemon()
    time.sleep(outage)
    while rig.tell("status")["connected"] > 0:
        time.sleep(0.01)
    began = time.monotonic()
    rig.start_daemon()
    rig.wait_until(lambda: rig.tell("status")["connected"] == rig.nodes,
                   "all agents to reconnect")
    connected = rig.tell("status")["connected_ms"] / 1000 - began
    rig.log_in()
    checks.await_all_jobs(rig)
    return Restart(connected, time.monotonic() - began)


def hang(rig):
    """Stops one rank of the only job. The log tells when the verdict fell."""
    job = rig.tell("jobs")[0]
    culprit = job["ranks"] * 5 // 7
    rig.tell(f"hang {culprit}")
    onset = time.monotonic()
    rig.wait_until(lambda: f"job {job['id']}: " in rig.log(), "the verdict",
                   period=0.005)
    now = time.monotonic()
    status = rig.tell("status")
    require(status["rounds"] >= 2 and status["replies"] == rig.nodes,
            f"not all nodes answered two rounds: {status}")
    incidents = rig.get(f"jobs/{job['id']}")["incidents"]
    verdicts = [(each["certainty"], each["culprit_ranks"])
                for each in incidents]
    require(verdicts == [("confirmed", str(culprit))],
            f"rank {culprit} hangs, but the verdicts are {verdicts!s:.200}")
    require(sum(group["count"] for group in incidents[0]["groups"])
            == job["ranks"], "the verdict lacks the stacks of some ranks")
    return Hang(now - status["last_reply_ms"] / 1000,
                now - status["first_reply_ms"] / 1000, now - onset,
                status["reply_bytes"] / status["replies"])


def end_largest(rig):
    """Each of its ranks' ends is reported. Returns the slowest answers from
    then until it is over."""
    job = rig.tell("jobs")[0]["id"]
    overviews, reports = [], []

    def is_over():
        until = time.monotonic() + 2
        while time.monotonic() < until:
            overviews.append(_time_of(lambda: rig.get("overview")))
            time.sleep(2 * MEAN_PAUSE)
        began = time.monotonic()
        text = rig.fetch(f"/api/v1/jobs/{job}")
        reports.append(time.monotonic() - began)
        return json.loads(text)["job"]["ended"]

    rig.tell("end")
    rig.wait_until(is_over, "the job's end", period=0)
    return Slowest(max(overviews), max(reports))
