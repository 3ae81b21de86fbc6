"""Which settings a run uses, and what it says about wrong ones."""
import pytest

from harness.report import parse_report


def cluster_of(sandbox, *options, **keywords):
    """The name that reached the daemon."""
    run = sandbox.jobpulse("run", "--json", "-", *options, "true", **keywords)
    assert (run.status, run.stderr) == (0, "")
    return parse_report(run.stdout)["job"]["cluster"]


def test_each_source_overrides_the_one_before(sandbox):
    assert cluster_of(sandbox) == "main"
    sandbox.write(f"{sandbox.env['HOME']}/.config/jobpulse/jobpulse.yaml",
                  "cluster: home")
    assert cluster_of(sandbox, env={"XDG_CONFIG_HOME": None}) == "home"
    sandbox.write(sandbox.config_home / "jobpulse/jobpulse.yaml",
                  "cluster: xdg")
    assert cluster_of(sandbox, env={"JOBPULSE_CONFIG": ""}) == "xdg"
    env = {"JOBPULSE_CONFIG": sandbox.write("a.yaml", "cluster: variable")}
    assert cluster_of(sandbox, env=env) == "variable"
    option = ["--config", sandbox.write("b.yaml", "cluster: option")]
    assert cluster_of(sandbox, *option, env=env) == "option"
    assert cluster_of(sandbox, "--set", "cluster=a: #b", *option) == "a: #b"
    assert cluster_of(sandbox, "--config", "/dev/null") == "main"


def test_a_pipe_configures_the_helpers_too(sandbox):
    run = sandbox.start(["bash", "-c", "jobpulse run --json - "
                         "--config <(echo 'cluster: piped') true"])
    assert (run.wait(), run.stderr) == (0, "")
    assert parse_report(run.stdout)["job"]["cluster"] == "piped"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(sandbox, encoding):
    path = sandbox.write("site.yaml", "")
    path.write_bytes("# Größe\r\nCluster: Jülich \r\n".encode(encoding))
    assert cluster_of(sandbox, "--config", path) == "Jülich"


@pytest.mark.parametrize("options, message", [
    (["--config", "site.yaml"], "site.yaml:3: unknown key "
     "'detect.blocked_afer'; the nearest is detect.blocked_after"),
    (["--config", "missing.yaml"], "missing.yaml: No such file"),
    (["--config", "."], "Is a directory"),
    (["--config", "/dev/zero"], "over the limit of 1 MiB"),
    (["--set", "quiet_after=1m"], "the nearest is detect.quiet_after"),
    (["--set", "detect.quiet_after=\x1b[2J"], "a duration such as"),
    (["--set", "agent.interval=1m"], "detect.stale_after (5s) must be")])
def test_a_mistake_starts_nothing(sandbox, options, message):
    sandbox.write("site.yaml", "cluster: a\ndetect:\n  blocked_afer: 5\n")
    run = sandbox.jobpulse("run", *options, "echo", "started")
    assert (run.status, run.stdout) == (2, "")
    assert message in run.stderr and "\x1b" not in run.stderr
