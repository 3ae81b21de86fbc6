"""jobpulse on the Slurm cluster, as an admin would install it."""
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import tempfile
from pathlib import Path

from harness.process import wait_until
from harness.report import parse_report
from testbed.hosts import ADDRESSES, UIDS
from testbed.launchers import MPI_ENVIRONMENT
from testbed.slurm import BatchJob

SHIPPED_HOOKS = Path(__file__).resolve().parents[3] / "etc" / "hooks" / "slurm"
RECEIVER = Path(__file__).with_name("webhook_receiver.py")
RECEIVER_PORT = 8080


class Cluster:
    """One test's key, database and services. Call start() first."""

    def __init__(self, slurm):
        self.slurm = slurm
        self.hosts = slurm.hosts
        self.run = self.hosts.run
        self.directory = Path(tempfile.mkdtemp(dir=self.hosts.state))
        self.directory.chmod(0o755)
        self.database = self.make_directory("jobpulse") / "jobpulse.db"
        self.settings = {
            "cluster": "testbed",
            "log.level": "info",
            "detect.blocked_after": "2s",
            "agent.spool": f"/run/spool-{self.directory.name}",
            "daemon.database": str(self.database),
            "webhooks.ops.url": f"http://127.0.0.1:{RECEIVER_PORT}/",
        }
        self.service_environment = {}
        self.daemon = None
        self.agents = {}
        self.jobs = []
        self._etc = self.hosts.state / "jobpulse"
        self._daemon_user = "jobpulse"
        self._receiver = None
        self._first_command = len(self.hosts.commands)

    def make_directory(self, user):
        """A new directory of that user's, which all hosts share."""
        path = Path(tempfile.mkdtemp(prefix=f"{user}-", dir=self.directory))
        os.chown(path, UIDS[user], UIDS[user])
        path.chmod(0o755)
        return path

    def start(self, settings=None, hooks=True, daemon_user="jobpulse"):
        """Starts the daemon on head, and an agent on every host."""
        self._daemon_user = daemon_user
        os.chown(self.database.parent, UIDS[daemon_user], UIDS[daemon_user])
        self._receiver = self.hosts.start(
            "head", "python3", shutil.copy(RECEIVER, self.directory),
            RECEIVER_PORT, user="jobpulse")
        self.configure(settings or {})
        self.run("head", "jobpulse", "key", "create", "--daemon", "head")
        os.chown(self._etc / "cluster.key", 0, UIDS["jobpulse"])
        (self._etc / "cluster.key").chmod(0o640)
        self.slurm.set_hooks(self._install_hooks() if hooks else {})
        self.start_daemon()
        self.start_agents(*ADDRESSES)
        self._receiver.wait_for_stderr("listening")

    def _install_hooks(self):
        return {hook: shutil.copy(SHIPPED_HOOKS / hook.lower(), self.directory)
                for hook in ("Prolog", "Epilog")}

    def install_task_prolog(self):
        """With the probe, under a prefix of its own. Returns the script."""
        hook = self.directory / "libexec" / "jobpulse" / "slurm-taskprolog"
        library = self.directory / "lib" / "jobpulse"
        hook.parent.mkdir(parents=True)
        library.mkdir(parents=True)
        shutil.copy(SHIPPED_HOOKS / "taskprolog", hook)
        shutil.copy(self.hosts.state.parent / "bin" / "libjobpulse-probe.so",
                    library)
        # The script finds the prefix by its own path, which a link would hide.
        caller = self.directory / "taskprolog"
        caller.write_text(f"#!/bin/sh\nexec {hook}\n")
        caller.chmod(0o755)
        self.slurm.set_hooks({"TaskProlog": caller})
        return hook

    def configure(self, settings):
        """Changes the file that all hosts read. Follow with reload()."""
        self.settings |= settings
        # JSON is YAML.
        (self._etc / "jobpulse.yaml").write_text(json.dumps(self.settings))

    def reload(self):
        for service in self.daemon, *self.agents.values():
            before = service.stderr.count("reloaded")
            service.signal(signal.SIGHUP)
            service.wait_for(lambda: service.stderr.count("reloaded") > before,
                             "the reload")

    def start_daemon(self):
        self.daemon = self.hosts.start("head", "jobpulsed",
                                       user=self._daemon_user,
                                       env=self.service_environment)
        self.daemon.wait_for_stderr("listening on")

    def start_agents(self, *hosts):
        for host in hosts:
            self.agents[host] = self.hosts.start(host, "jobpulse-agent",
                                                 env=self.service_environment)
        for host in hosts:
            self.agents[host].wait_for_stderr("connected to")

    @staticmethod
    def kill(*services):
        for service in services:
            service.signal(signal.SIGKILL)
            service.wait()

    def sbatch(self, script, *options, nodes=3, tasks_per_node=2, user="user1",
               directory=None):
        """Submits lines of shell, to run in a new shared directory."""
        directory = directory or self.make_directory(user)
        (directory / "job.sh").write_text(f"#!/bin/bash\n{script}\n")
        job_id = self.slurm.command(
            "nice", "sbatch", "--parsable", "--open-mode=append",
            f"--nodes={nodes}", f"--ntasks-per-node={tasks_per_node}", *options,
            "job.sh", user=user, cwd=directory, env=MPI_ENVIRONMENT)
        self.jobs.append(BatchJob(self.slurm, job_id, directory))
        return self.jobs[-1]

    def jobpulse(self, *arguments, host="head", **options):
        """Runs the command to its end, whatever its status."""
        return self.run(host, "jobpulse", *arguments, check=False, **options)

    def report(self, job, user="user1"):
        """What `jobpulse show` tells that user, validated."""
        return parse_report(self.run("head", "jobpulse", "show", job.id,
                                     "--json", "-", user=user).stdout)

    @property
    def alerts(self):
        """The bodies of the web hooks that have been delivered."""
        return list(map(json.loads, self._receiver.stdout.split("\n")[:-1]))

    def query(self, sql, *parameters):
        with contextlib.closing(sqlite3.connect(
                f"file:{self.database}?mode=ro", uri=True)) as database:
            return database.execute(sql, parameters).fetchall()

    def rows(self, table):
        """The bodies of a table's rows, in the order of their arrival."""
        return [json.loads(body) for body,
                in self.query(f"SELECT body FROM {table} ORDER BY rowid")]

    def await_row(self, table, what, test=bool, timeout=60):
        return wait_until(lambda: next(filter(test, self.rows(table)), None),
                          what, timeout)

    def transcript(self):
        # Of commands that were repeated while waiting, the last will do.
        commands = self.hosts.commands[self._first_command:]
        latest = {tuple(command.argv) if command.status == 0 else command:
                  command for command in commands}
        parts = [command.transcript() for command in latest.values()]
        parts += [f"[job {job.id}]\n{job.output[-3000:]}" for job in self.jobs]
        if self.database.exists():
            parts += [f"[{table}]\n{json.dumps(self.rows(table))[:8000]}"
                      for table in ("jobs", "worlds", "incidents")]
        return "\n\n".join([*parts, self.slurm.transcript()])

    def close(self):
        """Leaves Slurm idle for the next test."""
        for command in self.hosts.commands[self._first_command:]:
            if command.status is None:
                with contextlib.suppress(IndexError, ProcessLookupError):
                    command.signal(signal.SIGKILL)
                command.popen.send_signal(signal.SIGCONT)
                command.wait()
        (self._etc / "cluster.key").unlink(missing_ok=True)
        self.slurm.cancel_all()
        self.slurm.set_hooks({})
