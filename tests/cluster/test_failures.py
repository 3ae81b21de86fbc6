"""A user's failing jobs give one incident, one alert and one report each."""
import subprocess

import pytest

from harness.process import wait_until
from harness.verdict import expect_stack
from testbed.hosts import NODES, UIDS
from testbed.launchers import LAUNCHERS, launchers
from testbed.outcomes import (await_ends, await_incident, await_resolution,
                              await_world, expect_alerts, groups_of)


def check_aftermath(cluster, job, incident, *phrases):
    """Ends the job, and checks all that its owner and the admin were told."""
    path = job.directory / f"jobpulse-{job.id}.txt"
    wait_until(path.exists, "the owner's report")
    job.cancel()
    await_ends(cluster)
    report = cluster.report(job)
    assert [(each["id"], each["kind"], each["culprit_ranks"])
            for each in report["incidents"]] == [
        (incident["id"], incident["kind"], incident["culprit_ranks"])]
    assert report["notices"] == []
    assert (report["job"]["user"], report["job"]["attempt"]) == ("user1", 0)
    assert report["job"]["nodes"] == list(NODES)
    assert [world["seen_ranks"] for world in report["worlds"]
            if world["uses_mpi"]] == ["0-5"]
    assert len(cluster.rows("jobs")) == 1

    # A crash is news once, while a hang lasts until the job ends.
    ending = () if incident["kind"] == "crash" else ("resolved",)
    alert = expect_alerts(cluster, "opened", *ending)
    assert alert["job"]["id"] == job.id
    assert alert["incident"]["summary"] == incident["summary"]

    assert path.stat().st_uid == UIDS["user1"]
    text = " ".join(path.read_text().split())
    for phrase in incident["summary"], *phrases:
        assert phrase in text


def hang_in_a_checkpoint(cluster, programs, launcher):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", f"hdf5-{launcher.mpi.name}"],
        text=True).split()
    job = cluster.sbatch(launcher.line(
        programs.build("hdf5_checkpoint.c", launcher.mpi, flags)))
    incident = await_incident(cluster)
    assert (incident["kind"], incident["certainty"]) == ("collective_mismatch",
                                                         "confirmed")
    assert (incident["culprit_ranks"], incident["culprit_nodes"]) == ("5",
                                                                      ["n3"])
    assert groups_of(incident) == {"0-4": ("MPI_Bcast", list(NODES)),
                                   "5": ("MPI_Barrier", ["n3"])}
    facts = incident["checkpoint"]
    drafts = sorted(job.directory.glob("checkpoint.chkpt.tmp.it_300.*"))
    assert len(drafts) == 6
    assert {file["path"]: (file["ranks"], file["bytes"])
            for file in facts["partial"]} == {
        str(path): (str(rank), path.stat().st_size)
        for rank, path in enumerate(drafts)}
    assert facts["last_complete"] == str(
        job.directory / "checkpoint.chkpt.it_200.file_0.h5")
    assert facts["storage_answers"] is True
    check_aftermath(cluster, job, incident, "Checkpoint: 6 partial files")


@launchers("srun-pmix")
def test_hang_in_a_checkpoint(cluster, programs, launcher):
    cluster.start()
    hang_in_a_checkpoint(cluster, programs, launcher)


@launchers()
def test_hang_in_a_checkpoint_without_hooks(cluster, programs, launcher):
    cluster.start(hooks=False)
    hang_in_a_checkpoint(cluster, programs, launcher)


@launchers("mpiexec")
def test_restart_files_that_one_node_alone_has(cluster, programs, launcher):
    source = "restart.f90"
    cluster.start()
    job = cluster.sbatch(f"""
        srun mkdir -p /tmp/$SLURM_JOB_ID/scratch{{0,1,2}}
        cd /tmp/$SLURM_JOB_ID
        touch scratch{{0,1,2}}/restart.dat
        {launcher.line(programs.build(source, launcher.mpi))}""")
    incident = await_incident(cluster)
    assert (incident["kind"], incident["certainty"]) == ("collective_mismatch",
                                                         "confirmed")
    assert (incident["culprit_ranks"], incident["culprit_nodes"]) == ("0-1",
                                                                      ["n1"])
    assert groups_of(incident) == {"0-1": ("MPI_Bcast", ["n1"]),
                                   "2-5": ("MPI_Allreduce", ["n2", "n3"])}
    expect_stack(incident, "0-1", source, ("load_state", "call MPI_Bcast"),
                 ("first_guess", "call load_state"))
    assert incident["split_follows_nodes"]
    check_aftermath(cluster, job, incident, "The split follows nodes",
                    f"/tmp/{job.id} is on tmpfs, which is not shared")


@launchers("srun-pmix")
def test_the_first_rank_to_crash_is_named(cluster, programs, launcher):
    library = programs.build("striping.c", flags=["-shared", "-fPIC"])
    program = programs.build("mishap.c", launcher.mpi)
    cluster.start()
    job = cluster.sbatch(launcher.line(program, "divide", 3, 0.3, library))
    incident = await_incident(cluster)
    assert (incident["kind"], incident["signal"]) == ("crash", "SIGFPE")
    assert (incident["culprit_ranks"], incident["culprit_nodes"]) == ("3",
                                                                      ["n2"])
    check_aftermath(cluster, job, incident,
                    "stripe_of (libstriping.so, striping.c:6)")


def start_ring(cluster, programs, launcher):
    job = cluster.sbatch(
        launcher.line(programs.build("ring.c", launcher.mpi), 600),
        tasks_per_node=1)
    job.wait_for_output("running")
    await_world(cluster, 3)
    return job


@launchers("srun-pmix")
def test_a_cut_between_two_nodes_until_it_heals(cluster, programs, launcher):
    cluster.start()
    job = start_ring(cluster, programs, launcher)
    with cluster.hosts.cut("n2", "n3"):
        incident = await_incident(cluster)
    assert (incident["kind"], incident["certainty"]) == ("network_stall",
                                                         "confirmed")
    assert incident["culprit_nodes"] == ["n2", "n3"]
    assert await_resolution(cluster)["id"] == incident["id"]
    expect_alerts(cluster, "opened", "resolved")
    assert len(cluster.rows("incidents")) == 1
    assert job.field("JobState") == "RUNNING"


@pytest.mark.full
def test_a_node_that_is_cut_off_from_everything(cluster, programs):
    cluster.start({"detect.node_lost_after": "6s"})
    start_ring(cluster, programs, LAUNCHERS["srun-pmix"])
    with cluster.hosts.cut("n3", "head", "n1", "n2"):
        incident = await_incident(cluster)
    # It may have fallen silent with no packet on its way there.
    assert incident["kind"] in ("network_stall", "node_lost")
    assert incident["certainty"] == "suspected"
    assert "n3" in incident["culprit_nodes"]
    assert incident["unseen_ranks"] == "2"
    assert await_resolution(cluster)["id"] == incident["id"]
    assert len(cluster.rows("incidents")) == 1
