"""Building, installing, upgrading and removing."""
import json
import re
import subprocess

import pytest

from harness.mpi import MPIS
from harness.process import wait_until
from machine import REPOSITORY, USER

UNITS = ("jobpulsed.service", "jobpulse-agent.service")
PACKAGES = ("jobpulse-daemon", "jobpulse")


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def check_run_catches_a_hang(machine, heat):
    assert not machine.path(REPOSITORY / "CMakeLists.txt").exists()
    run = machine.run("jobpulse", "run", "--on-hang", "kill", "--json",
                      "report.json", "--set", "detect.blocked_after=2s", "--",
                      *MPIS["openmpi"].launch(4, machine.copy_in(heat)),
                      user=USER, check=False)
    assert run.returncode == 124, run.stderr
    report = json.loads(machine.path(f"/home/{USER}/report.json").read_text())
    assert [(incident["kind"], incident["culprit_ranks"]) for incident
            in report["incidents"]] == [("collective_mismatch", "2")]


def test_without_a_key_no_service_runs_but_jobpulse_run_does(installed, heat):
    for name in UNITS:
        unit = installed.unit(name)
        assert unit["UnitFileState"] == "enabled"
        assert (unit["ActiveState"], unit["NRestarts"]) == ("inactive", "0")
    verdict = installed.run("systemd-analyze", "verify",
                            "--recursive-errors=no", *UNITS)
    assert verdict.stderr == ""
    check_run_catches_a_hang(installed, heat)


def test_daemon_may_be_installed_after_the_key(machine, debs):
    daemon, node = debs
    machine.install([node])
    machine.run("jobpulse", "key", "create")
    machine.install([daemon])
    assert machine.unit("jobpulsed")["ActiveState"] == "active"


@pytest.mark.full
def test_doctor_and_completion_as_installed(running):
    def checks():
        found = running.run("jobpulse", "doctor", "--json", "-", check=False)
        return {each["name"]: each["status"]
                for each in json.loads(found.stdout)["checks"]}

    wait_until(lambda: checks()["daemon"] == "ok", "the agent's connection")
    assert {name for name, status in checks().items()
            if status != "ok"} <= {"py-spy", "hooks", "webhooks", "tracepoints"}
    assert "doctor" in running.run("fish", "-c",
                                   "complete -C 'jobpulse doc'").stdout
    running.run("zsh", "-fc", "autoload compinit; compinit -D; "
                "(($+_comps[jobpulse]))")
    running.run("bash", "-c", ". /usr/share/bash-completion/bash_completion; "
                "__load_completion jobpulse")


def test_upgrade_removal_and_purge(running, debs):
    def left_over():
        return set(running.run("find", "/etc", "/run", "/var/lib", "/usr/bin",
                               "/usr/lib/systemd", "/usr/libexec",
                               "/usr/share/doc", "/usr/share/man", "-path",
                               "/run/systemd", "-prune", "-o", "-name",
                               "*jobpulse*", "-print").stdout.split())

    settings = running.path("/etc/jobpulse/jobpulse.yaml")
    edited = settings.read_text()
    before = [running.unit(name)["MainPID"] for name in UNITS]
    running.install(debs)
    for name, pid in zip(UNITS, before):
        assert running.unit(name)["MainPID"] not in (pid, "0")

    running.run("dpkg", "--remove", *PACKAGES)
    assert running.run("pgrep", "-l", "jobpulse", check=False).stdout == ""
    assert settings.read_text() == edited
    assert running.path("/etc/jobpulse/cluster.key").exists()
    assert running.path("/var/lib/jobpulse/jobpulse.db").exists()

    running.run("dpkg", "--purge", *PACKAGES)
    assert left_over() == set()


def test_cmake_installs_units_and_manuals_under_any_prefix(build, tmp_path):
    def manual(name):
        page = subprocess.run(
            ["man", "--warnings=w", "-M", tmp_path / "share/man", name],
            env={"MANWIDTH": "80", "LC_ALL": "C", "PATH": "/usr/bin:/bin"},
            capture_output=True, text=True, check=True)
        assert page.stderr == ""
        return set(page.stdout.split())

    output_of("cmake", "--install", build, "--prefix", tmp_path)
    for name in UNITS:
        program = tmp_path / "bin" / name.removesuffix(".service")
        unit = (tmp_path / "lib/systemd/system" / name).read_text()
        assert f"\nExecStart={program}\n" in unit
        assert set(output_of(program, "--help").split()) <= manual(program.name)

    jobpulse = tmp_path / "bin/jobpulse"
    commands = re.findall(r"^  (\w+)  ", output_of(jobpulse, "--help"), re.M)
    assert "run" in commands
    words = manual("jobpulse")
    for command in commands:
        assert set(re.findall(r"(?<= )--[a-z-]+(?= )",
                              output_of(jobpulse, command, "--help"))) <= words

    keys = re.findall(r"^\| `([\w.]+)` \|",
                      (REPOSITORY / "docs/configuration.md").read_text(), re.M)
    assert "detect.blocked_after" in keys
    assert set(keys) <= manual("jobpulse.yaml")
    for shell, path in [("bash", "bash-completion/completions/jobpulse"),
                        ("zsh", "zsh/site-functions/_jobpulse"),
                        ("fish", "fish/vendor_completions.d/jobpulse.fish")]:
        assert (tmp_path / "share" / path).read_text() == output_of(
            jobpulse, "completion", shell)


@pytest.mark.full
def test_packages_from_a_fresh_clone(machine, heat, tmp_path):
    output_of("git", "clone", "-q", REPOSITORY.as_uri(), tmp_path)
    output_of(tmp_path / "dev", "package")
    assert output_of("git", "status", "--porcelain", cwd=tmp_path) == ""
    machine.install((tmp_path / "build-package").glob("*.deb"))
    assert not machine.path(tmp_path).exists()
    check_run_catches_a_hang(machine, heat)
