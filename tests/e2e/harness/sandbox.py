"""One test's private directories, user and processes."""
import os
import pwd
import shutil
import tempfile
from pathlib import Path

from harness import tree
from harness.mpi import mpi_environment
from harness.process import Process
from harness.report import parse_report


class Job(Process):
    """A `jobpulse run` that writes its report to report_path."""

    def __init__(self, argv, log, report_path, **options):
        super().__init__(argv, log, **options)
        self.report_path = report_path

    @property
    def report(self):
        """The validated report. Waits for the exit."""
        self.wait()
        return parse_report(self.report_path.read_text())

    @property
    def incident(self):
        """The one incident that there must be."""
        incidents = self.report["incidents"]
        assert len(incidents) == 1
        return incidents[0]

    def transcript(self):
        text = super().transcript()
        if self.report_path.is_file():
            text += f"\n[report]\n{self.report_path.read_text()[:12000]}"
        return text


class Sandbox:
    """Commands run in directory, as user ("root" or "ordinary"), and see
    nothing of the caller's environment but env."""

    def __init__(self, parent, bin_directory, user):
        self.bin = bin_directory
        self.account = pwd.getpwuid(os.getuid())
        self._credentials = {}
        if user == "ordinary" and os.getuid() == 0:
            self.account = pwd.getpwnam("nobody")
            self._credentials = dict(user=self.account.pw_uid,
                                     group=self.account.pw_gid,
                                     extra_groups=[])
        self._top = self.give(Path(tempfile.mkdtemp(dir=parent)))
        self._processes = []
        self.prefix = ()  # these two are defaults for watch()
        self.probe = None
        self._logs = self._make("logs")
        self.directory = self._make("work")
        self.state_home = self._make("state")
        self.config_home = self._make("config")
        self.tmp = self._make("tmp")
        self.env = mpi_environment(self.tmp) | {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self._make("home")),
            "XDG_STATE_HOME": str(self.state_home),
            "XDG_CONFIG_HOME": str(self.config_home),
            "TMPDIR": str(self.tmp),
        }

    def _make(self, name):
        (self._top / name).mkdir()
        return self.give(self._top / name)

    def give(self, path):
        """Makes the test's user the owner of path, and returns it."""
        if self._credentials:
            os.chown(path, self.account.pw_uid, self.account.pw_gid)
        return path

    def write(self, name, text, mode=0o644):
        """Creates a file, by default in the working directory."""
        path = self.directory / name
        for parent in reversed(path.parents):
            if not parent.exists():
                parent.mkdir()
                self.give(parent)
        path.write_bytes(text.encode())
        path.chmod(mode)
        return self.give(path)

    def start(self, argv, env=None, **options):
        """Starts any command. env adds variables, or removes those that are
        None. Options are those of Popen."""
        return self._start(Process, argv, env, options)

    def jobpulse(self, *arguments, **options):
        """Runs jobpulse to its end, and returns the Process."""
        process = self.start([self.bin / "jobpulse", *arguments], **options)
        process.wait()
        return process

    def watch(self, command, settings=None, on_hang=None, prefix=(), env=None,
              probe=None, **options):
        """Starts `PREFIX jobpulse run --json FILE ... -- COMMAND`."""
        path = self._logs / f"{len(self._processes)}.json"
        argv = [*(prefix or self.prefix), self.bin / "jobpulse", "run",
                "--json", path]
        probe = probe or self.probe
        if probe:
            argv += ["--probe", probe]
        if on_hang:
            argv += ["--on-hang", on_hang]
        for key, value in (settings or {}).items():
            argv += ["--set", f"{key}={value}"]
        return self._start(Job, [*argv, "--", *command], env,
                           options | {"report_path": path})

    def _start(self, kind, argv, env, options):
        env = {name: str(value)
               for name, value in (self.env | (env or {})).items()
               if value is not None}
        defaults = dict(cwd=self.directory, env=env, **self._credentials)
        log = self._logs / str(len(self._processes))
        self._processes.append(kind(argv, log, **defaults | options))
        return self._processes[-1]

    def transcript(self):
        return "\n\n".join(p.transcript() for p in self._processes)

    def close(self):
        tree.kill_descendants()
        # Not wait(): an interrupt can leave the lock that it takes held.
        for process in self._processes:
            process.popen.poll()
        shutil.rmtree(self._top)
