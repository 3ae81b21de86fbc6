"""Web hooks, from the services and from `jobpulse run`."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness.mpi import MPIS
from harness.pace import EAGER
from harness.process import wait_until
from harness.receiver import SECRET, TOKEN, Alertmanager, Receiver

MPI = MPIS["mpich"]


@pytest.fixture
def receiver():
    made = []

    def make(*arguments, **options):
        made.append(Receiver(*arguments, **options))
        return made[-1]
    yield make
    for each in made:
        each.close()


def serve(services, **webhooks):
    services.configure(**EAGER, webhooks=webhooks, **{
        "daemon.admins": services.sandbox.account.pw_name})
    services.start_daemon()
    services.start_agent("--job-id", "42")


def hang(sandbox, programs):
    return sandbox.start(MPI.launch(3, programs.build("short_loop.c", MPI)))


def types(events):
    return [event["type"].removeprefix("incident.") for event in events]


def test_a_hang_reaches_each_endpoint_across_an_outage_and_a_crash(
        sandbox, services, programs, receiver):
    dead, down = receiver().stall(), receiver()
    chat, other = receiver().start(), receiver().start()
    busy = receiver([(429, {"Retry-After": "2"})]).start()
    manager = Alertmanager(sandbox)
    secret = str(sandbox.write("secret", f"\ufeff{SECRET}\r\n", 0o600))
    serve(services, dead={"url": dead.url, "timeout": "30s"},
          down={"url": down.url, "secret_file": secret},
          busy={"url": busy.url, "secret_file": secret},
          chat={"url": chat.url, "format": "slack"},
          other={"url": other.url, "kinds": ["crash"]},
          manager={"url": manager.url})
    job = sandbox.start(
        MPI.launch(2, programs.build("collectives.c", MPI), 600))
    services.await_row("worlds", "the world", lambda world: world["uses_mpi"])
    rank = job.rank_pid(1)
    os.kill(rank, signal.SIGSTOP)

    assert "```\njob 42 is hung" in chat.accepted(1)[0]["text"]
    assert "webhook-signature" not in chat.requests[0].headers
    alert, = wait_until(manager.firing, "Alertmanager's alert")
    assert alert["labels"]["job_id"] == "42"
    assert alert["annotations"]["kind"] == "rank_stuck"
    busy.accepted(1)
    first, second = busy.requests
    assert second.time - first.time > 1.9
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert first.is_signed_with(SECRET) and second.is_signed_with(SECRET)
    assert "web hook dead" not in services.daemon.stderr  # not yet timed out

    os.kill(rank, signal.SIGCONT)
    assert "moves again" in chat.accepted(2)[1]["text"]
    wait_until(lambda: not manager.firing(), "Alertmanager's resolution")
    log = services.daemon.stderr
    assert "web hook down: Connection refused" in log
    services.daemon.popen.kill()
    services.daemon.wait()
    down.start()
    services.start_daemon()
    opened, resolved = down.accepted(2)
    assert types([opened, resolved]) == ["opened", "resolved"]
    assert opened["data"]["incident"]["culprit_ranks"] == "1"
    assert opened["data"]["alert"]["id"] == resolved["data"]["alert"]["id"]
    assert all(request.is_signed_with(SECRET) for request in down.requests)
    assert other.requests == []
    kept = log.encode() + b"".join(
        path.read_bytes() for path in services.home.glob("jobpulse.db*"))
    assert TOKEN.encode() not in kept and SECRET[6:].encode() not in kept


@pytest.mark.full
def test_a_silenced_hang_alerts_later_and_ends_with_its_job(
        sandbox, services, programs, receiver):
    hook = receiver().start()
    serve(services, ops={"url": hook.url})
    assert sandbox.jobpulse("silence", "add", "--job", "4?").status == 0
    job = hang(sandbox, programs)
    services.await_row("incidents", "the incident")
    assert services.rows("alerts") == []
    assert sandbox.jobpulse("silence", "remove", "1").status == 0
    hook.accepted(1)
    job.popen.terminate()
    events = hook.accepted(2)
    assert types(events) == ["opened", "resolved"]
    assert events[1]["data"]["alert"]["reason"] == "ended"


def test_the_test_alert_tells_each_outcome(sandbox, services, receiver):
    pem = sandbox.directory / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                    "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    good, secure = receiver().start(), receiver(pem=pem).start()
    moved = receiver([(307, {"Location": good.url})]).start()
    serve(services, good={"url_file": str(sandbox.write("u", good.url, 0o600))},
          moved={"url": moved.url}, down={"url": receiver().url},
          slow={"url": receiver().stall().url, "timeout": "200ms"},
          trusted={"url": secure.url, "ca_file": str(sandbox.give(pem))},
          untrusted={"url": secure.url})
    test = sandbox.jobpulse("alert", "test", "--json", "-")
    told = {each["name"]: each["outcome"] for each in json.loads(test.stdout)}
    assert test.status == 1 and TOKEN not in test.stdout
    assert "certificate" in told.pop("untrusted")
    assert told == {"good": "HTTP 204", "trusted": "HTTP 204",
                    "moved": "HTTP 307 (redirects are not followed)",
                    "down": "Connection refused", "slow": "Timeout was reached"}
    assert types(good.accepted(1)) == ["alert.test"]
    assert "only good, moved" in sandbox.jobpulse("alert", "test", "x").stderr

    services.configure(webhooks={"new": {"url": good.url, "secret_file": str(
        sandbox.write("secret", SECRET))}})
    services.daemon.popen.send_signal(signal.SIGHUP)
    services.daemon.wait_for_stderr("old settings: web hook new: .*chmod 640")
    (sandbox.directory / "secret").chmod(0o600)
    services.daemon.popen.send_signal(signal.SIGHUP)
    services.daemon.wait_for_stderr("reloaded")
    test = sandbox.jobpulse("alert", "test")
    assert test.status == 0
    assert test.stdout.endswith("json, signed  delivered: HTTP 204\n")
    assert good.requests[-1].is_signed_with(SECRET)


def test_silences_are_kept_until_they_expire(sandbox, services):
    def listed():
        return json.loads(
            sandbox.jobpulse("silence", "list", "--json", "-").stdout)
    serve(services)
    added = sandbox.jobpulse("silence", "add", "--node", "n1", "--node", "n2",
                             "--comment", "'); --\x1b[2J")
    assert "node=n1,n2  '); --?[2J" in added.stdout
    brief = sandbox.jobpulse("silence", "add", "--user=a", "--for=100ms")
    assert brief.status == 0
    wait_until(lambda: len(listed()) == 1, "the expiry")
    for wrong, message in [
            (["add"], "give --job"), (["add", "--kind=hang"], "deadlock"),
            (["add", "--job="], "needs a value"),
            (["add", "--job=1", "--for=2y"], "a duration"),
            (["add", "--job=1", "--for=999d"], "365d"),
            (["add", "--node=n[1-20]"], "ranges"),
            (["remove", "2"], "no silence 2")]:
        refused = sandbox.jobpulse("silence", *wrong)
        assert refused.status != 0 and message in refused.stderr
    assert [each["node"] for each in listed()] == ["n1,n2"]
    assert sandbox.jobpulse("silence", "remove", "1").status == 0
    assert listed() == []


def test_only_admins_may_test_and_silence(sandbox, services):
    services.start_daemon()
    services.start_agent("--job-id", "42")
    for words in (["alert", "test"], ["silence", "list"],
                  ["silence", "add", "--job=1"], ["silence", "remove", "1"]):
        run = sandbox.jobpulse(*words)
        assert run.status == 1 and "only root" in run.stderr


def run_hang(sandbox, programs, url, *options):
    return sandbox.start([
        "jobpulse", "run", "--set", "detect.blocked_after=1s", "--webhook", url,
        *options, "--", *MPI.launch(3, programs.build("short_loop.c", MPI))])


def test_run_posts_json_and_hides_the_url(sandbox, programs, receiver):
    hook = receiver().start()
    run = run_hang(sandbox, programs, hook.url)
    opened, = hook.accepted(1)
    assert opened["data"]["incident"]["kind"] == "collective_mismatch"
    for pid in run.pid, run.pid_of("jobpulsed"), run.pid_of("jobpulse-agent"):
        assert TOKEN not in Path(f"/proc/{pid}/cmdline").read_text()
    run.popen.terminate()
    run.wait()
    assert types(each.body for each in hook.requests) == ["opened", "resolved"]
    assert "web hook" not in run.stderr


@pytest.mark.full
def test_run_gives_up_and_says_so(sandbox, programs, receiver):
    run = run_hang(sandbox, programs, receiver().stall().url, "--on-hang=kill")
    assert run.wait() == 124
    assert "Could not deliver every alert to web hook run at" in run.stderr
    assert TOKEN not in run.stderr and "does not answer" not in run.stderr


@pytest.mark.parametrize("user", ["root"])
def test_run_posts_a_crash_before_it_exits(sandbox, programs, receiver):
    hook = receiver([(503, {})]).start()
    library = programs.build("striping.c", flags=["-shared", "-fPIC"])
    run = sandbox.jobpulse("run", "--webhook", hook.url, "--", *MPI.launch(
        2, programs.build("mishap.c", MPI), "abort", 1, 2, library))
    assert run.status != 0 and "Could not deliver" not in run.stderr
    refused, accepted = hook.requests
    assert refused.raw == accepted.raw
    assert accepted.body["data"]["alert"]["one_off"]


def test_a_healthy_run_posts_nothing(sandbox, receiver):
    hook = receiver().start()
    run = sandbox.jobpulse("run", "--webhook", hook.url, "true")
    assert (run.status, run.stderr, hook.requests) == (0, "", [])
    run = sandbox.jobpulse("run", "--webhook", f"ftp://127.0.0.1/{TOKEN}",
                           "true")
    assert run.status == 2
    assert "https://" in run.stderr and TOKEN not in run.stderr
