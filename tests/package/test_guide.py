"""docs/install.md, on a host that is Slurm's controller and its one node."""
import json
import os
import re

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from machine import REPOSITORY, USER

GUIDE = (REPOSITORY / "docs/install.md").read_text()
RECEIVER = """
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with open("/tmp/alerts", "ab") as alerts:
            alerts.write(self.rfile.read(int(self.headers["Content-Length"]))
                         + b"\\n")
        self.send_response(204)
        self.end_headers()

server = HTTPServer(("127.0.0.1", 8080), Handler)
print(flush=True)
server.serve_forever()
"""


def from_guide(start):
    return re.findall(rf"^    ({start}.*?)(?: +#.*)?$", GUIDE, re.M)


def alerts(machine, event):
    lines = machine.path("/tmp/alerts").read_text().split("\n")[:-1]
    return [alert["data"] for alert in map(json.loads, filter(None, lines))
            if alert["type"] == event]


def is_idle(machine):
    return machine.run("sinfo", "-ho", "%t").stdout == "idle\n"


@pytest.fixture
def cluster(running):
    running.path("/etc/munge/munge.key").write_bytes(os.urandom(128))
    running.run("install", "-d", "-o", "munge", "/run/munge")
    running.run("runuser", "-u", "munge", "munged")
    running.run("install", "-d", "-o", "jobpulse", "/var/tmp/slurm")
    running.path("/etc/slurm/slurm.conf").write_text("\n".join([
        "ClusterName=guide", "SlurmctldHost=head(127.0.0.1)",
        # Without an accounting database, nobody else may cancel users' jobs.
        "SlurmUser=jobpulse", "StateSaveLocation=/var/tmp/slurm",
        "SlurmctldPidFile=/var/tmp/slurm/pid", "SlurmdSpoolDir=/run/slurmd",
        "MailProg=/bin/true", "ProctrackType=proctrack/linuxproc",
        "TaskPlugin=task/none", "SlurmdParameters=config_overrides",
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1,"
        "sched_min_interval=0",
        "KillWait=1", "NodeName=head NodeAddr=127.0.0.1 CPUs=4",
        "PartitionName=p Nodes=ALL Default=YES",
        *from_guide("Prolog="), *from_guide("Epilog="), ""]))
    # Never used, but the plugin for v2 would not even load without D-Bus.
    running.path("/etc/slurm/cgroup.conf").write_text("CgroupPlugin=cgroup/v1")
    running.run("slurmctld")
    running.spawn("slurmd", "-D")
    wait_until(lambda: is_idle(running), "Slurm's node")
    running.path("/tmp/alerts").touch()
    running.start("/usr/bin/python3", "-c", RECEIVER).stdout.readline()
    return running


def test_a_hung_job_is_alerted_cancelled_and_reported(cluster):
    url, = from_guide("webhooks")
    cluster.configure(re.sub(r"https:.*", "http://127.0.0.1:8080/", url),
                      "action.command: [/usr/bin/scancel, '{job}']",
                      "action.grace: 1s")
    cluster.run("systemctl", "reload", "jobpulsed")
    cluster.await_log("jobpulsed", "reloaded")
    for command in from_guide("jobpulse (?:alert|jobs)"):
        cluster.run(*command.split())

    source, = re.findall(r"/usr/share/\S+\.c", GUIDE)
    cluster.run("mpicc.openmpi", "-g", "-o", "heat", source, user=USER)
    job = cluster.run("sbatch", "--parsable", "-n", 4, "--wrap",
                      " ".join(MPIS["openmpi"].launch(4, "./heat")),
                      user=USER).stdout.strip()
    opened, = wait_until(lambda: alerts(cluster, "incident.opened"), "an alert")
    assert (opened["job"]["id"], opened["job"]["partition"]) == (job, "p")
    incident = opened["incident"]
    assert (incident["kind"], incident["certainty"], incident["culprit_ranks"]
            ) == ("collective_mismatch", "confirmed", "2")
    assert "heat.c:" in cluster.run("jobpulse", "show", job, user=USER).stdout

    wait_until(lambda: "JobState=CANCELLED" in cluster.run(
        "scontrol", "show", "job", job).stdout, "the action")
    home = cluster.path(f"/home/{USER}")
    report = home / f"jobpulse-{job}.txt"
    wait_until(report.exists, "the owner's report")
    assert report.stat().st_uid == home.stat().st_uid
    wait_until(lambda: is_idle(cluster), "the epilog")
