"""A daemon, an agent of the whole node, and the exporter, on loopback."""

import http.client
import json
import re
import socket
import subprocess
import time


class Invalid(Exception):
    """The run did not measure what it was meant to."""


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise Invalid(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Program:
    """A process whose output goes to a file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL,
                stdout=output, stderr=subprocess.STDOUT, **options)
        self.pid = self.process.pid

    def output(self):
        """What it has printed. It must still be running."""
        text = self.log.read_text(errors="replace")
        if self.process.poll() is not None:
            raise Invalid(f"{self.process.args[0]} ended:\n{text[-2000:]}")
        return text

    def wait_for(self, text):
        wait_until(lambda: text in self.output(), f"'{text}' in {self.log}")


class Services:
    """Only paths, addresses and the log's level are not the defaults."""

    def __init__(self, programs, home):
        self.programs = programs
        self.config = home / "jobpulse.yaml"
        address = f"127.0.0.1:{free_port()}"
        self.config.write_text(json.dumps({
            "log.level": "info",
            "key_file": str(home / "cluster.key"),
            "agent.socket": str(home / "agent.sock"),
            "agent.spool": str(home / "spool"),
            "daemon.listen": address,
            "daemon.database": str(home / "jobpulse.db"),
            "web.listen": "off",
        }))
        subprocess.run([programs / "jobpulse", "key", "create",
                        home / "cluster.key", "--daemon", address],
                       check=True, capture_output=True)
        self.daemon = self.start("jobpulsed", "listening on")
        # In a PID namespace, only a tree gives the agent its tracepoints.
        # This one is all of the namespace.
        self.agent = self.start("jobpulse-agent", "connected to", "--tree", 1)

    def start(self, name, when_ready, *options):
        program = Program(
            [self.programs / name, "--config", self.config, *options],
            self.config.with_name(f"{name}.log"))
        program.wait_for(when_ready)
        return program

    def ask(self, *arguments):
        asked = subprocess.run(
            [self.programs / "jobpulse", *arguments, "--json", "-",
             "--config", self.config], capture_output=True, text=True)
        if not asked.stdout:
            raise Invalid(f"jobpulse {arguments[0]}: {asked.stderr}")
        return json.loads(asked.stdout)


class Exporter(Program):
    """With its default settings, watching the processes of one name."""

    def __init__(self, name, home):
        self.name = name
        self.port = free_port()
        super().__init__(
            ["prometheus-process-exporter", "-procnames", name,
             "-web.listen-address", f"127.0.0.1:{self.port}"],
            home / "exporter.log")
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port,
                                                     timeout=60)
        wait_until(self.connect, "the exporter to listen")

    def connect(self):
        self.output()
        try:
            self.connection.connect()
        except ConnectionRefusedError:
            return False
        return True

    def scrape(self):
        """Returns how many processes it watches."""
        self.connection.request("GET", "/metrics")
        found = re.search(
            rf'^namedprocess_namegroup_num_procs{{groupname="{self.name}"}} '
            r"(\d+)", self.connection.getresponse().read().decode(), re.M)
        return int(found.group(1)) if found else 0
