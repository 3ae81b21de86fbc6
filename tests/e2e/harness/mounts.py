"""File systems of a test's own, which it may freeze, fill or silence. The
fixtures `disk` and `fuse` make them. Any user may write in their `path`."""
import errno
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.process import wait_until


def _run(*argv):
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    subprocess.run([str(word) for word in argv], check=True,
                   env=os.environ | {"PATH": path})


def _mounted_at(path):
    """The type and source of what is mounted exactly there, or None."""
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        if line.split()[4] == str(path):
            return tuple(line.split(" - ")[1].split()[:2])
    return None


class _Mount:
    def __init__(self, parent):
        if os.getuid() != 0:
            pytest.skip("mounts a file system, which needs pytest to be root")
        self._top = Path(tempfile.mkdtemp(dir=parent))
        self._top.chmod(0o755)
        self.path = self._top / "mnt"
        self.path.mkdir()

    def _unmount(self):
        if _mounted_at(self.path):
            _run("umount", "--lazy", self.path)


class Disk(_Mount):
    """A small ext4 on a loop device."""
    type = "ext4"

    def __init__(self, parent, megabytes=32, inodes=256):
        super().__init__(parent)
        self._frozen = False
        self._image = self._top / "image"
        with self._image.open("wb") as image:
            image.truncate(megabytes << 20)
        _run("mkfs.ext4", "-q", "-m", 0, "-b", 4096, "-N", inodes, self._image)
        _run("mount", "-o", "loop", self._image, self.path)
        self.source = _mounted_at(self.path)[1]
        self.path.chmod(0o1777)

    def freeze(self):
        # On a plain directory, fsfreeze would freeze the file system around it.
        loop = Path("/sys/block", Path(self.source).name, "loop/backing_file")
        assert _mounted_at(self.path) == ("ext4", self.source)
        assert loop.read_text().strip() == str(self._image)
        assert self.path.stat().st_dev == os.stat(self.source).st_rdev
        self._frozen = True
        _run("fsfreeze", "--freeze", self.path)

    def thaw(self):
        if self._frozen:
            _run("fsfreeze", "--unfreeze", self.path)
            self._frozen = False

    def fill(self, leave=0):
        """Uses up all space but `leave` bytes."""
        with (self.path / "ballast").open("wb", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(4096))
            except OSError as error:
                assert error.errno == errno.ENOSPC
            ballast.truncate(max(ballast.tell() - leave, 0))
            os.fsync(ballast.fileno())

    def close(self):
        self.thaw()
        self._unmount()
        self._image.unlink()


class Fuse(_Mount):
    """A FUSE file system. Its files can also be read in `backing`."""
    type = "fuse.moody_fs"
    source = "moody_fs"

    def __init__(self, parent, programs):
        super().__init__(parent)
        self.backing = self._top / "backing"
        self._control = self._top / "control"
        self.backing.mkdir()
        self.backing.chmod(0o777)
        self._control.mkdir()
        self._server = subprocess.Popen([
            programs.build("moody_fs.c",
                           flags=("-D_FILE_OFFSET_BITS=64", "-lfuse3")),
            self.backing, self._control, self.path])
        wait_until(lambda: _mounted_at(self.path), "the FUSE mount", 10)

    def freeze(self):
        """The server stops answering."""
        (self._control / "stop").touch()

    def slow(self, call):
        """Each "fsync", or each "write", lasts until thaw(). All else is
        answered."""
        (self._control / f"slow-{call}").touch()

    def thaw(self):
        for switch in self._control.iterdir():
            switch.unlink()

    def close(self):
        self.thaw()
        self._server.kill()
        self._server.wait()
        self._unmount()
