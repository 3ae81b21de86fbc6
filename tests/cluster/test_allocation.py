"""An ordinary user's `jobpulse run` covers an allocation, with no service."""
import os
import shlex
import signal

import pytest

from harness import tree
from harness.process import wait_until
from harness.report import parse_report
from harness.verdict import HUNG_STATUS, expect_stack
from testbed.hosts import ADDRESSES, NODES
from testbed.launchers import LAUNCHERS, MPI_ENVIRONMENT, launchers
from testbed.outcomes import groups_of

SRUN = LAUNCHERS["srun-pmix"]
OURS = {"jobpulse", "jobpulsed", "jobpulse-agent", "srun"}


def watch(line, *options, report="report.json"):
    """A line of shell."""
    return (f"jobpulse run --json {report} --set detect.blocked_after=1s "
            f"--set agent.interval=250ms {shlex.join(options)} -- {line}")


def submit(cluster, script, *options, **more):
    """The allocation outlasts script, so that Slurm hides no leftovers."""
    return cluster.sbatch(f'{script}\necho "status $?"; sleep 600', *options,
                          **more)


def pids_of(cluster, names, hosts=ADDRESSES):
    return [pid for host in hosts for pid in cluster.hosts.processes(host)
            if tree.program(pid) in names]


def await_watch(cluster):
    """Until each node's agent has found ranks, and so started a worker."""
    wait_until(lambda: all(len(pids_of(cluster, {"jobpulse-agent"}, [node])) > 1
                           for node in NODES), "the agents' workers", 15)


def steps(cluster):
    names = cluster.slurm.command("squeue", "-h", "--steps", "-o", "%j").split()
    return [name for name in names if name != "batch"]


def expect_nothing_left(cluster, *programs):
    names = OURS | {program.name for program in programs}
    wait_until(lambda: not pids_of(cluster, names) and not steps(cluster),
               "all processes and steps to end", 15)


def report_of(job, status=0, name="report.json"):
    job.wait_for_output("^status")
    assert f"status {status}\n" in job.output
    return parse_report((job.directory / name).read_text())


def incident_of(job, name="report.json"):
    report = report_of(job, HUNG_STATUS, name)
    assert report["notices"] == []
    incident, = report["incidents"]
    assert incident["certainty"] == "confirmed"
    return incident


@launchers("mpirun")
def test_restart_files_that_one_node_alone_has(cluster, programs, launcher):
    source = "restart.f90"
    program = programs.build(source, launcher.mpi)
    job = submit(cluster, f"""
        srun mkdir -p /tmp/$SLURM_JOB_ID/scratch{{0,1,2}}
        cd /tmp/$SLURM_JOB_ID
        touch scratch{{0,1,2}}/restart.dat
        {watch(launcher.line(program), "--on-hang=kill",
               report="$SLURM_SUBMIT_DIR/report.json")}""")
    incident = incident_of(job)
    assert incident["kind"] == "collective_mismatch"
    assert groups_of(incident) == {"0-1": ("MPI_Bcast", ["n1"]),
                                   "2-5": ("MPI_Allreduce", ["n2", "n3"])}
    expect_stack(incident, "0-1", source, ("load_state", "call MPI_Bcast"))
    assert incident["split_follows_nodes"]
    expect_nothing_left(cluster, program)


@launchers("srun-pmix")
def test_a_healthy_job_is_left_alone(cluster, programs, launcher):
    """It fills its nodes, and has variables that would derail our srun."""
    program = programs.build("ring.c", launcher.mpi)
    line = watch(f"env -u SLURM_STDOUTMODE {launcher.line(program, 2)}")
    job = submit(cluster, "export SLURM_STDOUTMODE=none SRUN_CPUS_PER_TASK=4\n"
                 f"{line}", "--cpus-per-task=4")
    report = report_of(job)
    assert job.output == "running\nfinished\nstatus 0\n"
    assert (report["incidents"], report["notices"]) == ([], [])
    assert report["job"]["nodes"] == list(NODES)
    assert [world["seen_ranks"] for world in report["worlds"]] == ["0-5"]
    expect_nothing_left(cluster)


@pytest.mark.full
def test_input_reaches_the_job_and_a_signal_to_all_steps_is_harmless(cluster):
    job = submit(cluster, "echo text | " + watch(
        "sh -c 'cat; until [ -e stop ]; do sleep 0.1; done'",
        "--set=log.level=info"))
    job.wait_for_output("has connected", 2)
    agents = pids_of(cluster, {"jobpulse-agent"})
    cluster.slurm.command("scancel", "--signal=USR1", job.id)
    wait_until(lambda: steps(cluster) == ["jobpulse"], "our step")
    assert pids_of(cluster, {"jobpulse-agent"}) == agents
    (job.directory / "stop").touch()
    assert report_of(job)["notices"] == []
    assert "text\n" in job.output


@launchers()
def test_salloc_on_another_host(cluster, programs, launcher):
    program = programs.build("short_loop.c", launcher.mpi)
    directory = cluster.make_directory("user1")
    run = cluster.run("head", "salloc", "--nodes=3", "--ntasks-per-node=1",
                      "sh", "-c", watch(launcher.line(program),
                                        "--on-hang=kill"),
                      user="user1", cwd=directory, env=MPI_ENVIRONMENT,
                      check=False)
    assert run.status == HUNG_STATUS
    report = parse_report((directory / "report.json").read_text())
    incident, = report["incidents"]
    assert (incident["certainty"], incident["culprit_nodes"],
            report["notices"]) == ("confirmed", ["n2"], [])
    expect_nothing_left(cluster, program)


@launchers()
def test_a_deadlock_across_nodes_with_the_probe(cluster, programs, launcher):
    program = programs.build("send_first.cpp", launcher.mpi)
    job = submit(cluster, watch(launcher.line(program), "--on-hang=kill",
                                "--probe=on"), nodes=2, tasks_per_node=1)
    incident = incident_of(job)
    assert (incident["kind"], incident["culprit_ranks"],
            incident["culprit_nodes"]) == ("deadlock", "0-1", ["n1", "n2"])
    assert report_of(job, HUNG_STATUS)["worlds"][0]["rung"] == "probe"


@pytest.mark.full
def test_a_crash_on_another_node_with_the_probe(cluster, programs):
    library = programs.build("striping.c", flags=["-shared", "-fPIC"])
    line = SRUN.line(programs.build("mishap.c", SRUN.mpi), "divide", 2, 2,
                     library)
    job = submit(cluster, "export SLURM_KILL_BAD_EXIT=1\n"
                 + watch(line, "--probe=on") + " || true", tasks_per_node=1)
    incident, = report_of(job)["incidents"]
    assert (incident["kind"], incident["signal"], incident["culprit_nodes"]
            ) == ("crash", "SIGFPE", ["n3"])


@pytest.mark.full
def test_one_node_needs_no_step(cluster, programs):
    line = SRUN.line(programs.build("short_loop.c", SRUN.mpi))
    job = submit(cluster, watch(line, "--on-hang=kill"), nodes=1,
                 tasks_per_node=3)
    incident = incident_of(job)
    assert (incident["culprit_ranks"], incident["world"]) == (
        "1", f"slurm.pmix.{job.id}.0")


@pytest.mark.full
def test_two_runs_do_not_mix(cluster, programs):
    hung, healthy = (
        f"{each.words} --overlap {programs.build(source, each.mpi)} 4"
        for each, source in ((LAUNCHERS["srun-pmi2"], "short_loop.c"),
                             (SRUN, "ring.c")))
    job = submit(cluster, f"""
        {watch(hung, "--on-hang=kill", report="hung.json")} &
        {watch(healthy, "--on-hang=kill")} && wait $!""", tasks_per_node=1)
    assert incident_of(job, "hung.json")["culprit_nodes"] == ["n2"]
    report = report_of(job, HUNG_STATUS)
    assert (report["incidents"], report["job"]["exit_code"]) == ([], 0)
    assert [world["seen_ranks"] for world in report["worlds"]] == ["0-2"]


@pytest.mark.full
def test_ranks_are_killed_though_srun_never_passes_it_on(cluster, programs):
    program = programs.build("short_loop.c", SRUN.mpi)
    script = shlex.quote(f"trap '' TERM; {SRUN.line(program)}; true")
    job = submit(cluster, watch(f"sh -c {script}", "--on-hang=kill"),
                 tasks_per_node=1)
    incident_of(job)
    wait_until(lambda: not pids_of(cluster, OURS | {program.name}),
               "the ranks to end", 15)


@pytest.mark.full
@pytest.mark.parametrize("line", [
    "srun " + watch("squeue -h --steps -o %j", report="/dev/null"),
    watch("srun squeue -h --steps -o %j", "--set=run.all_nodes=false"),
], ids=["as-a-task", "switched-off"])
def test_no_step_is_started(cluster, line):
    job = submit(cluster, f"{line}\nsrun -N1 -n1 printenv SLURM_STEP_ID",
                 tasks_per_node=1)
    job.wait_for_output("^status 0")
    assert job.output.endswith("\n1\nstatus 0\n")


@pytest.mark.full
def test_an_agent_dies(cluster, programs):
    line = SRUN.line(programs.build("ring.c", SRUN.mpi), 7)
    job = submit(cluster, watch(line, "--set=detect.stale_after=1s",
                                "--set=detect.node_lost_after=1s"),
                 tasks_per_node=1)
    job.wait_for_output("running")
    await_watch(cluster)
    os.kill(pids_of(cluster, {"jobpulse-agent"}, ["n2"])[0], signal.SIGKILL)
    report = report_of(job)
    notice, = report["notices"]
    assert "on n2 has ended" in notice and report["incidents"] == []
    assert job.output == f"running\njobpulse: {notice}\nfinished\nstatus 0\n"
    expect_nothing_left(cluster)


@pytest.mark.full
def test_run_is_killed(cluster):
    job = submit(cluster, f"""
        {watch("sleep 600", "--set=log.level=info")} &
        until [ -e stop ]; do sleep 0.1; done; kill -9 $!""")
    job.wait_for_output("has connected", 2)
    (job.directory / "stop").touch()
    wait_until(lambda: not pids_of(cluster, OURS - {"jobpulse"})
               and not steps(cluster), "the agents and their step to end", 15)


@pytest.mark.full
def test_a_cancelled_job_is_no_incident(cluster, programs):
    line = SRUN.line(programs.build("ring.c", SRUN.mpi), 600)
    job = cluster.sbatch("exec " + watch(line), tasks_per_node=1)
    job.wait_for_output("running")
    await_watch(cluster)
    job.cancel()
    expect_nothing_left(cluster)
    assert "jobpulse:" not in job.output and "crash" not in job.output


@launchers("srun-pmix")
def test_the_task_prolog_loads_the_probe(cluster, programs, launcher):
    hook = cluster.install_task_prolog()
    line = launcher.line(programs.build("ring.c", launcher.mpi), 1)
    job = submit(cluster, f"""
        export LD_PRELOAD=libm.so.6:$LD_PRELOAD
        srun -N1 -n1 sh -c 'echo "[$LD_PRELOAD]"'
        JOBPULSE_PROBE=off srun -N1 -n1 sh -c 'echo "[$LD_PRELOAD]"'
        {watch(line)}""", tasks_per_node=1)
    world, = report_of(job)["worlds"]
    assert (world["rung"], world["seen_ranks"]) == ("probe", "0-2")
    probe = hook.parents[2] / "lib" / "jobpulse" / "libjobpulse-probe.so"
    assert job.output == (f"[{probe}:libm.so.6]\n[libm.so.6]\n"
                          "running\nfinished\nstatus 0\n")
