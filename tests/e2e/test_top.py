"""Jobs' activity over time, and `jobpulse top` on a real terminal."""
import json
import os
import pwd
import re
import signal
import statistics

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from harness.programs import INCLUDE, SOURCES
from harness.report import parse_as
from harness.terminal import Terminal

JOB = ("--job-id", "42")
COLOUR = re.compile(r"\x1b\[(\d+;)*3[1-7]m")

as_root = pytest.mark.parametrize("user", ["root"])


def start_ranks(sandbox, count, size):
    """The first count ranks of a world that has no MPI, and steps."""
    sandbox.write("jobpulse.py",
                  (INCLUDE / "jobpulse.py").read_text())
    sandbox.write("busybody.py", (SOURCES / "busybody.py").read_text())
    return [sandbox.start(["python3", "busybody.py"], env={
        "PMI_RANK": rank, "PMI_SIZE": size, "PMI_JOBID": "7.0"})
        for rank in range(count)]


@pytest.fixture
def ranks(sandbox, services):
    services.start_daemon()
    services.start_agent(*JOB)
    return start_ranks(sandbox, 2, 2)


def await_world(sandbox, what, test=bool):
    def find():
        asked = sandbox.jobpulse("top", "42", "--json", "-")
        return asked.status == 0 and next(
            filter(test, parse_as("activity", asked.stdout)["worlds"]), None)
    return wait_until(find, what)


def measured(world, name):
    return [value for value in world["series"].get(name, {}).get("values", ())
            if value is not None]


def states_now(world):
    return {each["state"]: each["ranks"] for each in world.get("now", ())}


def assert_restored(terminal):
    terminal.enter("clear; stty -a | grep -o ' -*\\(echo\\|icanon\\) '")
    terminal.await_text(" icanon", " echo", "ready>", absent="stty")
    assert terminal.tell("alternate_on") == "0"
    assert terminal.tell("cursor_flag") == "1"


def test_without_services_it_says_what_works(sandbox, services):
    asked = sandbox.jobpulse("top")
    assert (asked.status, asked.stdout) == (1, "")
    assert "no jobpulse-agent runs" in asked.stderr
    assert "jobpulse run" in asked.stderr
    assert sandbox.jobpulse("top", "1", "2").status == 2


def test_a_hang_is_followed_on_a_terminal(sandbox, services, programs):
    mpi = MPIS["mpich"]
    services.start_daemon()
    services.start_agent(*JOB)
    terminal = Terminal(sandbox)
    terminal.enter("jobpulse top")
    terminal.await_text("No running jobs.")
    job = sandbox.start(
        mpi.launch(2, programs.build("collectives.c", mpi), 600))
    job.wait_for_stdout("running")
    terminal.await_text("> 42")
    terminal.press("Enter")
    terminal.await_text("Job 42:", "2 ranks: 0-1")
    os.kill(job.rank_pid(1), signal.SIGSTOP)
    screen = terminal.await_text("job 42 is hung", "0 wt")
    assert re.search(r"t stopped +1 rank: 1", screen)
    assert COLOUR.search(terminal.screen(escapes=True))
    terminal.press("G")
    terminal.await_text("MPI_Allreduce")
    terminal.press("Escape")
    terminal.await_text("1 job: 1 hung", "rank stuck")
    terminal.press("q")
    terminal.await_text("ready>")
    assert_restored(terminal)
    stored = services.await_row("activity", "the activity of the incident")
    assert "t" in stored["charts"][0]["whole"][2]
    assert "activity" not in json.loads(
        sandbox.jobpulse("show", "42", "--json", "-").stdout)


def test_a_dumb_terminal_gets_one_frame_with_the_user(sandbox, ranks):
    await_world(sandbox, "the world")
    [entry] = json.loads(sandbox.jobpulse("top", "--json", "-").stdout)["jobs"]
    assert entry["job"]["user"] == pwd.getpwuid(entry["job"]["uid"]).pw_name
    terminal = Terminal(sandbox)
    terminal.enter("TERM=dumb jobpulse top; echo =$?")
    assert "warning" not in terminal.await_text("1 job", "=0")


@pytest.mark.full
def test_rates_are_what_the_ranks_do(sandbox, services, ranks):
    world = await_world(sandbox, "the rates", lambda world: len(
        measured(world, "progress")) >= 7 and measured(world, "network"))
    assert states_now(world) == {"a": "0-1"}
    assert world["series"]["progress"]["unit"] == "steps/s"
    for name, rate in (("progress", 10), ("read", 4e6), ("written", 2e6),
                       ("network", 2e6)):
        assert statistics.median(measured(world, name)) == pytest.approx(
            rate, rel=0.25)
    assert services.rows("activity") == []


@pytest.mark.full
@as_root
def test_activity_outlasts_a_restart_and_the_job(sandbox, services, ranks):
    before = await_world(sandbox, "some", lambda world: world["columns"] > 2)
    services.daemon.popen.terminate()
    services.daemon.wait()
    services.start_daemon()
    after = await_world(sandbox, "more", lambda world: "a" in states_now(world)
                        and world["columns"] > before["columns"] + 1)
    assert after["start"] == before["start"]
    assert after["rows"][0]["states"].startswith(before["rows"][0]["states"])

    sandbox.write("stop", "")
    await_world(sandbox, "its end", lambda world: "x" in states_now(world)
                and len(states_now(world)) == 1)
    sandbox.jobpulse("hook", "epilog",
                     env={"SLURM_JOB_ID": 42, "SLURM_JOB_UID": 0})
    services.await_row("jobs", "the end", lambda job: job["ended"])
    services.daemon.popen.terminate()
    services.daemon.wait()
    services.start_daemon()
    stored = await_world(sandbox, "the stored job")
    assert (stored["start"], "now" in stored) == (before["start"], False)
    assert stored["rows"][1]["states"].endswith("x")
    shown = sandbox.jobpulse("top", "42").stdout
    assert "Job 42: ended" in shown and "peak" in shown

    other = pwd.getpwnam("daemon")
    sandbox.tmp.parent.chmod(0o755)
    hidden = sandbox.jobpulse("top", "42", "--user", sandbox.account.pw_uid,
                              user=other.pw_uid, group=other.pw_gid)
    assert (hidden.status, hidden.stdout) == (1, "")
    assert "there is no job '42'" in hidden.stderr


@pytest.mark.full
def test_a_run_keeps_its_calls_for_a_saved_page(sandbox, programs):
    mpi = MPIS["mpich"]
    job = sandbox.watch(mpi.launch(2, programs.build("collectives.c", mpi), 3),
                        probe="on")
    assert "activity" not in job.report
    assert sandbox.jobpulse("show", "last", "--html", "a.html").status == 0
    assert re.search(r'"unit": ?"calls\\?/s"',
                     (sandbox.directory / "a.html").read_text())


@pytest.mark.full
def test_one_stopped_rank_of_100000_is_seen(sandbox, services):
    services.start_daemon()
    services.start_agent(*JOB)
    ranks = start_ranks(sandbox, 3, 100_000)
    await_world(sandbox, "all", lambda world: states_now(world) == {
        "a": "0-2", ".": "3-99999"})
    os.kill(ranks[1].pid, signal.SIGSTOP)
    world = await_world(sandbox, "the stop",
                        lambda world: world["rows"][0]["states"][-1:] == "t")
    assert (len(world["rows"]), world["rows"][0]["ranks"]) == (128, "0-781")
    shown = sandbox.jobpulse("top", "42").stdout
    assert " 0 t..." in shown


@pytest.mark.full
def test_the_terminal_is_restored(sandbox, ranks):
    await_world(sandbox, "the world")
    terminal = Terminal(sandbox)
    terminal.enter("jobpulse top")
    terminal.await_text("> 42")
    terminal.press("C-z")
    terminal.await_text("Stopped")
    assert_restored(terminal)
    terminal.enter("fg")
    terminal.await_text("> 42")
    terminal.press("?")
    terminal.await_text("Keys")
    terminal.press("C-c")
    terminal.await_text("ready>")
    assert_restored(terminal)
    for number in signal.SIGTERM, signal.SIGHUP:
        terminal.enter("sh -c 'echo $$ >pid; exec jobpulse top'; echo =$?")
        terminal.await_text("> 42")
        os.kill(int((sandbox.directory / "pid").read_text()), number)
        terminal.await_text(f"={128 + number}")
        assert_restored(terminal)
    terminal.enter("TERM=nonesuch jobpulse top; echo =$?")
    terminal.await_text("one frame", "1 job", "=0")
    assert_restored(terminal)


@pytest.mark.full
def test_plain_and_small_terminals(sandbox, ranks):
    await_world(sandbox, "rates", lambda world: measured(world, "read"))
    terminal = Terminal(sandbox)
    terminal.enter("NO_COLOR=1 LC_ALL=C jobpulse top 42")
    assert terminal.await_text("= advancing", "read").isascii()
    assert not COLOUR.search(terminal.screen(escapes=True))
    for columns, rows in (1, 1), (200, 60), (8, 3), (40, 14):
        terminal.resize(columns, rows)
        terminal.press("j", "Tab", "k")
    terminal.await_text("Job 42: advancing", "q quit")
    terminal.press("Escape")
    terminal.resize(24, 6)
    terminal.await_text("> 42", "advancing", absent="USER")


@pytest.mark.full
def test_a_daemon_that_goes_away_is_tried_again(sandbox, services, ranks):
    await_world(sandbox, "the world")
    terminal = Terminal(sandbox)
    terminal.enter("jobpulse top")
    terminal.await_text("> 42")
    services.daemon.popen.send_signal(signal.SIGSTOP)
    terminal.await_text(" s old")
    terminal.press("?")
    terminal.await_text("Keys")
    terminal.press("Escape")
    services.daemon.popen.kill()
    terminal.await_text("Trying again", "> 42")
    services.daemon.wait()
    services.start_daemon()
    terminal.await_text("> 42", absent="Trying again")


@pytest.mark.full
@as_root
def test_names_stay_text_and_the_choice_scrolls(sandbox, services):
    services.start_daemon()
    services.start_agent()
    names = ["\x1b]0;owned\x07\x1b[2J", "気象モデル", "%s%n", *["x"] * 9]
    for number, name in enumerate(names, 1):
        assert sandbox.jobpulse("hook", "prolog", env={
            "SLURM_JOB_ID": number, "SLURM_JOB_NAME": name,
            "SLURM_JOB_UID": sandbox.account.pw_uid}).status == 0
    terminal = Terminal(sandbox, rows=10)
    terminal.enter("jobpulse top")
    terminal.await_text("12 jobs", "?]0;owned??[2J", "気象モデル", "%s%n")
    assert terminal.tell("pane_title") != "owned"
    assert "\x1b" not in sandbox.jobpulse("top", "1").stdout
    terminal.press("G", "k", "Up", "Down")
    terminal.await_text("> 11", absent="owned")
    terminal.press("Enter")
    terminal.await_text("Job 11:")
    terminal.press("q")
    terminal.enter("LC_ALL=C jobpulse top")
    assert terminal.await_text("12 jobs", "?" * 10).isascii()
