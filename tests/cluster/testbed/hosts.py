"""Four hosts in namespaces of their own, joined by a bridge on head."""
import contextlib
import os
import subprocess
from pathlib import Path

from harness import tree
from harness.process import Process

BOOT = Path(__file__).with_name("boot.sh")
CGROUPS = Path("/sys/fs/cgroup")
NODES = ("n1", "n2", "n3")
ADDRESSES = {"head": "10.77.0.254", "n1": "10.77.0.1", "n2": "10.77.0.2",
             "n3": "10.77.0.3"}
UIDS = {"root": 0, "jobpulse": 2000, "user1": 2001, "user2": 2002}
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
               "HOME": "/tmp", "LANG": "C.UTF-8"}


def cgroup_mounts():
    """The freezer is for Slurm. Either of the others keeps an agent's perf
    events to its own host."""
    if (CGROUPS / "cgroup.procs").exists():
        return {"unified": CGROUPS}
    return {name: CGROUPS / name
            for name in ("freezer", "perf_event", "unified")
            if (CGROUPS / name / "cgroup.procs").exists()}


class Command(Process):
    """A command on a host. Its pid is that of nsenter, which waits for it."""

    def __init__(self, argv, log, label):
        super().__init__(argv, log, env=ENVIRONMENT)
        self.argv = label

    def signal(self, number):
        os.kill(self.descendants()[0], number)


class Hosts:
    """All see stage, and have state/etc laid over /etc and state/jobpulse as
    /etc/jobpulse. Their /tmp, /run and /dev/shm are private. Nothing leads
    from their network to the machine's."""

    def __init__(self, stage, state):
        self.state = state
        self.commands = []
        self._stage = stage
        self._inits = {}
        self._boots = []
        self.cgroups = {
            controller: mount / f"jobpulse-{stage.name}-{state.name}"
            for controller, mount in cgroup_mounts().items()}
        for name in "etc/jobpulse", "jobpulse", "log":
            (state / name).mkdir(parents=True)
        self.write_etc("hosts", "127.0.0.1 localhost", *(
            f"{address} {name}" for name, address in ADDRESSES.items()))
        self.write_etc("nsswitch.conf", "passwd: files", "group: files",
                       "hosts: files")
        self.write_etc("passwd", *(f"{name}:x:{uid}:{uid}::/tmp:/bin/bash"
                                   for name, uid in UIDS.items()))
        self.write_etc("group", *(f"{name}:x:{uid}:"
                                  for name, uid in UIDS.items()))

    def write_etc(self, name, *lines):
        """Only before boot()."""
        path = self.state / "etc" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n")

    def _join_cgroup(self, host):
        return [word for cgroup in self.cgroups.values()
                for word in ("sh", "-c", 'echo $$ >"$0" && exec "$@"',
                             cgroup / host / "cgroup.procs")]

    def boot(self):
        for host in ADDRESSES:
            for cgroup in self.cgroups.values():
                (cgroup / host).mkdir(parents=True)
            self._boots.append(Process(
                [*self._join_cgroup(host), "unshare", "--net", "--uts", "--ipc",
                 "--mount", "--cgroup", "--pid", "--fork", "--mount-proc",
                 "--kill-child", BOOT, host, self._stage, self.state,
                 *self.cgroups],
                self.state / "log" / host, stdin=subprocess.PIPE,
                env=ENVIRONMENT))
        for host, boot in zip(ADDRESSES, self._boots):
            boot.wait_for(lambda: boot.stdout or boot.stderr, "the boot")
            assert boot.stdout == "booted\n", boot.transcript()
            self._inits[host] = boot.descendants()[0]
        self._wire()

    def _ip(self, host, *lines):
        subprocess.run(["nsenter", f"--target={self._inits[host]}", "--net",
                        "ip", "-batch", "-"], input="\n".join(lines) + "\n",
                       text=True, check=True, env=ENVIRONMENT)

    def _wire(self):
        self._ip("head", "link add eth0 type bridge", *(
            f"link add {node} up master eth0 type veth "
            f"peer name eth0 netns {self._inits[node]}" for node in NODES))
        for host, address in ADDRESSES.items():
            self._ip(host, f"address add {address}/24 dev eth0",
                     "link set eth0 up")

    def start(self, host, *argv, user="root", cwd="/", env=None):
        """Returns the running Command. env adds variables."""
        uid = UIDS[user]
        words = [*(f"{name}={value}" for name, value in (env or {}).items()),
                 *map(str, argv)]
        self.commands.append(Command(
            [*self._join_cgroup(host), "nsenter",
             f"--target={self._inits[host]}", "--net", "--uts", "--ipc",
             "--mount", "--cgroup", "--pid", "setpriv", f"--reuid={uid}",
             f"--regid={uid}", "--clear-groups", "env", "-C", cwd, *words],
            self.state / "log" / str(len(self.commands)),
            [f"{user}@{host}:", *words]))
        return self.commands[-1]

    def run(self, host, *argv, check=True, **options):
        """Returns the finished Command."""
        command = self.start(host, *argv, **options)
        assert command.wait() == 0 or not check, command.transcript()
        return command

    @contextlib.contextmanager
    def cut(self, host, *others):
        """Meanwhile, packets between host and the others are lost."""
        def drop(at, *senders):
            addresses = ", ".join(ADDRESSES[name] for name in senders)
            self.run(at, "nft", "table ip cut { chain c { type filter hook "
                     f"input priority 0; ip saddr {{ {addresses} }} drop; "
                     "}; }")
        try:
            drop(host, *others)
            for other in others:
                drop(other, host)
            yield
        finally:
            for each in host, *others:
                self.run(each, "nft", "flush ruleset")

    def processes(self, host):
        """The pids, as the tests know them, of the host's processes."""
        def namespace(pid):
            with contextlib.suppress(OSError):
                return Path(f"/proc/{pid}/ns/pid").readlink()
        own = namespace(self._inits[host])
        return [pid for top in self._boots + self.commands if top.status is None
                for pid in top.descendants() if namespace(pid) == own]

    def close(self):
        """Ends all of pytest's descendants, and with them the namespaces."""
        for cgroup in self.cgroups.values():
            for path in cgroup.glob("**/freezer.state"):
                with contextlib.suppress(OSError):
                    path.write_text("THAWED")  # a frozen task cannot die
        for process in self._boots + self.commands:
            process.popen.kill()
            process.popen.wait()
        tree.kill_descendants()
        for cgroup in self.cgroups.values():
            for path in sorted(cgroup.glob("**/"), reverse=True):
                path.rmdir()
