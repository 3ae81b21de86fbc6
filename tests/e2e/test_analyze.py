"""jobpulse analyze: formats, ranks, repeats and verdicts, from text."""
import json
import re
import subprocess

import pytest

from harness.backtraces import BCAST, CASES, gdb, spy
from harness.report import parse_report


@pytest.fixture
def run(bin_directory, tmp_path):
    """Runs the command on text, or on a dict of files' names and texts."""
    def call(text, *options):
        names = []
        if isinstance(text, dict):
            for name, content in text.items():
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(content)
            names, text = list(text), ""
        return subprocess.run(
            [bin_directory / "jobpulse", "analyze", *options, *names],
            input=text, text=True, capture_output=True, cwd=tmp_path,
            timeout=120)
    return call


@pytest.fixture
def analyze(run, tmp_path):
    """Returns the incident, with the report's "input" and the "text"."""
    def call(text, *options):
        path = tmp_path / "report.json"
        done = run(text, "--json", path, *options)
        assert done.returncode == 0, done.stderr
        report = parse_report(path.read_text())
        (incident,) = report["incidents"]
        return incident | {"input": report["input"], "text": done.stdout}
    return call


def groups(incident):
    """Such as "0-1:2:MPI_Bcast", for ranks, count and what they do."""
    return sorted(
        f"{g['ranks']}:{g['count']}:"
        f"{g.get('ending') or g['call'] or g['state']}"
        for g in incident["groups"])


@pytest.mark.parametrize("name", CASES)
def test_verdict(analyze, name):
    text, kind, culprits, expected, words = CASES[name]
    incident = analyze(text)
    assert (incident["kind"], incident["culprit_ranks"], groups(incident)) == (
        kind, culprits, expected), incident["text"]
    assert words in " ".join(incident["text"].split())
    assert incident["certainty"] == (
        "confirmed" if kind == "crash" else "suspected")
    if all(group.startswith(":") for group in expected):
        assert not re.search(r'[Rr]anks?( |": ")\d', json.dumps(incident))


def test_full_listing_names_processes(run):
    text = run(CASES["threads and a launcher"][0], "--full").stdout
    assert "Another thread of 2 processes (pid 80, pid 81)" in text
    assert not re.search(r"[Rr]anks? \d", text)


def test_text_without_a_trace(run):
    for text, words in [
            ("", "empty"),
            ("See #1 (the first) at home.\n#2 is not a frame\n", "2 lines"),
            ("rank 3 was killed by signal 9\n", "without any frames"),
            (spy(4, "run (a.py:9)", command="torchrun x.py"), "launcher")]:
        done = run(text, "--json", "-")
        assert (done.returncode, done.stdout) == (1, "")
        assert "no backtrace" in done.stderr and words in done.stderr


def test_lines_not_understood(analyze):
    incident = analyze(f"Hello,\n\nit hangs.\n{BCAST}Thanks\n")
    assert incident["input"]["lines_not_understood"] == 3
    assert "3 of 7 lines were not understood" in incident["text"]


def test_names_stay_text(analyze):
    name = "f<x onclick=\"a\">\u202e"
    incident = analyze(
        {"a\x1b[2Jb": gdb("MPI_Bcast", name).replace(
            "main () at tide.c:59", "main () from /x/$(reboot)"),
         "c": gdb("MPI_Bcast", name)}, "--full")
    assert not re.search("[\x1b\u202e]", incident["text"])
    assert 'f<x onclick="a">' in incident["groups"][0]["frames"][2]["function"]
    alone = analyze("#0 0x0000000000401b07 in main () from /x/a;reboot\n")
    assert "reboot" not in alone["collect_command"]


@pytest.mark.parametrize("label", ["", "34:"])
@pytest.mark.parametrize("index", ["", "#0  "])
def test_fault_with_a_label_and_no_space(analyze, label, index):
    incident = analyze(
        "rank 19 killed by signal 9\n"
        f"{label}Program received signal SIGFPE, Arithmetic exception.\n"
        f"34:{index}0x00002aaab1c2d3e4 in stripe () from /l/libmpi.so.40\n")
    assert (incident["kind"], incident["culprit_ranks"]) == ("crash", "34")


def test_labels_repeat_and_line_numbers_rise(analyze):
    labelled = "".join(gdb("MPI_Bcast", "load", prefix=f"{rank}:")
                       for rank in (1, 2))
    assert groups(analyze(labelled)) == ["1-2:2:MPI_Bcast"]
    for step in (1, 3):
        listed = "".join(f"{7 + step * i}:{line}\n"
                         for i, line in enumerate(BCAST.splitlines()))
        assert groups(analyze(listed)) == [":1:MPI_Bcast"]


@pytest.mark.parametrize("heading, count", [
    ("I attached to one of the 32 processes:", 1),
    ("2 of the 8 ranks show:", 2),
    ("Six of them are here:", 6),
    ("All of the 8 ranks are in:", 8)])
def test_heading_with_a_share(analyze, heading, count):
    assert groups(analyze(f"{heading}\n{BCAST}")) == [f":{count}:MPI_Bcast"]


def test_too_many_processes(run):
    done = run(f"Ranks 0-200000:\n{BCAST}")
    assert done.returncode == 1
    assert "more than 200000 processes" in done.stderr


def test_many_ranks(analyze):
    text = "".join(
        gdb("MPI_Bcast" if rank == 77 else "MPI_Barrier", "step",
            base=0x7f0000000000 + (rank << 12), prefix=f"{rank}: ")
        for rank in range(5000))
    incident = analyze(text)
    assert (incident["size"], incident["culprit_ranks"]) == (5000, "77")
    assert len(incident["text"].splitlines()) <= 24


@pytest.mark.full
def test_signature_of_the_live_run(analyze, sandbox, programs, mpi, pace):
    job = sandbox.watch(mpi.launch(2, programs.build("send_first.cpp", mpi)),
                        pace.blocked)
    job.wait_for_stderr("is hung")
    stacks = "".join(
        subprocess.run(["gdb", "-batch", "-p", str(job.rank_pid(rank)), "-ex",
                        "thread apply all bt"], capture_output=True, text=True,
                       check=True, timeout=60).stdout
        for rank in range(2))
    job.popen.terminate()
    live, pasted = job.report["incidents"][0], analyze(stacks)
    assert (pasted["kind"], pasted["signature"]) == (
        live["kind"], live["signature"])


@pytest.mark.parametrize("frame", ["#0  0x4011 in", "0x0000000000004011 in"])
def test_a_number_with_no_space_hides_no_frame(analyze, frame):
    incident = analyze("Program received signal SIGFPE, Arithmetic exception."
                       f"\n34:{frame} stripe () from /lib/libio.so.1\n")
    assert (incident["kind"], incident["culprit_ranks"]) == ("crash", "34")
    assert incident["groups"][0]["frames"][0]["function"] == "stripe"
