"""A throw-away copy of this machine, with systemd as its PID 1."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.mpi import mpi_environment
from harness.process import TIMEOUT, wait_until

REPOSITORY = Path(__file__).resolve().parents[2]
NAMESPACES = ("--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup")
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
               "LANG": "C.UTF-8", **mpi_environment("/tmp")}
USER = "scientist"


def cgroup_root():
    mounts = subprocess.check_output(
        ["findmnt", "-nt", "cgroup2", "-o", "TARGET"], text=True)
    return Path(mounts.splitlines()[0])


class Machine:
    def __init__(self):
        self._scratch = tempfile.mkdtemp(prefix="machine-")
        self._cgroup = cgroup_root() / Path(self._scratch).name
        self._cgroup.mkdir()
        self._clients = []
        self._init = None
        self._unshare = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", "unshare", *NAMESPACES, "--fork",
             "--kill-child", Path(__file__).with_name("boot.sh"),
             self._scratch, REPOSITORY],
            stdin=subprocess.DEVNULL, start_new_session=True,
            preexec_fn=lambda: (self._cgroup / "cgroup.procs").write_text("0"))

    def await_boot(self):
        self._init = wait_until(self._find_systemd, "systemd")
        wait_until(lambda: self.run("systemctl", "is-active", "-q",
                                    "multi-user.target",
                                    check=False).returncode == 0, "the boot")
        self.run("useradd", "--create-home", "--no-log-init", USER)
        self.run("chmod", "700", f"/home/{USER}")

    def _find_systemd(self):
        assert self._unshare.poll() is None, "the machine did not boot"
        pid = self._unshare.pid
        child = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        if child and Path(f"/proc/{child}/comm").read_text() == "systemd\n":
            return int(child)
        return None

    def close(self):
        if self._init:
            os.kill(self._init, signal.SIGKILL)
        else:
            self._unshare.kill()
        for process in (*self._clients, self._unshare):
            process.wait()
        wait_until(lambda: "populated 0" in
                   (self._cgroup / "cgroup.events").read_text(), "the halt")
        for directory, _, _ in os.walk(self._cgroup, topdown=False):
            os.rmdir(directory)
        os.rmdir(self._scratch)

    def path(self, path):
        """One of the machine's files, as we reach it."""
        return Path(f"/proc/{self._init}/root{path}")

    def copy_in(self, source, directory="/tmp"):
        shutil.copy(source, self.path(directory))
        return f"{directory}/{source.name}"

    def start(self, *command, user="root"):
        home = "/root" if user == "root" else f"/home/{user}"
        self._clients.append(subprocess.Popen(
            ["nsenter", "-t", str(self._init), *NAMESPACES, "setpriv",
             "--reuid", user, "--regid", user, "--init-groups", "env", "-C",
             home, f"HOME={home}", *map(str, command)],
            env=ENVIRONMENT, text=True, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return self._clients[-1]

    def run(self, *command, user="root", check=True):
        process = self.start(*command, user=user)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        assert not check or process.returncode == 0, (command, stdout, stderr)
        return subprocess.CompletedProcess(command, process.returncode, stdout,
                                           stderr)

    def spawn(self, *command, user="root"):
        """Leaves a command to systemd, in whose cgroups the agent traces."""
        self.run("systemd-run", f"--uid={user}", "-p", "WorkingDirectory=~",
                 *(f"--setenv={name}" for name in ENVIRONMENT), *command)

    def unit(self, name):
        """A unit's properties."""
        lines = self.run("systemctl", "show", name).stdout.splitlines()
        return dict(line.split("=", 1) for line in lines)

    def log(self, *options):
        return self.run("journalctl", "--no-pager", *options).stdout

    def await_log(self, unit, text):
        wait_until(lambda: text in self.log("-u", unit), f"{unit}: {text}")

    def install(self, debs):
        self.run("dpkg", "--install", *map(self.copy_in, debs))

    def configure(self, *lines):
        with self.path("/etc/jobpulse/jobpulse.yaml").open("a") as settings:
            print(*lines, sep="\n", file=settings)
