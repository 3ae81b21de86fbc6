"""A real daemon, the load generator, and one real agent for the commands."""

import contextlib
import http.client
import json
import re
import resource
import socket
import subprocess
import tempfile
import time
from pathlib import Path

USUAL_SOFT_LIMIT = 1024


class Failure(Exception):
    """The benchmark did not measure what it claims to."""


def require(condition, complaint):
    if not condition:
        raise Failure(complaint)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [probe.getsockname()[1] for probe in probes]


def _limit_descriptors(wanted):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE,
                       (min(wanted or hard, hard), hard))


class Rig(contextlib.ExitStack):
    """Everything runs from entering to leaving. Settings are the defaults,
    but for places and those given."""

    def __init__(self, build, nodes, shape, settings):
        super().__init__()
        self.build, self.nodes, self.shape = build, nodes, shape
        self.settings = settings
        self.port, self.web_port = free_ports(2)
        self.daemon = self.load = self.token = None

    def __enter__(self):
        super().__enter__()
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise
        return self

    def _set_up(self):
        self.home = Path(self.enter_context(
            tempfile.TemporaryDirectory(prefix="scale-", dir="/tmp")))
        self.config = self.home / "jobpulse.yaml"
        key = self.home / "cluster.key"
        self.config.write_text(json.dumps({
            "node": "login",
            "key_file": str(key),
            "agent.socket": str(self.home / "agent.sock"),
            "agent.spool": str(self.home / "spool"),
            "daemon.listen": f"127.0.0.1:{self.port}",
            "daemon.database": str(self.home / "jobpulse.db"),
            "daemon.admins": [str(self.home.stat().st_uid)],
            "web.listen": f"127.0.0.1:{self.web_port}",
        } | self.settings))
        subprocess.run([self.build / "bin/jobpulse", "key", "create", key,
                        "--daemon", f"127.0.0.1:{self.port}"],
                       check=True, capture_output=True)
        self.start_daemon()
        self.wait_until(self._listens, "the daemon to listen")
        # The agent watches nothing but this.
        idler = self._start("idler", ["cat"], stdin=subprocess.PIPE)
        self._start("agent", [self.build / "bin/jobpulse-agent", "--config",
                              self.config, "--tree", idler.pid])
        self.log_in()
        self.load = self._start(
            "load", [self.build / "tests/load", key, self.port, self.nodes,
                     self.shape], descriptors=None,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def _start(self, name, argv, descriptors=USUAL_SOFT_LIMIT, **options):
        with open(self.home / f"{name}.log", "ab") as log:
            process = self.enter_context(subprocess.Popen(
                list(map(str, argv)), stderr=log, **options,
                preexec_fn=lambda: _limit_descriptors(descriptors)))
        self.callback(process.kill)
        return process

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.web_port)) == 0

    def start_daemon(self):
        self.daemon = self._start("daemon", [self.build / "bin/jobpulsed",
                                             "--config", self.config])

    def stop_daemon(self):
        self.daemon.terminate()
        require(self.daemon.wait() == 0, f"jobpulsed failed: {self.log()}")

    def log(self, name="daemon"):
        return (self.home / f"{name}.log").read_text(errors="replace")

    def peak_memory(self):
        """The most that the daemon has had resident, in bytes."""
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status).group(1)) * 1024

    def wait_until(self, condition, what, period=0.05, timeout=90):
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            require(self.daemon.poll() is None,
                    f"jobpulsed ended: {self.log()[-2000:]}")
            require(time.monotonic() < deadline,
                    f"waited {timeout} s for {what}: {self.log()[-2000:]}")
            time.sleep(period)
        return result

    def tell(self, command):
        """The load generator's answer."""
        with contextlib.suppress(BrokenPipeError):
            print(command, file=self.load.stdin, flush=True)
        line = self.load.stdout.readline()
        require(line, f"the load generator ended: {self.log('load')}")
        return json.loads(line)

    def _run(self, *words):
        return subprocess.run([self.build / "bin/jobpulse", *words, "--config",
                               self.config], capture_output=True)

    def command(self, *words):
        """What a command prints."""
        done = self._run(*words)
        require(done.returncode == 0, f"jobpulse {words[0]}: {done.stderr}")
        return done.stdout

    def log_in(self):
        self.token = json.loads(self.wait_until(
            lambda: self._run("web", "--json", "-").stdout,
            "the agent to connect"))["token"]

    def fetch(self, path):
        """The body of an answer over HTTP."""
        with contextlib.closing(http.client.HTTPConnection(
                "127.0.0.1", self.web_port, timeout=60)) as connection:
            connection.request(
                "GET", path, headers={"Authorization": f"Bearer {self.token}"})
            reply = connection.getresponse()
            body = reply.read()
        require(reply.status == 200, f"GET {path}: {body}")
        return body

    def get(self, path):
        return json.loads(self.fetch(f"/api/v1/{path}"))

    def metric(self, name):
        """The sum over its labels."""
        return sum(map(float, re.findall(
            rf"^{name}(?:{{.*}})? (\S+)$", self.fetch("/metrics").decode(),
            re.MULTILINE)))
