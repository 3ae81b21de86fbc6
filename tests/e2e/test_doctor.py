"""jobpulse doctor: each check, passing and failing."""
import contextlib
import os
import pwd
import shutil
import signal
import sqlite3
import subprocess

import pytest

from harness.process import wait_until
from harness.receiver import TOKEN, Receiver
from harness.report import parse_as

OTHER = pwd.getpwnam("daemon")
AS_OTHER = dict(user=OTHER.pw_uid, group=OTHER.pw_gid, extra_groups=[],
                cwd="/")
HOOKS = os.path.dirname(__file__) + "/../../etc/hooks/slurm/"

full = pytest.mark.full
as_root = pytest.mark.parametrize("user", ["root"])
pytestmark = pytest.mark.skipif(
    os.getuid() != 0 and os.environ.get("CI") != "true",
    reason="acts as several users, which needs pytest to be root")


class Checkup:
    def __init__(self, process):
        status = process.wait()
        self.text = process.stdout
        whole = parse_as("checkup", self.text)
        self.status = whole["status"]
        self.checks = {each["name"]: each for each in whole["checks"]}
        assert (status, process.stderr) == (self.status == "problem", "")
        for each in whole["checks"]:
            assert bool(each["mend"]) == (each["status"] in ("warning",
                                                             "problem"))

    def expect(self, name, status, message="", mend=""):
        check = self.checks[name]
        assert check["status"] == status, check
        assert message in check["message"] and mend in (check["mend"] or "")
        return self


@pytest.fixture
def doctor(sandbox, services):
    """Runs it with the settings of services, which are not started."""
    sandbox.env["SLURM_CONF"] = sandbox.directory / "slurm.conf"

    def run(*arguments, prefix=(), **options):
        return Checkup(sandbox.start(
            [*prefix, sandbox.bin / "jobpulse", "doctor", "--json", "-",
             *arguments], **options))
    return run


@pytest.fixture
def alone(doctor, services):
    """Likewise, for someone who has no services."""
    os.unlink(services.settings["key_file"])
    return doctor


@pytest.fixture
def running(doctor, services):
    services.start_daemon()
    services.start_agent()
    return doctor


@pytest.fixture
def own_bin(sandbox):
    """A copy of the programs, to be damaged."""
    sandbox.bin = shutil.copytree(sandbox.bin, sandbox.tmp / "bin",
                                  copy_function=os.link)
    return sandbox.bin


def replace(path, script):
    path.unlink()
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_a_scientist_needs_no_services(sandbox, alone):
    def files():
        return sorted(path for path in sandbox.directory.parent.rglob("*")
                      if path.parent.name != "logs")

    before = files()
    checkup = alone()
    assert checkup.status == "ok" and files() == before
    for name in ("kernel", "samples", "breakpoints", "memory", "processes",
                 "programs", "probe", "settings", "history"):
        checkup.expect(name, "ok")
    checkup.expect("rung", "ok", "tripwires")
    checkup.expect("tracepoints", "skipped", "--probe on")
    checkup.expect("agent", "skipped", "not set up")
    lines = sandbox.jobpulse("doctor").stdout.splitlines()
    assert len(lines) <= 24 and lines[-1] == "No problems, no warnings."


@full
def test_without_perf_events_the_probe_serves(alone, programs, own_bin):
    refuse = [programs.build("refuse_perf.c")]
    (alone(prefix=refuse).expect("samples", "warning", "denied", "seccomp")
     .expect("breakpoints", "skipped").expect("rung", "ok", "probe"))
    replace(own_bin / "libjobpulse-probe.so", "")
    (alone(prefix=refuse).expect("probe", "warning", "does not load")
     .expect("rung", "warning", "proc"))


@full
def test_perf_events_that_are_switched_off(doctor, services):
    services.configure(**{"agent.perf_events": False})
    services.start_daemon()
    services.start_agent()
    (doctor().expect("rung", "warning", "agent.perf_events")
     .expect("agent", "warning", "no tripwires"))


@full
def test_an_old_kernel(alone):
    alone(prefix=["setarch", "--uname-2.6"]).expect("kernel", "warning", "2.6")


@full
def test_memory_that_cannot_be_read(alone, own_bin):
    agent = own_bin / "jobpulse-agent"
    shutil.copy(agent, own_bin / "copy")
    (own_bin / "copy").replace(agent).chmod(0o711)
    # The kernel shields a program that its user cannot read.
    alone().expect("memory", "problem", "denied", "chmod 755")


@full
@pytest.mark.parametrize("refused, check, status, mend", [
    ("breakpoints", "breakpoints", "warning", "--probe on"),
    ("breakpoints", "rung", "warning", "--probe on"),
    ("other_memory", "memory", "warning", "ptrace"),
    ("own_processes", "processes", "problem", "mount"),
    ("tracepoints", "tracepoints", "warning", "tracefs"),
])
@as_root
def test_refusals_that_no_test_can_cause(alone, own_bin, refused, check, status,
                                         mend):
    agent = own_bin / "jobpulse-agent"
    os.link(agent, own_bin / "real")
    replace(agent, f"""{own_bin}/real "$@" |
            sed 's/"{refused}": null/"{refused}": "refused"/'""")
    alone().expect(check, status, mend=mend)


@full
@as_root
def test_hidepid(sandbox, alone):
    script = ("mount -t proc -o hidepid=2 proc /proc && "
              f"setpriv --reuid {OTHER.pw_uid} --regid {OTHER.pw_gid} "
              '--clear-groups "$@"; exit $?')
    share(sandbox)
    alone(prefix=["unshare", "-mpf", "sh", "-c", script, "sh"]).expect(
        "processes", "ok", "hidepid")


@full
def test_missing_and_mismatched_programs(alone, own_bin):
    replace(own_bin / "jobpulsed", "echo jobpulsed 0.0.1")
    alone().expect("programs", "problem", "0.0.1").expect("samples", "ok")
    (own_bin / "jobpulse-agent").unlink()
    (alone().expect("programs", "problem", "jobpulse-agent")
     .expect("samples", "skipped").expect("probe", "ok"))


@full
def test_py_spy(sandbox, services, alone):
    path = sandbox.directory / "py-spy"
    services.configure(**{"agent.py_spy": str(path)})
    alone().expect("py-spy", "warning", "no program", "agent.py_spy")
    sandbox.write(path, "#!/bin/sh\n", 0o755)
    alone().expect("py-spy", "ok", str(path))
    path.chmod(0o777)
    alone().expect("py-spy", "warning", "another user", "chmod")


def test_wrong_settings_and_an_unwritable_history(sandbox, alone):
    sandbox.state_home.chmod(0o500)
    (alone("--config", sandbox.write("bad.yaml", "\ndetect.io_afer: 1\n"))
     .expect("settings", "problem", "bad.yaml:2: unknown key")
     .expect("history", "problem", "denied", "XDG_STATE_HOME")
     .expect("samples", "ok").expect("key", "skipped", "settings"))


@full
def test_settings_from_a_pipe_reach_every_check(services, alone):
    services.configure(**{"agent.py_spy": "off"})
    with subprocess.Popen(["cat", services.config],
                          stdout=subprocess.PIPE) as cat:
        os.fchmod(cat.stdout.fileno(), 0o644)
        checkup = alone("--config", "/dev/stdin", stdin=cat.stdout)
    checkup.expect("settings", "ok").expect("py-spy", "skipped", "off")


@full
def test_a_dead_file_system_is_named(alone, fuse):
    fuse.freeze()
    (alone(env={"XDG_STATE_HOME": fuse.path / "state"})
     .expect("history", "problem", f"gave up waiting for {fuse.path}")
     .expect("rung", "ok"))


def share(sandbox):
    """Lets other users reach the sandbox's files."""
    sandbox.directory.parent.chmod(0o755)


def install_hooks(sandbox, text="Prolog={0}/slurm-prolog\n"
                                "Epilog={0}/slurm-epilog\n"):
    for name in ("prolog", "epilog"):
        with open(HOOKS + name) as shipped:
            sandbox.write(f"hooks/slurm-{name}", shipped.read(), 0o755)
    sandbox.write("slurm.conf", text.format(sandbox.directory / "hooks"))
    return sandbox.directory / "hooks"


@as_root
def test_a_sound_cluster(sandbox, services, doctor):
    with contextlib.closing(Receiver().start()) as receiver:
        services.configure(**{"webhooks.ops.url": receiver.url})
        install_hooks(sandbox)
        services.start_daemon()
        services.start_agent()
        checkup = doctor()
        assert {name for name, check in checkup.checks.items()
                if check["status"] != "ok"} <= {"py-spy"}
        checkup.expect("key", "ok", "and the daemon's")
        assert TOKEN not in checkup.text and receiver.requests == []
        doctor("--test-webhooks").expect("webhooks", "ok", "was delivered")
        assert receiver.accepted(1)[0]["type"] == "alert.test"
    share(sandbox)
    (doctor(**AS_OTHER).expect("key", "skipped", "closed to you")
     .expect("daemon", "ok").expect("webhooks", "skipped", "admins"))


def test_the_link_is_followed_step_by_step(sandbox, services, doctor):
    (doctor().expect("agent", "problem", "no jobpulse-agent", "start")
     .expect("daemon", "skipped").expect("key", "ok"))
    services.start_agent(connected=False)
    (doctor().expect("agent", "ok").expect("spool", "ok")
     .expect("daemon", "problem", "refused", "start jobpulsed"))
    other = services.make_key("other.key")
    services.launch("jobpulsed", "--set", f"key_file={other}")
    services.agent.wait_for_stderr("same cluster key")
    (doctor().expect("key", "problem", "not the daemon's", "scp")
     .expect("daemon", "problem", "handshake"))
    shutil.copy(other, services.settings["key_file"])
    doctor().expect("key", "warning", "has changed", "reload")


def test_loose_permissions(services, doctor):
    os.chmod(services.settings["key_file"], 0o644)
    services.spool.mkdir()
    services.spool.chmod(0o777)
    services.database.touch()  # as root
    (doctor().expect("key", "problem", "others have access", "640")
     .expect("spool", "problem", "others can write", "chmod go-w")
     .expect("database", "problem", "cannot write", "chown"))
    os.unlink(services.settings["key_file"])
    doctor().expect("key", "problem", "there is no", "key create")


@full
def test_a_closed_socket(services, running):
    os.chmod(services.settings["agent.socket"], 0)
    running().expect("agent", "problem", "denied", "chmod 666")


@full
@pytest.mark.parametrize("name", ["agent", "daemon"])
def test_a_stuck_service(services, running, name):
    os.kill(getattr(services, name).pid, signal.SIGSTOP)
    running().expect(name, "problem", "no answer", "restart")


@full
def test_a_locked_database(services, running):
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        database.execute("BEGIN IMMEDIATE")
        running().expect("database", "problem", "cannot write", "lock")
    running().expect("database", "ok")


@full
def test_full_disks(services, doctor, disk):
    services.configure(**{"daemon.database": str(disk.path / "jobpulse.db"),
                          "agent.spool": str(disk.path / "spool")})
    services.start_daemon()
    services.start_agent()
    disk.fill()
    (doctor(env={"XDG_STATE_HOME": disk.path})
     .expect("history", "problem", "is full")
     .expect("spool", "problem", "is full")
     .expect("database", "problem", "is full"))
    # As from another node, which does not see that disk.
    services.configure(**{"daemon.database": str(services.home / "no/db")})
    doctor().expect("database", "problem", "is full", "daemon's host")


@full
@as_root
def test_a_node_that_falls_silent(sandbox, services, running):
    def start():
        agent = services.launch(
            "jobpulse-agent", "--tree", os.getpid(), "--set", "node=n2",
            "--set", f"agent.socket={sandbox.tmp}/n2.sock",
            "--set", f"agent.spool={sandbox.tmp}/n2")
        agent.wait_for_stderr("connected to")
        return agent

    start().popen.kill()
    services.daemon.wait_for_stderr("n2 left")
    (running().expect("nodes", "warning", "silent: n2")
     .expect("webhooks", "warning", "nobody is alerted"))
    start()
    running().expect("nodes", "ok")


@full
@as_root
def test_a_failing_web_hook(sandbox, services, doctor):
    with contextlib.closing(Receiver()) as receiver:
        services.configure(**{"webhooks.ops.url": receiver.url})
        services.start_daemon()
        services.start_agent()
        checkups = [doctor("--test-webhooks")]
        with contextlib.closing(sqlite3.connect(services.database)) as database:
            database.executescript(
                "INSERT INTO outbox (endpoint, topic, alert, opens, queued_ms, "
                "body) VALUES ('ops', 't', 1, 1, unixepoch() * 1000, "
                """'{"id": "msg_1", "type": "alert.test", "data": {}}')""")
        os.kill(services.daemon.pid, signal.SIGHUP)
        services.daemon.wait_for_stderr("web hook ops: .*trying on")
        checkups.append(doctor())
        for checkup in checkups:
            checkup.expect("webhooks", "problem", "ops at 127.0.0.1", "reload")
            assert TOKEN not in checkup.text
        receiver.start()
        wait_until(lambda: doctor().checks["webhooks"]["status"] == "ok",
                   "the delivery")


@full
def test_a_scientists_own_web_hook(sandbox, services, alone):
    path = sandbox.write("url", f"http://127.0.0.1:1/{TOKEN}\n")
    services.configure(**{"webhooks.me.url_file": str(path)})
    alone().expect("webhooks", "problem", "others can use", "640")
    path.chmod(0o600)
    checkup = alone().expect("webhooks", "ok", "nothing was sent")
    assert TOKEN not in checkup.text


@full
@as_root
def test_hooks(sandbox, doctor):
    doctor().expect("hooks", "skipped", "slurm.conf")
    hooks = install_hooks(sandbox, "#Prolog={0}/slurm-prolog\nEpilog=/bin/true")
    doctor().expect("hooks", "warning", "no prolog or epilog",
                    "slurm-epilog from /bin/true")
    sandbox.write("site", f"#!/bin/sh\n{hooks}/slurm-epilog || :\n", 0o755)
    sandbox.write("more.conf", f"epilog = {sandbox.directory}/site # ours\r\n")
    install_hooks(sandbox, "PROLOG={0}/*prolog\nInclude more.conf\n")
    doctor().expect("hooks", "ok")
    hooks.chmod(0o777)
    doctor().expect("hooks", "problem", "others can change", f"go-w {hooks}")
    hooks.chmod(0o755)
    (hooks / "slurm-epilog").chmod(0o644)
    doctor().expect("hooks", "problem", "not executable", "chmod 755")
    install_hooks(sandbox)
    (hooks / "slurm-prolog").unlink()
    doctor().expect("hooks", "problem", "drains", "Install it")
