"""Waiting for what jobpulse makes of a job, and assertions about it."""
import time

from harness.process import wait_until


def await_world(cluster, size, count=1):
    """Until the daemon has stored count worlds with all their ranks seen."""
    wait_until(lambda: count <= sum(world["seen_ranks"] == f"0-{size - 1}"
                                    for world in cluster.rows("worlds")),
               "all ranks to be seen")


def await_incident(cluster, timeout=60):
    return cluster.await_row("incidents", "an incident", timeout=timeout)


def await_resolution(cluster):
    return cluster.await_row("incidents", "the resolution",
                             lambda incident: incident["resolved"])


def await_ends(cluster):
    """Until jobpulse has seen every job end. Returns the jobs."""
    def ended():
        jobs = cluster.rows("jobs")
        return all(job["ended"] for job in jobs) and jobs
    return wait_until(ended, "the jobs' ends")


def outlast(cluster, seconds):
    """Lets that much pass, in which no further incident may open."""
    before = len(cluster.rows("incidents"))
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.1)
        assert len(cluster.rows("incidents")) == before


def expect_alerts(cluster, *types):
    """Exactly these web hooks arrive. Returns the data of the first."""
    wait_until(lambda: len(cluster.alerts) >= len(types), "the web hooks")
    assert [alert["type"] for alert in cluster.alerts] == [
        f"incident.{name}" for name in types]
    return cluster.alerts[0]["data"]


def expect_no_alarm(cluster):
    """Once all jobs have ended. Returns them."""
    jobs = await_ends(cluster)
    assert cluster.rows("incidents") == []
    assert cluster.alerts == []
    assert cluster.query("SELECT DISTINCT notices FROM jobs") == [("[]",)]
    assert list(cluster.directory.glob("*/jobpulse-*")) == []
    return jobs


def groups_of(incident):
    return {group["ranks"]: (group["call"], group["nodes"])
            for group in incident["groups"]}
