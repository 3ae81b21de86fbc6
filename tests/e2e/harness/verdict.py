"""Assertions about what a job's report says."""
import re
from pathlib import Path

from harness.programs import line_of

HUNG_STATUS = 124


def all_ranks(size):
    return f"0-{size - 1}"


def rank_numbers(text):
    """The set that a rank set such as "0-2,5" stands for."""
    ranges = [part.split("-") for part in text.split(",") if part]
    return {rank for ends in ranges
            for rank in range(int(ends[0]), int(ends[-1]) + 1)}


def expect_hang(job, kind, certainty, culprits, groups, timeout=60):
    """Awaits the end of a job that jobpulse kills, and returns its incident.
    groups maps each group's ranks to its state and call."""
    assert job.wait(timeout) == HUNG_STATUS
    incident = job.incident
    assert incident["kind"] == kind
    assert incident["certainty"] == certainty
    assert incident["culprit_ranks"] == culprits
    assert {group["ranks"]: (group["state"], group["call"])
            for group in incident["groups"]} == groups
    assert incident["size"] == sum(g["count"] for g in incident["groups"])
    assert incident["unseen_ranks"] == ""
    assert incident["resolved"] is None
    assert certainty in job.stderr
    assert kind.replace("_", " ") in job.stderr
    return incident


def frames_of(incident, ranks):
    [group] = [g for g in incident["groups"] if g["ranks"] == ranks]
    return group["frames"]


def _bare_name(frame):
    """A function's name without its scope and parameters."""
    return re.sub(r"^.*::|\(.*", "", frame.get("function") or "")


def expect_stack(incident, ranks, source, *places):
    """The group's stack passes through these places of source, innermost
    first. Each is a function and some text on the line that it has reached."""
    found = [(_bare_name(frame), frame["line"])
             for frame in frames_of(incident, ranks)
             if Path(frame.get("file") or "").name == source]
    expected = [(name, line_of(source, text)) for name, text in places]
    assert found[:len(expected)] == expected


def expect_healthy(job, size, rung=None, timeout=600):
    """The job ends well and without an alarm, and all of it was watched."""
    assert job.wait(timeout) == 0
    report = job.report
    assert report["incidents"] == []
    assert "hung" not in job.stderr
    [world] = report["worlds"]
    assert world["seen_ranks"] == all_ranks(size)
    probed = ("--probe", "on") in zip(job.popen.args, job.popen.args[1:])
    assert world["rung"] == (rung or ("probe" if probed else "tripwires"))
