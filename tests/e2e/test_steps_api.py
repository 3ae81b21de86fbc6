"""jobpulse.h and its Fortran and Python modules, without jobpulse."""
import json
import resource
import shutil
import subprocess

import pytest

from harness.programs import INCLUDE, SOURCES

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
C, FORTRAN, PYTHON = ["c", 2.5], ["f" * 63, 7], ["p", 0]


@pytest.fixture(scope="module")
def reporter(programs):
    """The command line of one_page.py, less its last argument."""
    script = programs.build("one_page.py")
    shutil.copy(INCLUDE / "jobpulse.py", script.parent)
    libraries = {
        "c.so": ["gcc", "-std=c99", f"-I{INCLUDE}", SOURCES / "one_page.c"],
        "f.so": ["gfortran", "-std=f2003", INCLUDE / "jobpulse.f90",
                 SOURCES / "one_page.f90"]}
    for name, command in libraries.items():
        subprocess.run([*command, *STRICT, "-shared", "-fPIC", "-o", name],
                       cwd=script.parent, check=True)
    return ["/usr/bin/python3", script,
            *(script.parent / name for name in libraries)]


def pages(command, **options):
    """Those of the child, and those of the parent."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("order, child, parent", [
    ("cpf", [41, 0, [C]], [42, 1, [C, FORTRAN]]),
    ("fcp", [42, 1, [FORTRAN]], [43, 0, [FORTRAN, C, PYTHON]]),
    ("pfc", [43, 0, [PYTHON]], [41, 0, [FORTRAN, C]]),
])
def test_languages_share_a_page_and_a_child_has_its_own(reporter, order, child,
                                                        parent):
    assert pages([*reporter, order]) == [[child], [parent]]


def test_a_limit_on_file_sizes_does_no_harm(reporter):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    assert pages([*reporter, "cfp"], preexec_fn=limit) == [[], []]


@pytest.mark.parametrize("report", [
    "ctypes.CDLL('./c.so').report()", "ctypes.CDLL('./f.so').report()",
    "jobpulse.step(1)"], ids=["c", "fortran", "python"])
def test_closed_streams_stay_closed(reporter, report):
    script = f"""import ctypes, jobpulse, os
os.closerange(0, 2)
{report}
os.write(2, repr([fd for fd in range(20) if "jobpulse-steps" in
                  os.path.realpath(f"/proc/self/fd/{{fd}}")]).encode())"""
    result = subprocess.run([reporter[0], "-c", script], check=True,
                            cwd=reporter[1].parent, capture_output=True)
    (descriptor,) = json.loads(result.stderr)
    assert descriptor > 2


@pytest.mark.parametrize("compiler", [
    "gcc -std=c99", "clang -std=c17", "g++ -xc++ -std=c++98 -Wold-style-cast",
    "clang++ -xc++ -std=c++20 -Wzero-as-null-pointer-constant",
    "gcc -std=c99 -U__linux__",
])
def test_the_header_is_clean_in_strict_modes(compiler):
    subprocess.run([*compiler.split(), *STRICT, "-Wconversion", "-Wshadow",
                    "-fsyntax-only", f"-I{INCLUDE}", SOURCES / "one_page.c"],
                   check=True)
