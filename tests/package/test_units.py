"""The installed services, in their sandboxes, under a real systemd."""
import json

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from harness.programs import Programs
from machine import USER

OPEN_MPI = MPIS["openmpi"]


@pytest.fixture
def submit(running):
    """Starts a program from a directory that only its owner can enter."""
    def start(program, *arguments):
        running.run("install", "-m700", "-o", USER, running.copy_in(program),
                    f"/home/{USER}")
        running.spawn(*OPEN_MPI.launch(4, f"./{program.name}", *arguments),
                      user=USER)
    return start


def await_incident(machine):
    """Returns the first incident, and the report as its owner reads it."""
    def find():
        shown = machine.run("jobpulse", "show", job, "--json", "-", user=USER)
        return json.loads(shown.stdout)["incidents"]

    job = wait_until(lambda: json.loads(
        machine.run("jobpulse", "jobs", "--json", "-", user=USER).stdout
    )["jobs"], "the job")[0]["job"]["id"]
    return (wait_until(find, "an incident")[0],
            machine.run("jobpulse", "show", job, user=USER).stdout)


def test_agent_takes_the_stacks_of_a_hang(running, submit, heat):
    submit(heat)
    incident, text = await_incident(running)
    assert (incident["kind"], incident["certainty"], incident["culprit_ranks"]
            ) == ("collective_mismatch", "confirmed", "2")
    assert "heat.c:" in text


def test_agent_takes_the_stack_of_a_crash(running, submit, tmp_path):
    submit(Programs(tmp_path).build("mishap.c", OPEN_MPI), "fault", 1, 3)
    incident, text = await_incident(running)
    assert (incident["kind"], incident["signal"], incident["culprit_ranks"]
            ) == ("crash", "SIGSEGV", "1")
    assert "update_cell  mishap.c:" in text


def test_daemon_serves_the_api_on_loopback(running):
    link = json.loads(
        running.run("jobpulse", "web", "--json", "-", user=USER).stdout)
    assert link["url"] == "http://127.0.0.1:7472/"
    request = ("GET /api/v1/overview HTTP/1.0\r\n"
               f"Authorization: Bearer {link['token']}\r\n\r\n")
    reply = running.run(
        "bash", "-c", 'exec 3<>/dev/tcp/127.0.0.1/7472; printf %s "$0" >&3; '
        "cat <&3", request, user=USER).stdout
    assert json.loads(reply.splitlines()[-1])["viewer"]["admin"] is False


def test_services_restart_and_reload(running):
    names = ("jobpulsed", "jobpulse-agent")
    mark = running.path("/run/jobpulse/mark")
    mark.touch()
    running.run("systemctl", "kill", "--signal=KILL", *names)
    for name in names:
        wait_until(lambda: {"ActiveState": "active", "NRestarts": "1"}.items()
                   <= running.unit(name).items(), f"{name} to be restarted")
        pid = running.unit(name)["MainPID"]
        running.run("systemctl", "reload", name)
        running.await_log(name, "reloaded the settings")
        assert running.unit(name)["MainPID"] == pid
    assert mark.exists()

    running.configure("detect.blocked_afer: 1m")
    for name in names:
        running.run("systemctl", "reload", name)
        running.await_log(name, "keeping the old settings")
        assert running.run("systemctl", "restart", name,
                           check=False).returncode != 0
        # And not about to try again.
        assert running.unit(name)["ActiveState"] == "failed"
