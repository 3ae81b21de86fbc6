"""`jobpulse analyze` on text as it arrives: mailed, mangled, or in folders."""
import gzip
import json
import os
import re
from pathlib import Path

import pytest

from harness.damage import DAMAGE
from harness.report import parse_report

TRACES = Path(__file__).parent / "traces"
FIXTURES = sorted(str(path.relative_to(TRACES))
                  for folder in ("real", "typed", "mails")
                  for path in (TRACES / folder).rglob("*.txt"))
QUICK = "real/gstack.txt"


def fixture(name):
    return (TRACES / name).read_text()


def save(sandbox, name, content):
    path = sandbox.write(name, "")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def analyze(sandbox, content):
    path = save(sandbox, "paste", content)
    run = sandbox.jobpulse("analyze", "--json", "-", path)
    assert run.stderr == ""
    return run.stdout


def diagnose_mail(sandbox, name):
    report = parse_report(analyze(sandbox, fixture(f"mails/{name}.txt")))
    [incident] = report["incidents"]
    return incident, report["input"]


def functions(group):
    return [frame["function"] for frame in group["frames"]]


def test_one_stack_from_a_checkpoint_names_no_culprit(sandbox):
    incident, _ = diagnose_mail(sandbox, "checkpoint-hang")
    [group] = incident["groups"]
    assert (group["call"], group["ranks"]) == ("MPI_Bcast", "")
    assert "iohdf5::write_checkpoint" in functions(group)
    assert (incident["culprit_ranks"], group["culprit"]) == ("", False)
    assert "gdb" in incident["collect_command"]


def test_a_stall_in_the_transport_and_a_quoted_copy(sandbox):
    incident, read = diagnose_mail(sandbox, "alltoallv-hang")
    [group] = incident["groups"]
    assert incident["kind"] == "collective_stall"
    assert incident["transport"] == "libpsm2.so.2"
    assert (group["call"], group["count"]) == ("MPI_Alltoallv", 4)
    assert (group["ranks"], read["repeats"]) == ("", 1)


def test_a_mismatch_that_follows_nodes(sandbox):
    incident, _ = diagnose_mail(sandbox, "restart-mismatch")
    assert incident["kind"] == "collective_mismatch"
    assert {group["call"]: group["ranks"] for group in incident["groups"]} == {
        "MPI_Bcast": "0-1", "MPI_Allreduce": "2-7"}
    assert incident["split_follows_nodes"]
    assert "restart::read_restart" in json.dumps(incident["parting_frame"])


def test_the_launcher_blames_a_bystander(sandbox):
    incident, _ = diagnose_mail(sandbox, "wrong-rank-blamed")
    groups = {group["ranks"]: group for group in incident["groups"]}
    assert (incident["kind"], incident["signal"]) == ("crash", "SIGFPE")
    assert incident["culprit_ranks"] == "34"
    top = groups["34"]["frames"][0]
    assert top["function"] == "ADIOI_LUSTRE_Get_striping_info"
    assert top["module"] == "libmpi.so.12"
    assert groups["19"]["ending"] == "bystander"


def test_a_variable_called_rank_heads_no_trace(sandbox):
    text = fixture("real/gdb-full.txt") + fixture("real/gdb-ranks/rank1.txt")
    [incident] = parse_report(analyze(sandbox, text))["incidents"]
    assert [group["ranks"] for group in incident["groups"]] == ["", ""]


def result(sandbox, content):
    """All but what counts lines, which damage adds and removes."""
    text = analyze(sandbox, content)
    report = json.loads(re.sub(r"\bline \d+", "line", text))
    del report["input"]["lines"], report["input"]["lines_not_understood"]
    return report


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=() if name == QUICK else pytest.mark.full)
    for name in FIXTURES])
def test_damage_changes_nothing(sandbox, name):
    text = fixture(name)
    clean = result(sandbox, text)
    text = re.sub("\x1b\\[[0-9;]*m", "", text)
    kinds = set(DAMAGE)
    if "\n>" in text:
        # These would leave the marks of quoting in mid-line.
        kinds -= {"one-line", "reflowed", "timestamps"}
    assert [kind for kind in sorted(kinds)
            if result(sandbox, DAMAGE[kind](text)) != clean] == []


def test_standard_input(sandbox):
    path = save(sandbox, "log", DAMAGE["utf-16"](fixture("real/gstack.txt")))
    piped = sandbox.start(["sh", "-c", "cat log | jobpulse analyze --json -"])
    piped.wait()
    named = sandbox.jobpulse("analyze", "--json", "-", path)
    assert parse_report(piped.stdout) == parse_report(named.stdout)


def test_a_folder_is_read_in_order_and_says_what_it_left_out(sandbox):
    trace = fixture("real/gdb-ranks/rank2.txt")
    save(sandbox, "job/deep/down/stack.txt", trace)
    save(sandbox, "job/old10.gz", gzip.compress(trace.encode()))
    save(sandbox, "job/old9.bin", bytes(range(256)))
    os.truncate(save(sandbox, "job/core", b"\x7fELF"), 4 << 30)
    os.mkfifo(sandbox.directory / "job/pipe")
    os.symlink(".", sandbox.directory / "job/loop")
    run = sandbox.jobpulse("analyze", "--json", "-", "job")
    assert parse_report(run.stdout)["input"]["traces"] == 1
    assert re.findall(r"'job/(.*)': ([^,\n]*)", run.stderr) == [
        ("loop", "a link"), ("pipe", "not a regular file"),
        ("core", "a program or a core file"), ("old9.bin", "a binary file"),
        ("old10.gz", "a compressed file")]


@pytest.mark.parametrize("name, complaint", [
    ("absent", "cannot read absent: No such file"),
    ("log.gz", "log.gz is a compressed file"),
    ("huge.log", "huge.log takes the input past the limit of 1 GiB"),
])
def test_what_cannot_be_read_is_refused(sandbox, name, complaint):
    save(sandbox, "log.gz", gzip.compress(b"#0 0x4 in main ()"))
    os.truncate(save(sandbox, "huge.log", "step 1\n"), (1 << 30) + 1)
    run = sandbox.jobpulse("analyze", name)
    assert (run.status, run.stdout) == (1, "")
    assert complaint in run.stderr
