"""The daemon's HTTP side, and `jobpulse web`."""
import contextlib
import json
import os
import signal
import socket
import sqlite3
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import past, wire
from harness.api import Api
from harness.mpi import MPIS
from harness.pace import EAGER
from harness.process import wait_until
from harness.receiver import Receiver
from harness.report import parse_as
from harness.services import free_port
from harness.trouble import connect_as_agent

DASHBOARD = Path(__file__).resolve().parents[2] / "dashboard"
STRANGER = 4242
ODD_ID = "7[1]/<b>+é %"


@pytest.fixture
def api(sandbox, services):
    """Jobs j0 to j4 are the caller's, and j5 and j6 a stranger's. All run but
    j0 and j5, which had the incidents 1 and 2."""
    own = sandbox.account.pw_uid
    past.serve(services, [
        past.job(0, own, ["n1"], past.incident(), user="ann"),
        *(past.job(hour, own, ["n1", f"n{hour + 1}"], ended=False, user="ann")
          for hour in range(1, 5)),
        past.job(5, STRANGER, ["secret"], past.incident("crash", "ab" * 8),
                 user="bob"),
        past.job(6, STRANGER, ["secret"], ended=False, user="bob")])
    return Api(services)


def reload(services, **settings):
    before = services.daemon.stderr.count("reloaded")
    services.configure(**settings)
    services.daemon.popen.send_signal(signal.SIGHUP)
    wait_until(lambda: services.daemon.stderr.count("reloaded") > before,
               "the reload")


def ids(page):
    return [each["job"]["id"] for each in page["jobs"]]


def connect(api, data=""):
    client = socket.create_connection(("127.0.0.1", api.port), timeout=30)
    client.sendall(data.encode())
    return client


def raw(api, path, method="GET"):
    return (f"{method} /api/v1/{path} HTTP/1.1\r\nHost: x\r\n"
            f"Authorization: Bearer {api.token}\r\n\r\n")


def read_all(client):
    with client, client.makefile("rb") as stream:
        return stream.read()


def test_a_token_shows_only_its_owners_jobs_until_they_are_admin(
        sandbox, services, api):
    overview = api.get("overview", "overview")
    assert overview["viewer"] == dict(uid=sandbox.account.pw_uid, user="ann",
                                      admin=False)
    assert (overview["jobs"], overview["nodes"]) == (4, 5)
    assert sum(overview["states"].values()) == 4
    assert overview["incidents"]["kinds"] == {"collective_stall": 1}
    assert ids(api.get("jobs", "job_list")) == ["j1", "j2", "j3", "j4"]
    assert api.get("jobs/j0?user=ann&attempt=0")["incidents"][0]["id"] == 1
    assert api.get("incidents/1")["job"]["id"] == "j0"
    api.get("jobs/j1/activity", "activity")

    lists = dict(jobs="job_list", incidents="incident_list",
                 signatures="signature_list", nodes="node_list")

    def mentions(query=""):
        return ["secret" in text or "crash\"" in text for text in (
            json.dumps(api.get(path + query, shape))
            for path, shape in lists.items())]

    for query in "", "?user=bob", f"?user={STRANGER}":
        assert not any(mentions(query))
        for job in "j5", "j6":
            for rest, method in (("", "GET"), ("/activity", "GET"),
                                 ("/stacks", "POST")):
                hidden, absent = (
                    api.refusal(f"jobs/{name}{rest}{query}", method=method)
                    for name in (job, "j9"))
                assert hidden == absent and hidden[0] == 404
    assert api.get("jobs?user=bob", "job_list")["total"] == 0
    assert api.refusal("incidents/2") == api.refusal("incidents/3")

    reload(services, **{"daemon.admins": sandbox.account.pw_name})
    assert mentions()[:3] == [True] * 3
    assert api.get("overview", "overview")["incidents"]["total"] == 2
    assert ids(api.get("jobs?user=bob", "job_list")) == ["j6"]
    assert api.get(f"jobs/j5?user={STRANGER}")["job"]["user"] == "bob"
    assert api.refusal("jobs/j5?user=ann")[0] == 404
    assert "everyone's jobs" in sandbox.jobpulse("web").stdout
    reload(services, **{"daemon.admins": ""})
    assert api.refusal("jobs/j6")[0] == 404
    assert api.token not in services.daemon.stderr + services.agent.stderr


def test_pages_hold_each_job_once_and_rows_stay_small(sandbox, services):
    own = sandbox.account.pw_uid
    past.serve(services, [
        *(past.job(hour, own, ["n1"], ended=False) for hour in range(1, 12)),
        past.job(0, own, ["n1"], ended=False, id=ODD_ID),
        past.job(12, own, [f"n{i}" for i in range(0, 20000, 2)], ended=False)])
    api = Api(services)
    seen, cursor = [], ""
    for _ in range(13):
        page = api.get(f"jobs?limit=1{cursor}", "job_list")
        seen += ids(page)
        assert (page["total"], page["omitted"]) == (13, 13 - len(seen))
        cursor = f"&cursor={quote(page['next'] or '')}"
    assert page["next"] is None
    assert seen == [ODD_ID] + [f"j{hour}" for hour in range(1, 13)]
    row, = page["jobs"]
    assert row["node_count"] == 10000 and len(json.dumps(row)) < 1000
    assert api.get(f"jobs/{quote(ODD_ID, safe='')}")["job"]["id"] == ODD_ID
    assert api.get("jobs?state=Hung", "job_list")["total"] == 0
    assert api.get(f"jobs?state={row['status']['state']}",
                   "job_list")["total"] == 13


def test_mistakes_are_named(api):
    for path, status, cause in [
            ("jobs?owner=0", 400, "'owner'; this path takes user, state"),
            ("overview?admin=1", 400, "takes none"),
            ("jobs?limit=0", 400, "from 1 to 1000, not '0'"),
            ("jobs?limit=1001", 400, "from 1 to 1000"),
            ("jobs?limit=1&limit=2", 400, "given twice"),
            ("jobs?limit", 400, "needs a value"),
            ("jobs?cursor=1.2", 400, "'next' of an earlier page"),
            ("jobs?state=sad", 400, "one of hung, crashed"),
            ("jobs?user=%ff", 400, "UTF-8"),
            ("jobs?user=a%00b", 400, "UTF-8"),
            ("jobs?user=%zz", 400, "percent-encoded"),
            ("jobs/j1?attempt=-1", 400, "attempt: expected a whole number"),
            ("incidents/first", 400, "whole number"),
            ("incidents?kind=crush", 400, "crash"),
            ("nodes?since=then", 400, "since"),
            ("jobs/j1/nothing", 404, "nothing at /api/v1/jobs/j1/nothing"),
            ("jobs/j1/stacks", 405, "only POST")]:
        refused = api.refusal(path)
        assert refused[0] == status and cause in refused[1], path
    assert api.refusal("jobs", method="DELETE")[0] == 405
    assert api.refusal("jobs/j0/stacks", method="POST")[0] == 409
    assert api.request("/", headers={"Cookie": "x" * 40000}).status in (400,
                                                                        413)
    assert api.request("/api/v1/jobs/j0/stacks", "POST",
                       body="x" * 2000).status == 413

    as_root = "0" * 7 + str(int(api.token[7] == "0")) + api.token[8:]
    for header in "", "Basic YTpi", f"Bearer {as_root}", f"Bearer {api.token}0":
        status, cause = api.refusal("jobs", headers={"Authorization": header})
        assert status == 401 and "'jobpulse web'" in cause
    assert api.request("/api/v1/jobs", headers={
        "authorization": f"bearer  {api.token}"}).status == 200


def test_files_are_served_whole_and_with_safeguards(api):
    files = [path for path in DASHBOARD.rglob("*")
             if path.suffix in (".html", ".css", ".js", ".svg")]
    for path in files:
        reply = api.request(f"/{path.relative_to(DASHBOARD)}", headers={})
        assert reply.body == path.read_bytes()
    page = api.request("/", headers={})
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    again = api.request("/", headers={"If-None-Match": page.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
    answer, missing = api.request("/api/v1/jobs"), api.request("/../README.md")
    assert (answer.headers["Cache-Control"], missing.status) == ("no-store",
                                                                 404)
    for reply in page, again, answer, missing:
        policy = reply.headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Referrer-Policy"] == "no-referrer"

    both = read_all(connect(api, raw(api, "overview", "HEAD")
                            + "HEAD / HTTP/1.0\r\n\r\n")).decode()
    first, second, rest = both.split("\r\n\r\n")
    assert "200 OK" in first and "200 OK" in second and rest == ""
    assert f"Content-Length: {len(page.body)}" in second


def test_answers_do_not_wait_for_a_writer(services, api):
    with contextlib.closing(sqlite3.connect(services.database)) as database:
        database.execute("BEGIN IMMEDIATE")
        assert api.get("overview", "overview")["incidents"]["total"] == 1
        assert api.get("jobs/j0")["incidents"][0]["id"] == 1
        api.get("jobs/j0/activity", "activity")


def test_silent_and_vanished_clients_hold_up_nothing(sandbox, services, api):
    silent = [connect(api, "GET / HT") for _ in range(300)]
    assert api.get("jobs", "job_list")["total"] == 4
    assert read_all(silent[0]) == b""

    reload(services, **{"daemon.admins": sandbox.account.pw_name})
    with connect_as_agent(services, "mute") as agent:
        agent.sendall(wire.report("j7", "w"))
        wait_until(lambda: "j7" in ids(api.get("jobs", "job_list")), "the job")
        for _ in range(16):  # they wait until the dump gives up
            connect(api, raw(api, "jobs/j7/stacks", "POST") * 2).close()
        assert wait_until(lambda: api.request("/api/v1/jobs").status == 429,
                          "the bound")
        assert api.request("/").status == 200
    wait_until(lambda: api.request("/api/v1/overview").status == 200, "room")
    waiting = connect(api, raw(api, "jobs/j1/stacks", "POST"))
    services.daemon.popen.terminate()
    assert services.daemon.wait() == 0
    for client in *silent, waiting:
        client.close()


@pytest.mark.full
def test_tokens_and_dawdling_connections_come_to_an_end(services, api):
    reload(services, **{"web.token_lifetime": "2s"})
    brief = Api(services)
    assert brief.request("/api/v1/jobs").status == 200
    with connect(api, "GET / HTTP/1.1\r\n") as client:
        def drip():
            try:
                client.sendall(b"X")
            except OSError:
                return True
        wait_until(drip, "the end of the connection")
    assert "has expired" in brief.refusal("jobs")[1]
    services.daemon.popen.terminate()
    services.daemon.wait()
    services.start_daemon()
    assert "restarted" in api.refusal("jobs")[1]


def test_the_link_follows_the_settings(sandbox, services):
    alone = sandbox.jobpulse("web")
    assert alone.status == 1 and "show last --html" in alone.stderr

    with socket.create_server(("127.0.0.1", services.web_port)):
        services.start_daemon()
        services.start_agent("--set", "node=login")
        refused = sandbox.jobpulse("web")
    assert refused.status == 1 and sandbox.jobpulse("jobs").status == 0
    for text in refused.stderr, services.daemon.stderr:
        assert f"{services.web_port}: Address already in use" in text

    reload(services)
    port = services.web_port
    shown = sandbox.jobpulse("web", "--json", "link.json").stdout
    saved = sandbox.directory / "link.json"
    assert parse_as("web_link", saved.read_text())["link"] in shown
    assert saved.stat().st_mode & 0o777 == 0o600
    assert f"{services.web_url}#token=" in shown
    assert f"ssh -N -L {port}:127.0.0.1:{port} {socket.gethostname()}" in shown

    api = Api(services)
    api.port = free_port()
    reload(services, **{"web.listen": api.port,
                        "web.url": "https://hpc.example.org/pulse"})
    shown = sandbox.jobpulse("web").stdout
    assert "https://hpc.example.org/pulse/#token=" in shown
    assert "ssh" not in shown
    for path in "/pulse/", "/pulse/api/v1/jobs", "/api/v1/jobs":
        assert api.request(path).status == 200
    assert api.request("/pulse").headers["Location"] == "/pulse/"

    reload(services, **{"web.listen": "Off"})
    assert "web.listen is off" in sandbox.jobpulse("web").stderr
    for closed in port, api.port:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", closed))


@pytest.mark.parametrize("setting", ["web.listen=head:http",
                                     "web.url=http://head/#x"])
def test_a_malformed_address_stops_the_daemon(services, setting):
    daemon = services.launch("jobpulsed", "--set", setting)
    assert daemon.wait() == 2
    assert setting.split("=")[0] + ": expected" in daemon.stderr


@pytest.mark.full
def test_an_alert_links_to_the_hang_that_the_api_shows(sandbox, services,
                                                       programs):
    mpi = MPIS["mpich"]
    with contextlib.closing(Receiver().start()) as receiver:
        services.configure(**EAGER, webhooks={
            name: {"url": receiver.url, "format": name}
            for name in ("json", "slack", "alertmanager")})
        services.start_daemon()
        services.start_agent("--job-id", "42")
        job = sandbox.start(
            mpi.launch(2, programs.build("collectives.c", mpi), 600))
        services.await_row("worlds", "the world", lambda w: w["uses_mpi"])
        os.kill(job.rank_pid(1), signal.SIGSTOP)
        bodies = receiver.accepted(3)
    for body in bodies:
        assert f"{services.web_url}#/incidents/1" in json.dumps(body)
    api = Api(services)
    assert api.get("incidents/1")["incidents"][0]["culprit_ranks"] == "1"
    row, = wait_until(lambda: api.get("jobs?state=hung", "job_list")["jobs"],
                      "the hang")
    assert row["summary"] == api.get("jobs/42")["incidents"][0]["summary"]
    world, = api.get("jobs/42/stacks", "dump", "POST")["stacks"]
    assert {group["state"] for group in world["groups"]} == {"waiting",
                                                             "stopped"}


@pytest.mark.full
def test_a_client_that_never_reads_is_not_read_from(api):
    with connect(api) as client:
        client.settimeout(2)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                client.sendall(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n" * 4000)
        assert api.get("jobs", "job_list")["total"] == 4
