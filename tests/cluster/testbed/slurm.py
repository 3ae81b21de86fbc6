"""Slurm on the hosts: the controller on head, and three compute nodes."""
import os
import re

from harness.process import wait_until
from testbed.hosts import NODES

# Slurm's settings that name a hook, each a link in /etc/jobpulse/hooks.
HOOKS = ("Prolog", "Epilog", "TaskProlog")


class Slurm:
    def __init__(self, hosts):
        self.hosts = hosts
        self._home = home = hosts.state / "slurm"
        home.mkdir()
        (hosts.state / "jobpulse" / "hooks").mkdir()
        self.set_hooks({})
        hosts.write_etc("slurm/cgroup.conf", "CgroupPlugin=cgroup/v1")
        hosts.write_etc(
            "slurm/slurm.conf",
            "ClusterName=testbed", "SlurmctldHost=head", "SlurmUser=root",
            f"AuthInfo=socket={home}/munge.sock", f"StateSaveLocation={home}",
            "SlurmdSpoolDir=/run/slurmd", "MailProg=/bin/true",
            f"SlurmctldLogFile={home}/head.log",
            f"SlurmdLogFile={home}/%n.log",
            # Slurm 22.05 can use cgroup v2 only under systemd.
            "ProctrackType=proctrack/"
            + ("cgroup" if "freezer" in hosts.cgroups else "linuxproc"),
            "TaskPlugin=task/none", "SelectType=select/cons_tres",
            "SelectTypeParameters=CR_CPU", "SlurmdParameters=config_overrides",
            "SchedulerParameters=batch_sched_delay=0,sched_interval=1",
            "ReturnToService=2", "KillWait=1", "PrologFlags=Alloc",
            *(f"{hook}=/etc/jobpulse/hooks/{hook}" for hook in HOOKS),
            "NodeName=n[1-3] CPUs=8", "PartitionName=p Nodes=ALL Default=YES")

    def set_hooks(self, scripts):
        """scripts maps names in HOOKS to paths. The others do nothing."""
        for hook in HOOKS:
            link = self.hosts.state / "jobpulse" / "hooks" / hook
            link.unlink(missing_ok=True)
            link.symlink_to(scripts.get(hook, "/bin/true"))

    def start(self):
        home = self._home
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        munged = self.hosts.start(
            "head", "munged", "--foreground", "--force",
            f"--key-file={home}/munge.key", f"--socket={home}/munge.sock",
            "--pid-file=/run/munge.pid", "--seed-file=/run/munge.seed")
        munged.wait_for((home / "munge.sock").exists, "munge's socket")
        self.hosts.start("head", "slurmctld", "-D").wait_for_stderr(
            "Running as primary controller")
        for node in NODES:
            self.hosts.start(node, "slurmd", "-D", "-N", node)
        self.await_idle()

    def command(self, *argv, **options):
        """Runs a command on head, and returns its output."""
        return self.hosts.run("head", *argv, **options).stdout.strip()

    def await_idle(self):
        wait_until(lambda: self.command("sinfo", "-h", "-o", "%D %t")
                   == "3 idle", "idle nodes")

    def cancel_all(self):
        self.command("scancel", "--partition=p")
        wait_until(lambda: not self.command("squeue", "-h"), "an empty queue")

    def transcript(self):
        return "\n".join(f"[slurm on {log.stem}]\n{log.read_text()[-1500:]}"
                         for log in sorted(self._home.glob("*.log")))


class BatchJob:
    """A job that sbatch has accepted. Its output is in directory."""

    def __init__(self, slurm, job_id, directory):
        self.id = job_id
        self.directory = directory
        self._slurm = slurm

    @property
    def output(self):
        """Standard output and error so far, of all attempts and array tasks."""
        return "".join(path.read_text(errors="replace") for path
                       in sorted(self.directory.glob("slurm-*.out")))

    def wait_for_output(self, pattern, times=1):
        wait_until(lambda: len(re.findall(pattern, self.output, re.M)) >= times,
                   f"{pattern!r} in the output of job {self.id}")

    def field(self, name):
        """What `scontrol show job` says, such as for JobState or Restarts."""
        text = self._slurm.command("scontrol", "show", "job", self.id)
        return re.search(rf"\b{name}=(\S*)", text)[1]

    def wait_for_state(self, state, timeout=60):
        wait_until(lambda: self.field("JobState") == state,
                   f"job {self.id} to be {state}", timeout)

    def control(self, verb):
        """suspend, resume or requeue."""
        self._slurm.command("scontrol", verb, self.id)

    def release(self):
        """Starts a requeued job now, which Slurm would after two minutes."""
        self.wait_for_state("PENDING")
        self._slurm.command("scontrol", "update", f"JobId={self.id}",
                            "StartTime=now")

    def cancel(self):
        self._slurm.command("scancel", self.id)
