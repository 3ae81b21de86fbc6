"""Whether the daemon knows what the load generator has told it."""

from scale.rig import require


def _running(rig):
    """(nodes, ranks, state) of each job, by its id."""
    found, cursor = {}, ""
    while cursor is not None:
        page = rig.get("jobs?limit=1000" + (cursor and f"&cursor={cursor}"))
        found |= {row["job"]["id"]: (row["node_count"], row["status"]["ranks"],
                                     row["status"]["state"])
                  for row in page["jobs"]}
        cursor = page["next"]
    return found


def await_all_jobs(rig):
    """Until each node has a job, and the daemon lists just those, as
    advancing. A job with one silent node does not advance."""
    def agree():
        jobs = rig.tell("jobs")
        return sum(job["nodes"] for job in jobs) == rig.nodes and _running(
            rig) == {job["id"]: (job["nodes"], job["ranks"], "advancing")
                     for job in jobs}

    rig.wait_until(agree, "all jobs to be listed as advancing", period=0.2)


def _nodes_if_complete(rig, job):
    """A node may describe its job before it reports the ranks."""
    worlds = rig.get(f"jobs/{job['id']}")["worlds"]
    seen = [(world["seen_ranks"], len(world["nodes"])) for world in worlds]
    if seen == [(f"0-{job['ranks'] - 1}", job["nodes"])]:
        return worlds[0]["nodes"]
    return None


def check_every_rank(rig):
    """Call it while no job starts or ends."""
    await_all_jobs(rig)
    require(rig.metric("jobpulse_agents") == rig.nodes + 1,
            "some agents are not connected")
    nodes = set()
    for job in rig.tell("jobs"):
        nodes.update(rig.wait_until(lambda: _nodes_if_complete(rig, job),
                                    f"every rank of job {job['id']}", 0.2))
    require(len(nodes) == rig.nodes, "the daemon misses nodes")


def check_no_alarm(rig):
    """Also of jobs that have ended, and of earlier daemons."""
    kinds = rig.get("overview")["incidents"]["kinds"]
    require(not kinds, f"false alarms: {kinds}")
    require(rig.metric("jobpulse_store_losses_total") == 0,
            "the daemon could not store all reports")
