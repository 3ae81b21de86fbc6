"""`jobpulse history` and `show` read what earlier runs left."""
import contextlib
import datetime
import json
import re
import shutil
import sqlite3

import pytest

from harness.report import parse_report


def record(sandbox, *command):
    """Runs a command, and returns its job's id."""
    return sandbox.watch(command).report["job"]["id"]


def archive(sandbox, job):
    return sandbox.state_home / "jobpulse" / "runs" / f"{job}.db"


def rows(run):
    """The table's lines as dictionaries. Two spaces part the columns."""
    assert run.status == 0
    titles, *lines = (re.split("  +", line) for line in run.stdout.splitlines())
    return [dict(zip(titles, line)) for line in lines]


def test_before_the_first_run(sandbox):
    history = sandbox.jobpulse("history")
    assert history.status == 0 and "No runs yet" in history.stdout
    listing = sandbox.jobpulse("history", "--json", "-")
    assert json.loads(listing.stdout) == {"format": 1, "reports": []}
    show = sandbox.jobpulse("show", "last")
    assert show.status == 1 and "no runs yet" in show.stderr


def test_newest_first_aligned_and_in_local_time(sandbox):
    first = sandbox.watch(["false"]).report["job"]
    second = record(sandbox, "sh", "-c", "kill $$", "\x1b[2J\n")
    history = sandbox.jobpulse("history", env={"TZ": "XXX-05:30"})
    new, old = rows(history)
    assert (new["JOB"], new["OUTCOME"]) == (second, "SIGTERM")
    assert new["COMMAND"] == "sh -c 'kill $$' '?[2J?'"
    assert (old["JOB"], old["OUTCOME"]) == (first["id"], "exit 1")
    local = (datetime.datetime.fromisoformat(first["started"][:-1])
             + datetime.timedelta(hours=5, minutes=30))
    assert old["STARTED"] == f"{local:%Y-%m-%d %H:%M}"
    lines = history.stdout.splitlines()
    assert lines[0].index("COMMAND") == lines[2].index("false")
    newest = rows(sandbox.jobpulse("history", "--limit", "1"))
    assert [row["JOB"] for row in newest] == [second]


def test_concurrent_runs_are_all_kept(sandbox):
    jobs = [sandbox.watch(["true"]) for _ in range(12)]
    reports = {job.report["job"]["id"]: job.report for job in jobs}
    listed = json.loads(sandbox.jobpulse("history", "--json", "-").stdout)
    assert len(reports) == len(jobs)
    assert {r["job"]["id"]: r for r in listed["reports"]} == reports


def test_unreadable_files_are_named_and_the_rest_listed(sandbox):
    good, cut, newer = (record(sandbox, "true") for _ in range(3))
    archive(sandbox, cut).write_bytes(archive(sandbox, cut).read_bytes()[:999])
    with contextlib.closing(sqlite3.connect(archive(sandbox, newer))) as db:
        db.execute("PRAGMA user_version = 9999")
    history = sandbox.jobpulse("history")
    assert [row["JOB"] for row in rows(history)] == [good]
    assert f"{cut}.db" in history.stderr
    assert re.search(f"{newer}.db.*newer", history.stderr)
    show = sandbox.jobpulse("show", cut)
    assert show.status == 1 and "cannot be read" in show.stderr


def test_show_by_id_prefix_or_last(sandbox):
    old, new = record(sandbox, "true"), record(sandbox, "false")
    for name, expected in (old, old), (old[:7].upper(), old), ("last", new):
        assert expected in sandbox.jobpulse("show", name).stdout
        run = sandbox.jobpulse("show", name, "--json", "-")
        assert parse_report(run.stdout)["job"]["id"] == expected
    both = sandbox.jobpulse("show", "--json", "copy.json", old)
    assert old in both.stdout
    assert parse_report((sandbox.directory / "copy.json").read_text())


def test_show_refuses_what_names_no_single_run(sandbox):
    job = record(sandbox, "true")
    for name in (f"../runs/{job}", f"./{job}", f"{job}.db", "*", "zz"):
        run = sandbox.jobpulse("show", name)
        assert (run.status, run.stdout) == (1, "")
        assert "there is no run" in run.stderr
    sandbox.give(shutil.copy(archive(sandbox, job),
                             archive(sandbox, job[:4] + "copy")))
    run = sandbox.jobpulse("show", job[:4])
    assert run.status == 1 and "more than one" in run.stderr


@pytest.mark.parametrize("words", [
    ["show"], ["show", ""], ["show", "a", "b"], ["show", "--full=1", "last"],
    ["history", "last"], ["history", "--limit", "0"], ["history", "--limit"],
    ["history", "--limit", "-1"]])
def test_usage_errors(sandbox, words):
    run = sandbox.jobpulse(*words)
    assert run.status == 2 and f"jobpulse {words[0]} --help" in run.stderr


def test_output_that_cannot_be_written_is_a_failure(sandbox):
    with open("/dev/full", "w") as full:
        run = sandbox.jobpulse("history", stdout=full)
    assert run.status == 1 and "No space left" in run.stderr


@pytest.mark.quick_on("openmpi")
def test_a_hang_is_listed_and_shown(sandbox, programs, mpi, pace):
    program = programs.build("crossed_communicators.c", mpi)
    job = sandbox.watch(mpi.launch(4, program), pace.blocked, "kill")
    assert job.wait() == 124
    row, = rows(sandbox.jobpulse("history"))
    assert (row["RANKS"], row["OUTCOME"], row["INCIDENTS"]) == (
        "4", "exit 124", "collective_stall")
    short = sandbox.jobpulse("show", "last").stdout
    assert "MPI_Allreduce" in short
    assert len(sandbox.jobpulse("show", "last", "--full").stdout) > len(short)
    shown = sandbox.jobpulse("show", "last", "--json", "-")
    assert parse_report(shown.stdout) == job.report
