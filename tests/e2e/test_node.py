"""Which jobs an agent finds on its node, and what hooks add."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness.mpi import MPIS

HOOKS = Path(__file__).resolve().parents[2] / "etc" / "hooks"
NOBODY = 65534
AS_NOBODY = dict(user=NOBODY, group=NOBODY, extra_groups=[], cwd="/")
SLURM = {"SLURM_JOB_ID": 7, "SLURM_JOB_UID": NOBODY}
RANK = {"PMI_RANK": 0, "PMI_SIZE": 2, "PMI_JOBID": "7.0"}

as_root = pytest.mark.parametrize("user", ["root"])


@pytest.fixture
def node(services):
    services.start_daemon()
    services.start_agent()
    return services


def hook(sandbox, script, env, *arguments, **options):
    """Runs a shipped script as a scheduler does, and returns what it said."""
    copy = shutil.copy(HOOKS / script, sandbox.bin.parent / "hook")
    process = sandbox.start(
        [copy, *arguments], **options,
        env={"PATH": None, "JOBPULSE_BIN": sandbox.bin} | env)
    assert (process.wait(), process.stdout) == (0, "")
    return process.stderr


def await_job(node, **fields):
    return node.await_row("jobs", f"a job with {fields}",
                          lambda job: fields.items() <= job.items())


def stop(process):
    process.popen.kill()
    process.wait()


def test_a_job_lasts_as_long_as_its_processes(sandbox, node):
    script = sandbox.start(["sleep", "60"], env={
        "PBS_JOBID": "5.head", "PBS_JOBNAME": "tide", "PBS_QUEUE": "long",
        "JOBPULSE_NO_ACTIONS": "True"})
    job = await_job(node, id="5.head", scheduler="pbs", name="tide",
                    partition="long", user=sandbox.account.pw_name,
                    directory=str(sandbox.directory), command="sleep 60",
                    opted_out=True, ended=None)
    assert not job.get("vouched")
    stop(script)
    node.await_row("jobs", "its end", lambda job: job["ended"])


@as_root
def test_hooks_outlast_the_agent_and_close_a_requeued_job(sandbox, node):
    assert not hook(sandbox, "slurm/prolog", SLURM | {
        "SLURM_JOB_COMMENT": "fragile, Jobpulse:No-Actions"})
    stop(node.agent)
    assert "no jobpulse-agent" in hook(sandbox, "slurm/epilog", SLURM | {
        "SLURM_RESTART_COUNT": 1, "SLURM_JOB_EXIT_CODE2": "0:0"})
    hook(sandbox, "slurm/prolog", SLURM | {"SLURM_RESTART_COUNT": 1})
    node.start_agent()
    hook(sandbox, "pbs/prolog", {}, "8.head", "nobody")
    hook(sandbox, "pbs/epilog", {}, "8.head", "nobody", *"abcdefg", "3")
    hook(sandbox, "lsf/epilog", {"LSB_JOBID": 9, "LSFUSER": "nobody",
                                 "LSB_JOBEXIT_STAT": 512})
    await_job(node, id="8.head", uid=NOBODY, exit_code=3, vouched=True)
    await_job(node, id="9", uid=NOBODY, exit_code=2, scheduler="lsf")
    assert await_job(node, id="7", attempt=0, uid=NOBODY, user="nobody",
                     vouched=True, opted_out=True, exit_code=None)["ended"]
    await_job(node, id="7", attempt=1, vouched=True, ended=None)
    assert len(list((node.spool / "jobs").iterdir())) == 1


@as_root
def test_another_user_s_variables_change_nothing(sandbox, node):
    node.home.parent.chmod(0o755)
    victim = {"SLURM_JOB_ID": 7, "SLURM_JOB_UID": 0}
    hook(sandbox, "slurm/prolog", victim)
    before = await_job(node, uid=0, vouched=True)
    assert "only root" in hook(sandbox, "slurm/epilog", victim, **AS_NOBODY)
    sandbox.start(["sleep", "60"], **AS_NOBODY, env=RANK | {
        "SLURM_JOB_ID": 7, "SLURM_JOB_NAME": "mine", "JOBPULSE_NO_ACTIONS": 1})
    assert not await_job(node, uid=NOBODY, name="mine").get("vouched")
    assert await_job(node, uid=0) == before


def test_a_launcher_s_daemon_is_no_rank(sandbox, node):
    daemon = shutil.copy("/bin/sh", sandbox.directory / "hydra_pmi_proxy")
    sandbox.start(
        [daemon, "-c", "sleep 60 & MPI_LOCALNRANKS=1 sleep 60; :", "proxy",
         "--control-port", "n1:40"], env=RANK | {"SLURM_JOB_ID": 7})
    node.await_row("worlds", "the world")
    assert [row["world"] for row in node.rows("worlds")] == ["hydra.n1:40.0"]


@as_root
def test_a_hook_never_fails(sandbox, node):
    def run(*arguments):
        process = sandbox.jobpulse("hook", *arguments, env=SLURM)
        assert (process.status, process.stdout) == (0, "")
        return process.stderr

    assert "expected 'prolog' or 'epilog'" in run()
    assert "--nonsense" in run("prolog", "--nonsense")
    assert "no user" in run("prolog", "--user", "no such user")
    assert "broken" in run("prolog", "--config", sandbox.write("broken", "["))
    assert "name a job" in hook(sandbox, "slurm/prolog", {})
    hook(sandbox, "slurm/prolog", {"JOBPULSE_BIN": sandbox.directory})
    node.agent.popen.send_signal(signal.SIGSTOP)
    run("epilog")
    os.mkfifo(sandbox.directory / "endless")
    run("prolog", "--config", "endless")


@as_root
def test_ranks_in_containers_give_stacks(sandbox, node, programs):
    node.home.parent.chmod(0o755)
    mpi = MPIS["mpich"]
    program = programs.build("send_first.cpp", mpi)
    home = sandbox.bin.parent / "container"
    home.mkdir(exist_ok=True)
    # The program's path exists only inside.
    inside = (f"mount -t tmpfs tmpfs {home} && cp {program} {home} && "
              f"exec {' '.join(mpi.launch(2, home / program.name))}")
    sandbox.start(["unshare", "--map-root-user", "--mount", "--pid", "--fork",
                   "--mount-proc", "sh", "-c", inside], **AS_NOBODY)
    incident = node.await_row("incidents", "the hang")
    assert incident["kind"] == "deadlock"
    assert incident["unseen_ranks"] == ""
    assert all(any(frame.get("file") == "send_first.cpp"
                   for frame in group["frames"])
               for group in incident["groups"])
    assert await_job(node, uid=NOBODY)["id"].startswith("mpi-")


@as_root
@pytest.mark.full
def test_a_crowd_does_not_keep_others_out(sandbox, node):
    crowd = sandbox.start(
        ["sh", "-c", "for i in $(seq 400); do PMI_RANK=0 PMI_SIZE=2 "
         "PMI_JOBID=$i sleep 99 & done; echo started; wait"], **AS_NOBODY)
    crowd.wait_for_stdout("started")
    node.agent.wait_for_stderr("cannot watch")
    sandbox.start(["sleep", "60"], env=RANK)
    node.await_row("worlds", "root's world", lambda row: row["world"] == "7.0")
