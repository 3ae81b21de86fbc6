"""How `run --probe` and Slurm's TaskProlog get the probe into a command."""
import shutil
import subprocess
from pathlib import Path

import pytest

PROBE = "libjobpulse-probe.so"
HOOK = Path(__file__).resolve().parents[2] / "etc/hooks/slurm/taskprolog"
SHOW = ["sh", "-c", f'grep -o "/.*{PROBE}" /proc/self/maps | uniq']
SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"
"""


def install(sandbox, prefix, with_probe=True):
    """Lays the programs out as `cmake --install` does. Returns the probe."""
    root = sandbox.tmp / prefix
    built = sandbox.bin
    sandbox.bin = root / "bin"
    for directory in "bin", "lib/jobpulse", "libexec/jobpulse":
        (root / directory).mkdir(parents=True)
    for name in "jobpulse", "jobpulsed", "jobpulse-agent":
        shutil.copy(built / name, sandbox.bin)
    shutil.copy(HOOK, root / "libexec/jobpulse/slurm-taskprolog")
    if with_probe:
        shutil.copy(built / PROBE, root / "lib/jobpulse")
    return root / "lib/jobpulse" / PROBE


def output(job):
    assert (job.wait(), job.stderr) == (0, "")
    return job.stdout.splitlines()


@pytest.mark.parametrize("mode, refused, loaded", [
    ("on", False, True), ("auto", True, True), ("auto", False, False),
    ("off", True, False)])
def test_modes(sandbox, programs, mode, refused, loaded):
    job = sandbox.watch(SHOW, probe=mode,
                        prefix=[programs.build("refuse_perf.c")] * refused)
    assert output(job) == [str(sandbox.bin / PROBE)] * loaded


@pytest.mark.parametrize("prefix", ["usr", "my tools:2"])
def test_an_installed_probe_is_found(sandbox, prefix):
    probe = install(sandbox, prefix)
    assert output(sandbox.watch(SHOW, probe="on")) == [str(probe)]


def test_a_missing_probe(sandbox, programs):
    install(sandbox, "usr", with_probe=False)
    run = sandbox.jobpulse("run", "--probe=on", "echo", "started")
    assert (run.status, run.stdout) == (2, "")
    assert f"{PROBE}: No such file" in run.stderr
    assert output(sandbox.watch(
        ["echo", "started"],
        prefix=[programs.build("refuse_perf.c")])) == ["started"]


def test_nested_runs_load_it_once(sandbox):
    job = sandbox.watch(["jobpulse", "run", "--probe=on", "printenv",
                         "LD_PRELOAD"], probe="on")
    assert output(job) == [str(sandbox.bin / PROBE)]


def test_a_program_built_with_asan_starts(sandbox):
    source = sandbox.write("empty.c", "int main(void) { return 0; }")
    program = source.with_suffix("")
    subprocess.run(["cc", "-fsanitize=address", "-o", program, source],
                   check=True)
    assert output(sandbox.watch([program], probe="on")) == []


@pytest.mark.parametrize("options", [["-x", "MINE=1"],
                                     ["--mca", "mca_base_env_list", "MINE=1"]])
def test_open_mpi_takes_it_over_ssh(sandbox, options):
    job = sandbox.watch(
        ["mpirun.openmpi", "-n", "1", "--host", "127.0.0.2", "--mca",
         "plm_rsh_agent", sandbox.write("ssh", SSH, 0o755), *options,
         "printenv", "MINE", "LD_PRELOAD"], probe="on")
    assert job.wait() == 0
    assert job.stdout.splitlines() == ["1", str(sandbox.bin / PROBE)]


@pytest.mark.parametrize("env, expected", [
    ({}, "{probe}"),
    ({"JOBPULSE_PROBE": "on", "LD_PRELOAD": "libm.so.6 {probe}::* a\\nb"},
     "{probe}:libm.so.6:*:a\\nb"),
    ({"LD_PRELOAD": "/no/libasan.so.8:libm.so.6"},
     "/no/libasan.so.8:{probe}:libm.so.6"),
    ({"JOBPULSE_PROBE": "OFF", "LD_PRELOAD": "{probe}:libm.so.6"}, "libm.so.6"),
    ({"JOBPULSE_PROBE": "off"}, None),
    ({"LD_PRELOAD": "a\nprint b"}, None),
    ({"LD_PRELOAD": "libm.so.6:" * 400}, None),
    ({"SHELLOPTS": "errexit:nounset", "PATH": "/nowhere"}, "{probe}")])
def test_the_task_prolog(sandbox, env, expected):
    probe = install(sandbox, "usr")
    for shell in "/bin/sh", "/bin/bash":
        hook = sandbox.start(
            [shell, probe.parents[2] / "libexec/jobpulse/slurm-taskprolog"],
            {name: value.format(probe=probe) for name, value in env.items()})
        assert hook.wait() == 0
        assert hook.stdout.splitlines()[:1] == (
            [f"export LD_PRELOAD={expected.format(probe=probe)}"]
            if expected else [])
        assert ("export JOBPULSE_WATCHED=1" in hook.stdout.splitlines()) == (
            "{probe}" in (expected or ""))
