"""jobpulse-pmix asks Open MPI 5 where ranks run, and no other launcher."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import tree
from harness.mpi import MPIS, Mpi
from harness.process import wait_until
from harness.programs import SOURCES
from harness.verdict import HUNG_STATUS

REPOSITORY = Path(__file__).resolve().parents[2]
SETTINGS = {"agent.interval": "100ms", "detect.quiet_after": "1s",
            "log.level": "info"}
STARTED = "started jobpulse-pmix"
REMOTE = "127.0.0.2"
# A rank that stands still until the test creates a file.
IDLE = ["/usr/bin/python3", "-c", "import os, sys, time\n"
        "while not os.path.exists('stop'): time.sleep(0.01)\n"
        "sys.exit(int(sys.argv[1]) * (os.getenv('PMIX_RANK') == '0'))"]


class OpenMpi5:
    def __init__(self, prefix, ssh):
        self.prefix = prefix
        self.env = {"OPAL_PREFIX": prefix, "PRTE_PREFIX": prefix,
                    "PMIX_PREFIX": prefix, "OMPI_MCA_btl": "self,tcp",
                    "OMPI_MCA_btl_tcp_if_include": "lo",
                    "OMPI_MCA_mpi_yield_when_idle": "1",
                    "OMPI_MCA_oob_tcp_if_include": None}
        self.local = Mpi("openmpi5", (
            f"{prefix}/bin/mpirun", "--oversubscribe", "--bind-to", "none"),
            "libmpi.so")
        self._hosts = ("--host", f"localhost:2,{REMOTE}:2",
                       "--prtemca", "plm_ssh_agent", ssh)

    def build(self, source, directory):
        program = directory / Path(source).stem
        subprocess.run(["cc", "-O2", "-g", "-D_GNU_SOURCE", "-o", program,
                        SOURCES / source, f"-I{self.prefix}/include",
                        f"-L{self.prefix}/lib", f"-Wl,-rpath,{self.prefix}/lib",
                        "-lmpi"], check=True)
        return program

    def watch(self, sandbox, command, settings=None, on_hang=None):
        """Two ranks here, and two that the agent does not see."""
        job = sandbox.watch(self.local.launch(4, *self._hosts, *command),
                            SETTINGS | (settings or {}), on_hang, env=self.env)
        job.wait_for((sandbox.directory / "remote.sh").exists, "the launch")
        sandbox.start(["sh", "remote.sh"], env=self.env)
        return job


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.fixture(scope="module")
def ompi5(stage, programs, private_network):
    """A copy that every user can read, which the checkout may not be."""
    source = REPOSITORY / os.environ.get("JOBPULSE_OPENMPI5", "build-openmpi5")
    if not (source / "bin" / "prte").exists():
        pytest.skip(f"there is no Open MPI 5 in {source}: ./dev test installs "
                    "it if micromamba is on the PATH")
    shutil.copytree(source, stage / "ompi5", symlinks=True,
                    copy_function=link_or_copy)
    return OpenMpi5(stage / "ompi5", programs.build("ssh"))


@pytest.fixture
def mark(sandbox, programs):
    """Replaces the helper with a program that creates this file."""
    sandbox.bin = sandbox.give(shutil.copytree(
        sandbox.bin, sandbox.tmp / "bin", copy_function=link_or_copy,
        ignore=shutil.ignore_patterns("jobpulse-pmix")))
    shutil.copy(programs.build("tripped.c"), sandbox.bin / "jobpulse-pmix")
    return sandbox.bin / "jobpulse-pmix.ran"


def finish(sandbox, job):
    sandbox.write("stop", "")
    sandbox.write("remote.done", "")
    return job.wait()


def helpers():
    return [pid for pid in tree.descendants(os.getpid())
            if tree.program(pid) == "jobpulse-pmix"]


def unseen_ranks(job):
    return [entry["ranks"] for entry in job.report["worlds"][0]["unseen_nodes"]]


@pytest.mark.parametrize("user", ["ordinary", "root"])
def test_the_nodes_of_unseen_ranks_are_named(sandbox, ompi5):
    program = ompi5.build("crossed_communicators.c", sandbox.directory)
    job = ompi5.watch(sandbox, [program], {"detect.startup_factor": 30},
                      "kill-suspected")
    node = job.wait_for_stderr(r"cannot be seen run on (\S+)\.$")[1]
    sandbox.write("remote.done", "")
    assert job.wait() == HUNG_STATUS
    assert node in (REMOTE, os.uname().nodename.partition(".")[0])
    assert job.report["worlds"][0]["unseen_nodes"] == [
        {"node": node, "ranks": "2-3"}]
    assert job.stderr.count(STARTED) == 1
    assert helpers() == []


@pytest.mark.parametrize("status", [
    pytest.param(0, marks=pytest.mark.full), 3])
def test_a_job_that_was_asked_ends_as_it_would(sandbox, ompi5, status):
    job = ompi5.watch(sandbox, [*IDLE, status])
    job.wait_for_stderr("cannot be seen run on")
    assert finish(sandbox, job) == status
    assert job.stdout == ""
    assert unseen_ranks(job) == ["2-3"]
    assert helpers() == []


@pytest.mark.full
@pytest.mark.parametrize("turn", range(30))
def test_a_job_that_ends_while_it_is_asked(sandbox, ompi5, turn):
    status = 3 * (turn % 2)
    job = ompi5.watch(sandbox, [*IDLE, status])
    job.wait_for_stderr(STARTED)
    assert finish(sandbox, job) == status
    assert job.stdout == ""
    wait_until(lambda: not helpers(), "the helper's exit")


@pytest.mark.full
def test_a_stopped_launcher_is_asked_once_it_goes_on(sandbox, ompi5):
    job = ompi5.watch(sandbox, [*IDLE, 0], {"detect.quiet_after": "2s"})
    job.rank_pid(1)
    launcher = job.pid_of("prte")
    os.kill(launcher, signal.SIGSTOP)
    with pytest.raises(AssertionError):
        job.wait_for_stderr(STARTED, timeout=3)
    os.kill(launcher, signal.SIGCONT)
    job.wait_for_stderr("cannot be seen run on")
    assert finish(sandbox, job) == 0


@pytest.mark.parametrize("attach", [
    "true", pytest.param("false", marks=pytest.mark.full)])
def test_the_setting_decides(sandbox, ompi5, mark, attach):
    """With "true", this also shows that the mark can appear."""
    program = ompi5.build("crossed_communicators.c", sandbox.directory)
    job = ompi5.watch(sandbox, [program], {"pmix.attach": attach},
                      "kill-suspected")
    job.wait_for_stderr("may be hung")
    sandbox.write("remote.done", "")
    assert job.wait() == HUNG_STATUS
    assert mark.exists() == (attach == "true")


@pytest.mark.full
def test_a_missing_helper_is_done_without(sandbox, ompi5, mark):
    (sandbox.bin / "jobpulse-pmix").unlink()
    job = ompi5.watch(sandbox, [*IDLE, 0])
    job.wait_for_stderr("cannot start jobpulse-pmix")
    assert finish(sandbox, job) == 0
    assert unseen_ranks(job) == []


@pytest.mark.full
def test_a_job_on_one_node_is_never_asked(sandbox, ompi5, mark):
    program = ompi5.build("crossed_communicators.c", sandbox.directory)
    job = sandbox.watch(ompi5.local.launch(4, program),
                        SETTINGS | {"detect.blocked_after": "2s"}, "kill",
                        env=ompi5.env)
    assert job.wait() == HUNG_STATUS
    assert not mark.exists()


@pytest.mark.parametrize("name", MPIS)
def test_other_launchers_are_left_alone(sandbox, mark, name):
    """Even if their ranks have all the variables of Open MPI 5's."""
    disguise = {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": 4,
                "OMPI_COMM_WORLD_LOCAL_SIZE": 1,
                "PMIX_NAMESPACE": "prterun-n1-100@1"}
    words = [f"{key}={value}" for key, value in disguise.items()]
    job = sandbox.watch(MPIS[name].launch(1, "env", *words, *IDLE, 0),
                        SETTINGS | {"pmix.attach": "true"})
    job.wait_for_stderr("alone: it is not PRRTE")
    assert finish(sandbox, job) == 0
    assert not mark.exists()
