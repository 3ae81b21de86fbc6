"""Restarts and clock jumps in mid-job lose no incident and invent none."""
import os
import signal
from pathlib import Path

import pytest

from harness import tree
from testbed.hosts import NODES
from testbed.launchers import LAUNCHERS
from testbed.outcomes import (await_incident, await_resolution, await_world,
                              expect_alerts, expect_no_alarm, outlast)

LAUNCHER = LAUNCHERS["srun-pmix"]


def start_loop(cluster, programs):
    job = cluster.sbatch(
        LAUNCHER.line(programs.build("collectives.c", LAUNCHER.mpi), 600),
        tasks_per_node=1)
    job.wait_for_output("running")
    return job


def rank_on(cluster, node):
    [pid] = [pid for pid in cluster.hosts.processes(node)
             if tree.program(pid) == "collectives"]
    return pid


@pytest.mark.full
def test_restarts_before_and_during_a_hang(cluster, programs):
    cluster.start()
    job = start_loop(cluster, programs)
    await_world(cluster, 3)
    cluster.kill(cluster.agents["n2"])
    cluster.start_agents("n2")
    cluster.kill(cluster.daemon)
    cluster.start_daemon()
    outlast(cluster, 4)

    os.kill(rank_on(cluster, "n2"), signal.SIGSTOP)
    incident = await_incident(cluster)
    assert (incident["kind"], incident["culprit_nodes"]) == ("rank_stuck",
                                                             ["n2"])
    expect_alerts(cluster, "opened")
    cluster.kill(*(cluster.agents[node] for node in NODES), cluster.daemon)
    cluster.start_daemon()
    cluster.start_agents(*NODES)
    outlast(cluster, 4)
    assert cluster.rows("incidents")[0]["resolved"] is None

    os.kill(rank_on(cluster, "n2"), signal.SIGCONT)
    assert await_resolution(cluster)["id"] == incident["id"]
    expect_alerts(cluster, "opened", "resolved")
    assert [each["id"] for each in cluster.rows("jobs")] == [job.id]
    assert cluster.report(job)["notices"] == []


@pytest.mark.full
def test_an_agent_that_starts_late_is_no_news(cluster, programs):
    cluster.start()
    cluster.kill(cluster.agents["n3"])
    job = start_loop(cluster, programs)
    outlast(cluster, 4)
    cluster.start_agents("n3")
    await_world(cluster, 3)
    job.cancel()
    expect_no_alarm(cluster)


@pytest.mark.full
def test_a_node_without_an_agent_is_pointed_out(cluster, programs):
    cluster.start()
    cluster.kill(cluster.agents["n3"])
    job = start_loop(cluster, programs)
    cluster.await_row("jobs", "the notice",
                      lambda _: cluster.report(job)["notices"])
    [notice] = cluster.report(job)["notices"]
    assert "Only ranks 0-1 of 3 can be seen" in notice
    assert cluster.rows("incidents") == []


@pytest.mark.full
def test_the_services_wall_clocks_jump(cluster, programs):
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    offset = cluster.directory / "offset"

    def jump(to):
        offset.with_suffix(".new").write_text(to)
        offset.with_suffix(".new").replace(offset)

    jump("+0")
    cluster.service_environment = {
        "LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": offset,
        "FAKETIME_NO_CACHE": 1, "FAKETIME_DONT_FAKE_MONOTONIC": 1,
        "FAKETIME_FORCE_MONOTONIC_FIX": 0, "NO_FAKE_STAT": 1}
    cluster.start()
    start_loop(cluster, programs)
    await_world(cluster, 3)
    for to in "+5h", "-2d":
        jump(to)
        outlast(cluster, 4)
    os.kill(rank_on(cluster, "n1"), signal.SIGSTOP)
    incident = await_incident(cluster)
    assert (incident["kind"], incident["culprit_ranks"]) == ("rank_stuck", "0")
    assert 2 <= incident["stalled_seconds"] < 60
    [job] = cluster.rows("jobs")
    assert incident["detected"] < job["started"], "the clock did not jump"
    expect_alerts(cluster, "opened")
