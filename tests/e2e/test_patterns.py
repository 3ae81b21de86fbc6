"""`jobpulse history` filters, groups by signature and ranks nodes."""
import contextlib
import json
import os
import pwd
import sqlite3

import pytest

from harness import past
from harness.mpi import MPIS
from harness.past import incident, job
from harness.report import parse_as

OTHER = pwd.getpwnam("daemon")
MPICH = "/usr/lib/libmpich.so.12"

needs_root = pytest.mark.skipif(
    os.getuid() != 0 and os.environ.get("CI") != "true",
    reason="acts as several users, which needs pytest to be root")


def recurring(uid):
    """61 runs of app on pairs of nodes: 7 hang, 6 of those on n17. And one
    crash of another program, on a node that was used once."""
    def pair(hour):
        return [f"n{1 + hour % 8}", f"n{9 + hour % 9}"]
    crash = incident("crash", "c" * 16, stalled_seconds=0,
                     culprit_nodes=["rare"])
    return ([job(hour, uid, pair(hour), library=MPICH) for hour in range(20)]
            + [job(hour, uid, pair(hour)) for hour in range(20, 54)]
            + [job(hour, uid, [f"n{hour - 53}", "n17"], incident())
               for hour in range(54, 60)]
            + [job(60, uid, ["n7", "n9"], incident()),
               job(61, uid, ["n8", "rare"], crash, executable="/opt/other")])


def ask(sandbox, view, *arguments, **options):
    asked = sandbox.jobpulse("history", "--by", view, *arguments, "--json", "-",
                             **options)
    assert (asked.status, asked.stderr) == (0, "")
    return parse_as(f"{view}_list", asked.stdout)


def listed(sandbox, *arguments, **options):
    asked = sandbox.jobpulse("history", *arguments, "--json", "-", **options)
    assert (asked.status, asked.stderr) == (0, "")
    return [each["job"]["id"] for each in json.loads(asked.stdout)["reports"]]


def patterns(sandbox, *arguments, **options):
    return [row["pattern"] for row in
            ask(sandbox, "signature", *arguments, **options)["signatures"]]


@pytest.fixture(params=[pytest.param("run", marks=pytest.mark.full), "cluster"])
def keep(request, sandbox):
    """Puts jobs where one of the two sources has them."""
    if request.param == "run":
        return lambda jobs: past.write_runs(sandbox, jobs)
    return lambda jobs: past.serve(request.getfixturevalue("services"), jobs)


def test_a_recurring_hang_shows_its_library_and_its_node(sandbox, keep):
    keep(recurring(sandbox.account.pw_uid))
    pattern = ("7 of 61 runs, always libmpi.so.40, 6 of them on n17; "
               "not in 20 runs with libmpich.so.12")
    answer = ask(sandbox, "signature")
    hang, crash = answer["signatures"]
    assert (hang["pattern"], hang["core_hours"]) == (pattern, 7 * 8 * 0.5)
    assert hang["nodes"][0] == dict(name="n17", runs=6, of_runs=12)
    assert hang["latest"]["job"] == "j60"
    assert crash["pattern"] == "1 of 1 run, with libmpi.so.40"
    assert answer["totals"] == dict(runs=62, runs_with_incidents=8, incidents=8,
                                    core_hours=28, expired=None)
    text = sandbox.jobpulse("history", "--by", "signatures").stdout
    assert f"f2f2f2f2  collective_stall in app\n  {pattern}\n" in text
    assert "8 incidents in 8 of 62 runs, and 28.0 core-hours hung" in text

    nodes = ask(sandbox, "node")["nodes"]
    first, rare = nodes[0], next(n for n in nodes if n["node"] == "rare")
    assert (first["node"], first["observed"], first["runs"]) == ("n17", 3, 12)
    assert first["expected"] == pytest.approx(12 * 8 / 62 / 2, abs=1e-4)
    assert rare["ratio"] > first["ratio"] > first["score"] > 1 > rare["score"]
    assert (rare["as_culprit"], rare["stands_out"]) == (1, False)
    assert ask(sandbox, "node", "--node", "N17")["nodes"] == [first]


def test_filters_apply_before_the_limit(sandbox, keep):
    keep(recurring(sandbox.account.pw_uid)[50:])
    for arguments, ids in [
            (["--kind", "Collective Stall"], ["j60", "j59"]),
            (["--kind", "deadlock", "--kind", "crash"], ["j61"]),
            (["--signature", "F2F", "--node", "n[1-2],x"], ["j55", "j54"]),
            (["--executable", "oth*"], ["j61"]),
            (["--executable", "./app"], ["j60", "j59"]),
            (["--executable", "' OR 1 --"], []),
            (["--until", "2100-01-03 09:00"], ["j51", "j50"]),
            (["--since", "2100-01-03T13:30Z"], ["j61"]),
            (["--until", "yesterday"], [])]:
        assert listed(sandbox, *arguments, "--limit", "2",
                      env={"TZ": "XXX-05:30"}) == ids, arguments
    answer = ask(sandbox, "incident", "--node", "n17", "--limit", "2")
    assert [(row["job"], row["core_hours"]) for row in answer["incidents"]
            ] == [("j59", 4), ("j58", 4)]
    assert answer["more"]
    assert patterns(sandbox, "--since", "2100-01-03T11:30Z", "--kind",
                    "collective_stall") == ["2 of 2 runs, always libmpi.so.40"]


@pytest.mark.parametrize("arguments, words", [
    (["--kind", "dedlock"], "--kind: there is no kind 'dedlock'; the nearest "
                            "is deadlock"),
    (["--kind", "mismatch"], "nearest is collective_mismatch"),
    (["--since", "2026-02-30"], "--since: expected 2026-03-01"),
    (["--since", "1d", "--until", "2d"], "end before it begins"),
    (["--node", "n[3-"], "--node: expected rising ranges"),
    (["--node", " "], "--node: it is empty"),
    (["--signature", "xyz"], "hexadecimal"),
    (["--by", "colour"], "signature or node")])
def test_a_wrong_filter_is_explained(sandbox, arguments, words):
    asked = sandbox.jobpulse("history", *arguments)
    assert (asked.status, asked.stdout) == (2, "")
    assert words in asked.stderr


def test_a_pattern_says_no_more_than_is_known(sandbox):
    uid = sandbox.account.pw_uid
    mixed = incident(signature="a" * 16)
    past.write_runs(sandbox, [
        job(0, uid, ["pc"], noted=False),
        job(1, uid, ["pc"], noted=False, command="another"),
        job(2, uid, ["pc"], incident(), incident(), noted=False),
        job(3, uid, ["pc"], incident(), noted=False, library=None),
        job(4, uid, ["pc"], mixed, executable="/b", library="/1/libmpi.so"),
        job(5, uid, ["pc"], mixed, executable="/b", library="/2/libmpi.so"),
        job(6, uid, ["pc"], incident(signature="b" * 16, context={}),
            noted=False, command=None)])
    assert patterns(sandbox) == [
        "2 of at least 2 runs, 1 with /1/libmpi.so, 1 with /2/libmpi.so",
        "2 of at least 3 runs, 1 with libmpi.so.40", "1 run"]
    assert listed(sandbox, "--executable", "app") == ["j3", "j2", "j0"]
    assert [row["id"] for row in ask(sandbox, "incident")["incidents"]
            ] == [1, 1, 1, 1, 2, 1]


@needs_root
def test_users_count_only_their_own_jobs(sandbox, services):
    own = sandbox.account.pw_uid
    past.serve(services, recurring(own) + [
        job(70, OTHER.pw_uid, ["n17"], incident()),
        job(71, OTHER.pw_uid, ["n17"])])
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        database.executescript(
            "INSERT INTO daily_jobs VALUES ('2099-12-01', 40, 2);"
            "INSERT INTO daily_incidents"
            " VALUES ('2099-12-01', 'deadlock', '', 2, 7200)")
    sandbox.tmp.parent.chmod(0o755)
    other = dict(user=OTHER.pw_uid, group=OTHER.pw_gid, extra_groups=[])
    root = dict(user=0, group=0)
    assert patterns(sandbox, **other) == ["1 of 2 runs, with libmpi.so.40"]
    assert patterns(sandbox, "--user", own, **other) == []
    assert listed(sandbox, "--node", "n17", **other) == ["j71", "j70"]
    assert len(ask(sandbox, "incident", **other)["incidents"]) == 1
    answer = ask(sandbox, "node", **other)
    assert [(n["node"], n["runs"]) for n in answer["nodes"]] == [("n17", 2)]
    assert (answer["totals"]["runs"], answer["totals"]["expired"]) == (2, None)

    assert patterns(sandbox, **root)[0].startswith("8 of 63 runs")
    assert ask(sandbox, "node", **root)["totals"]["expired"] == dict(
        runs=40, incidents=2, core_hours=2, last_day="2099-12-01")
    assert ask(sandbox, "node", "--since", "2099-12-02T00:00Z",
               **root)["totals"]["expired"] is None


def test_both_sources_are_told_apart_and_text_stays_text(sandbox, services):
    uid, escape = sandbox.account.pw_uid, "\x1b[2J\t'\n"
    jobs = [job(0, uid, [escape], incident(summary=escape), id=escape,
                executable=escape, library=escape)]
    past.write_runs(sandbox, jobs)
    past.serve(services, jobs)
    for view in "incident", "signature", "node":
        text = sandbox.jobpulse("history", "--by", view).stdout
        assert text.count("?[2J?'?") >= 2 and "\x1b" not in text
        assert "With jobpulse run:" in text and "On the cluster:" in text
        answer = ask(sandbox, view)
        assert [row["source"] for row in answer[view + "s"]] == ["run",
                                                                 "cluster"]
    assert answer["totals"]["core_hours"] == 8


@pytest.mark.full
def test_a_long_list_comes_in_pages(sandbox, services):
    uid = sandbox.account.pw_uid
    past.serve(services, [
        job(hour, uid, [f"n{hour}"], *[
            incident(signature=f"{3 * hour + i:016x}") for i in range(3)])
        for hour in range(400)])
    for view, member in ("incident", "id"), ("signature", "signature"):
        answer = ask(sandbox, view, "--limit", "5000")
        rows = [row[member] for row in answer[view + "s"]]
        assert (len(rows), len(set(rows)), answer["more"]) == (1200, 1200,
                                                               False)


@pytest.mark.full
def test_a_healthy_run_notes_its_program(sandbox, programs):
    mpi = MPIS["mpich"]
    program = programs.build("collectives.c", mpi)
    report = sandbox.watch(mpi.launch(2, program, 3)).report
    world, = report["worlds"]
    assert world["executable"] == os.path.realpath(program)
    assert "libmpich" in world["mpi_library"]
    assert listed(sandbox, "--executable", program) == [report["job"]["id"]]
