"""Builds the programs in tests/e2e/programs, each once a session."""
import shutil
import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "programs"
INCLUDE = Path(__file__).resolve().parents[3] / "include"
MPI_COMPILERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90"}


def line_of(source, text):
    """The number of the one line of a source file that holds text."""
    lines = (SOURCES / source).read_text().splitlines()
    numbers = [n for n, line in enumerate(lines, 1) if text in line]
    assert len(numbers) == 1, f"{text!r} is on lines {numbers} of {source}"
    return numbers[0]


class Programs:
    def __init__(self, directory):
        self._directory = directory
        self._built = {}

    def build(self, source, mpi=None, flags=(), first=()):
        """Returns an executable that any user can run, named as source less
        its suffix. Flags follow -O2 -g. The sources in first are compiled
        before it. Scripts are copied as they are."""
        key = (source, mpi, tuple(flags), tuple(first))
        if key not in self._built:
            self._built[key] = self._make(SOURCES / source, mpi, flags, first)
        return self._built[key]

    def _make(self, source, mpi, flags, first):
        directory = self._directory / str(len(self._built))
        directory.mkdir(parents=True, exist_ok=True)
        if source.suffix not in MPI_COMPILERS:
            return Path(shutil.copy(source, directory)).resolve()
        compiler = "cc"
        if mpi:
            compiler = f"{MPI_COMPILERS[source.suffix]}.{mpi.name}"
        output = directory / source.stem
        if "-shared" in flags:
            output = directory / f"lib{source.stem}.so"
        subprocess.run([compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread",
                        "-o", output, *first, source, *flags, "-lm"],
                       cwd=directory, check=True)
        return output
