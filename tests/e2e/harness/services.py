"""A daemon and an agent as services, on loopback, with a key of their own.
The agent sees only the descendants of pytest."""
import contextlib
import json
import os
import socket
import sqlite3

from harness.process import wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Services:
    """Change settings, and call configure(), before starting or reloading."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.port = free_port()
        self.web_port = next(port for port in iter(free_port, None)
                             if port != self.port)
        self.web_url = f"http://127.0.0.1:{self.web_port}/"
        self.home = sandbox.config_home
        self.config = self.home / "services.yaml"
        self.database = self.home / "jobpulse.db"
        self.spool = self.home / "spool"
        self.settings = {
            "node": "n1",
            "log.level": "info",
            "key_file": str(self.make_key("cluster.key")),
            "detect.blocked_after": "2s",
            "detect.stale_after": "2s",
            "agent.socket": str(sandbox.tmp / "agent.sock"),
            "agent.spool": str(self.spool),
            "daemon.listen": f"127.0.0.1:{self.port}",
            "daemon.database": str(self.database),
            "web.listen": f"127.0.0.1:{self.web_port}",
        }
        self.daemon = self.agent = None
        self.configure()
        sandbox.env["JOBPULSE_CONFIG"] = str(self.config)

    def make_key(self, name):
        path = self.home / name
        made = self.sandbox.jobpulse("key", "create", path, "--daemon",
                                     f"127.0.0.1:{self.port}")
        assert made.status == 0
        return path

    def configure(self, **more):
        self.settings |= more
        self.config.write_text(json.dumps(self.settings))  # JSON is YAML

    def launch(self, program, *arguments, prefix=()):
        return self.sandbox.start([*prefix, self.sandbox.bin / program,
                                   "--config", self.config, *arguments])

    def start_daemon(self):
        self.daemon = self.launch("jobpulsed")
        self.daemon.wait_for_stderr("listening on")

    def start_agent(self, *arguments, connected=True, prefix=()):
        self.agent = self.launch("jobpulse-agent", "--tree", os.getpid(),
                                 *arguments, prefix=prefix)
        self.agent.wait_for_stderr("connected to" if connected
                                   else "no connection to")

    def web_link(self, **options):
        """What `jobpulse web` gives: link, url, token and so on."""
        asked = self.sandbox.jobpulse("web", "--json", "-", **options)
        assert asked.status == 0
        return json.loads(asked.stdout)

    def rows(self, table):
        """The bodies of a table's rows, in the order of their arrival."""
        with contextlib.closing(sqlite3.connect(
                f"file:{self.database}?mode=ro", uri=True)) as database:
            return [json.loads(body) for body, in database.execute(
                f"SELECT body FROM {table} ORDER BY rowid")]

    def await_row(self, table, what, test=bool):
        return wait_until(
            lambda: next(filter(test, self.rows(table)), None), what)
