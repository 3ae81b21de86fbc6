"""The probe alone, preloaded into real programs: what its board shows."""
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.process import wait_until
from harness.programs import SOURCES

pytestmark = pytest.mark.quick_on("openmpi", "mpich")

ANY, NONE = -2, -1
WORLD, PAIR = 0, 2
REPOSITORY = Path(__file__).resolve().parents[2]
TABLE = REPOSITORY / "probe" / "calls.def"


@pytest.fixture
def probe(sandbox):
    return sandbox.bin / "libjobpulse-probe.so"


def preloading(*libraries):
    return {"LD_PRELOAD": ":".join(map(str, libraries))}


def expect_errand(job, programs):
    """Both boards show each call of errand.c once, and its last wait."""
    def board_in_last_wait(pid):
        board = json.loads(subprocess.check_output([show, pid]))
        assert board, "the rank has no board"
        return board["depth"] and board

    show = programs.build("show_board.c")
    job.wait_for_stdout(r"(?s)pid \d+\n.*pid \d+\n")
    boards = [wait_until(lambda: board_in_last_wait(pid), "the last wait")
              for pid in re.findall(r"pid (\d+)", job.stdout)]
    assert sorted(board["rank"] for board in boards) == [0, 1]
    for board in boards:
        other = 1 - board["rank"]
        last = ["MPI_Irecv", WORLD, other, 7, 0]
        assert board["recent"][0][0].startswith("MPI_Init")
        assert board["recent"][1:] == [
            ["MPI_Comm_dup", WORLD, NONE, NONE, 1],
            ["MPI_Bcast", PAIR, 1, NONE, 1],
            ["MPI_Irecv", PAIR, ANY, ANY, 0],
            ["MPI_Send", PAIR, other, 5, 0],
            ["MPI_Wait", NONE, NONE, NONE, 0],
            last]
        assert board["current"][0] == "MPI_Wait"
        assert board["awaited"] == [last]
    assert boards[0]["ids"][PAIR] == boards[1]["ids"][PAIR]


def fortran(year):
    return "errand.f90", ("-cpp", f"-DBINDING={year}")


@pytest.mark.parametrize("source, flags", [
    pytest.param("errand.c", (), id="c"),
    pytest.param("errand.cpp", (), id="c++", marks=pytest.mark.full),
    pytest.param(*fortran(77), id="mpif.h"),
    pytest.param(*fortran(90), id="mpi", marks=pytest.mark.full),
    pytest.param(*fortran(2008), id="mpi_f08")])
def test_each_binding(sandbox, programs, mpi, probe, source, flags):
    program = programs.build(source, mpi, flags)
    expect_errand(sandbox.start(mpi.launch(2, program), preloading(probe)),
                  programs)


@pytest.mark.mpis("openmpi")  # Debian builds mpi4py for no other
def test_mpi4py(sandbox, programs, mpi, probe):
    command = mpi.launch(2, "/usr/bin/python3", programs.build("errand.py"))
    expect_errand(sandbox.start(command, preloading(probe)), programs)


def test_stubs_and_an_mpi_in_modules_of_one_process(sandbox, programs, mpi,
                                                    probe):
    shared = ("-shared", "-fPIC")
    job = sandbox.start(mpi.launch(
        2, programs.build("load_modules.c"),
        programs.build("serial_mpi.c", flags=shared),
        programs.build("errand.c", mpi, shared)), preloading(probe))
    expect_errand(job, programs)
    assert job.stdout.count("stubs gave 87, no board") == 2


@pytest.mark.parametrize("place", [
    "before", "after", pytest.param("linked", marks=pytest.mark.full)])
def test_chains_with_another_tool(sandbox, programs, mpi, probe, place):
    tool = programs.build("pmpi_tool.c", mpi, ("-shared", "-fPIC"))
    chain = {"before": (tool, probe), "after": (probe, tool),
             "linked": (probe,)}[place]
    program = programs.build("errand.c", mpi,
                             (str(tool),) if place == "linked" else ())
    variable = "LD_PRELOAD=" + preloading(*chain)["LD_PRELOAD"]
    job = sandbox.start(mpi.launch(2, "env", variable, program))
    expect_errand(job, programs)
    for call in ("MPI_Init", "MPI_Bcast", "MPI_Send"):
        assert job.stdout.count(f"tool saw {call}\n") == 2


@pytest.mark.parametrize("arguments", [(), ("threads",)],
                         ids=["single", "threads"])
def test_the_board_follows_the_program(sandbox, programs, mpi, probe,
                                       arguments):
    program = programs.build("board_checks.c", mpi)
    # Unlike Open MPI's default, ROMIO makes MPI calls of its own.
    job = sandbox.start(mpi.launch(4, program, *arguments),
                        preloading(probe) | {"OMPI_MCA_io": "romio321"})
    assert job.wait() == 0
    assert job.stdout.count("all held") == 4


# The user who runs pytest can read the checkout.
@pytest.mark.parametrize("user", ["ordinary" if os.getuid() else "root"])
def test_the_board_follows_on_open_mpi_5(sandbox, probe):
    prefix = REPOSITORY / os.environ.get("JOBPULSE_OPENMPI5", "build-openmpi5")
    if not (prefix / "bin" / "prte").exists():
        pytest.skip(f"there is no Open MPI 5 in {prefix}")
    program = sandbox.directory / "board_checks"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-pthread", "-o", program,
                    SOURCES / "board_checks.c", f"-I{prefix}/include",
                    f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmpi"],
                   check=True)
    job = sandbox.start(
        [prefix / "bin" / "mpirun", "--oversubscribe", "-n", 4, program],
        preloading(probe) | {"OMPI_MCA_btl": "self,sm"})
    assert job.wait() == 0
    assert job.stdout.count("all held") == 4


@pytest.mark.parametrize("flags", [(), ("-fsanitize=address",)],
                         ids=["plain", "asan"])
def test_a_program_that_looks_for_mpi_finds_none(sandbox, programs, probe,
                                                 flags):
    job = sandbox.start([programs.build("optional_mpi.c", flags=flags)],
                        preloading(probe))
    assert job.wait() == 0
    assert job.stdout.endswith("weak 0 0\ndlsym 0 0\n")
    assert job.stderr == ""
    assert flags or job.stdout.startswith("error 0\n")


def test_a_thread_may_load_libraries_as_it_starts(sandbox, programs, probe):
    library = programs.build("early_loader.c", flags=("-shared", "-fPIC"))
    program = sandbox.directory / "early"
    subprocess.run(["cc", "-o", program, library], check=True)
    job = sandbox.start([program], preloading(probe))
    assert job.wait() == 0
    assert (job.stdout, job.stderr) == ("weak 0 0\n", "")


def test_an_unknown_mpi_is_passed_through(sandbox, programs, probe):
    stubs = programs.build("serial_mpi.c", flags=("-shared", "-fPIC"))
    program = sandbox.directory / "serial"
    subprocess.run(["cc", "-o", program, stubs], check=True)
    job = sandbox.start([program], preloading(probe))
    assert job.wait() == 0
    assert (job.stdout, job.stderr) == ("stubs gave 87, no board\n", "")


def test_a_shell_is_left_as_it_is(sandbox, probe):
    script = "ls /proc/$$/fd; grep -E '^(Sig[IC]|Threads)' /proc/$$/status"
    plain, probed = (sandbox.start(["sh", "-c", script], env)
                     for env in ({}, preloading(probe)))
    assert plain.wait() == probed.wait() == 0
    assert (probed.stdout, probed.stderr) == (plain.stdout, "")


def test_the_table_agrees_with_the_prototypes():
    """A wrong arity would lose arguments, and a wrong position misread one."""
    header = subprocess.run(
        ["mpicc.mpich", "-E", "-P", "-x", "c", "-"], input="#include <mpi.h>",
        text=True, capture_output=True, check=True).stdout
    prototypes = dict(re.findall(r"\bint MPIX?_(\w+)\(([^)]*)\)", header))
    lines = re.findall(r"^CALL\((.*)\)", TABLE.read_text(), re.M)
    rows = [line.split(",")[0] for line in lines]
    # These came with MPI 4.1.
    assert {name for name in rows if name not in prototypes} <= {
        f"Request_get_status_{which}" for which in ("all", "any", "some")} | {
        "Buffer_flush", "Comm_flush_buffer", "Comm_detach_buffer"}
    for line in lines:
        name, forms, arity, _, *places = line.replace(" ", "").split(",")
        if name not in prototypes:
            continue
        large = f"{name}_c" in prototypes
        assert large == (forms in ("LARGE", "QUICK_LARGE", "BOTH")), name
        for symbol in [name] + [f"{name}_c"] * large:
            parameters = [parameter.strip()
                          for parameter in prototypes[symbol].split(",")
                          if parameter != "void"]
            assert len(parameters) == int(arity), symbol
            for place, pattern in zip(map(int, places), (
                    r"MPI_Comm \w+", r"int (dest|source|root)", r"int \w*tag",
                    r"(MPI_Request|MPI_Comm) ?\* ?\w+|int \*(flag|outcount)")):
                assert not place or re.fullmatch(
                    pattern, parameters[place - 1]), symbol


def run_both_ways(sandbox, probe, command, results):
    """Yields the results without the probe, and then with it."""
    for env in ({}, preloading(probe)):
        job = sandbox.start(command, env)
        assert job.wait(300) == 0
        yield results(job)


@pytest.mark.mpis("openmpi")
def test_lammps_gives_the_same_results(sandbox, programs, mpi, probe):
    command = mpi.launch(2, "lmp", "-in", programs.build("melt.lammps"),
                         "-var", "steps", 200, "-log", "none")
    plain, probed = run_both_ways(
        sandbox, probe, command, lambda job: re.findall(
            r"^ *\d+(?: +-?\d[-+.e\d]*){3} *$", job.stdout, re.M))
    assert len(plain) == 3
    assert probed == plain


@pytest.mark.full
@pytest.mark.mpis("openmpi")
def test_hpcc_gives_the_same_results(sandbox, mpi, probe):
    def results(job):
        output = sandbox.directory / "hpccoutf.txt"
        text = output.read_text()
        output.unlink()
        return dict(re.findall(
            r"^(Success|HPL_\w*[nN]orm\w*|PTRANS_residual|MPIFFT_maxErr"
            r"|MPIRandomAccess\w*_Errors)=(.*)", text, re.M))

    # HPL's problem size, block size and process grid; the rest are defaults.
    values = ["", "", "HPL.out", 8, 1, 300, 1, 40, 0, 1, 1, 2, 16.0, 1, 2, 1,
              4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "#", 0, 0, 0, 0]
    sandbox.write("hpccinf.txt", "".join(f"{value}\n" for value in values))
    plain, probed = run_both_ways(sandbox, probe, mpi.launch(2, "hpcc"),
                                  results)
    assert plain["Success"] == "1" and len(plain) > 5
    assert probed == plain
