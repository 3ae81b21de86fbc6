"""One hang, however the program was built and launched."""
import pytest

from harness.pace import EAGER
from harness.verdict import expect_hang, expect_stack, frames_of

SOURCE = "short_loop.c"


def diagnose(sandbox, command):
    return expect_hang(
        sandbox.watch(command, EAGER, "kill"), "collective_mismatch",
        "confirmed", "1",
        {"1": ("waiting", "MPI_Finalize"), "0,2": ("waiting", "MPI_Allreduce")})


@pytest.mark.quick_on("openmpi")
def test_unoptimised(sandbox, programs, mpi):
    incident = diagnose(
        sandbox, mpi.launch(3, programs.build(SOURCE, mpi, ["-O0"])))
    expect_stack(incident, "1", SOURCE, ("main", "MPI_Finalize()"))
    expect_stack(incident, "0,2", SOURCE, ("global_residual", "MPI_Allreduce("),
                 ("main", "= global_residual("))


@pytest.mark.quick_on("openmpi")
def test_stripped(sandbox, programs, mpi):
    incident = diagnose(
        sandbox, mpi.launch(3, programs.build(SOURCE, mpi, ["-s"])))
    own = [frame for frame in frames_of(incident, "0,2")
           if frame.get("module") == "short_loop"]
    assert len(own) >= 2
    assert not any(frame.get("file") for frame in own)


@pytest.mark.quick_on("openmpi")
def test_wrapper_that_execs_late(sandbox, programs, mpi):
    wrapper = sandbox.write("wrapper", '#!/bin/sh\nsleep 1\nexec "$@"\n', 0o755)
    diagnose(sandbox, mpi.launch(3, wrapper, programs.build(SOURCE, mpi)))


@pytest.mark.quick_on("mpich")
def test_nested_wrappers_that_stay(sandbox, programs, mpi):
    script = sandbox.write("job", '#!/bin/sh\n"$@"\necho "status $?"\n', 0o755)
    logged = sandbox.write("logged", '#!/bin/sh\n"$@" | cat\n', 0o755)
    program = programs.build(SOURCE, mpi)
    incident = diagnose(sandbox,
                        [script, *mpi.launch(3, script, logged, program)])
    expect_stack(incident, "1", SOURCE, ("main", "MPI_Finalize()"))
