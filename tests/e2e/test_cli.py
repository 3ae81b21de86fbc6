"""What all commands share. These tests walk the table, so a new command is held
to the same."""
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness.process import wait_until

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "commands.md"
# They print no result: a script, or nothing.
WITHOUT_JSON = {"completion", "hook"}
WITH_WRONG_SETTING = {"hook": 0, "history": 0, "doctor": 1}
# What a command needs before it reads its settings.
ARGUMENTS = {"run": ["true"], "show": ["1"], "stacks": ["1"], "alert": ["test"],
             "silence": ["list"], "backup": ["copy.db"],
             "key": ["create", "new.key"], "hook": ["prolog"]}


@pytest.fixture
def ask(sandbox, services):
    """Runs jobpulse, with settings that lead to no service."""
    def run(*words):
        return subprocess.run(
            [sandbox.bin / "jobpulse", *words], capture_output=True, text=True,
            stdin=subprocess.DEVNULL, cwd=sandbox.directory, timeout=60,
            env={name: str(value) for name, value in sandbox.env.items()})
    return run


@pytest.fixture
def helps(ask):
    names = re.findall(r"^  (\w+)  ", ask("--help").stdout, re.M)
    assert {"run", "doctor", "completion"} <= set(names)
    return {name: ask(name, "--help").stdout for name in names}


def offered(ask, *words):
    kind, *lines = ask("--complete", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else kind


def test_every_command_has_help_with_examples(ask, helps):
    manual = MANUAL.read_text()
    assert ask("help").stdout == ask("help", "--help").stdout
    for name, text in helps.items():
        assert text.startswith(f"Usage: jobpulse {name}")
        assert ask("help", name).stdout == text and "\nExit status: " in text
        assert max(map(len, text.splitlines())) <= 80, name
        assert f"`jobpulse {name}`" in manual
        options = set(offered(ask, name, "--")) - {"--help"}
        assert options == set(re.findall(r"^  (--\w[\w-]*)", text, re.M)), name
        assert "--json" in options or name in WITHOUT_JSON
        examples = re.findall(rf"jobpulse {name}\b([^|\n)]*)",
                              text.split("\nExamples:\n")[1])
        assert examples, name
        for example in examples:
            own = example.split(" -- ")[0]
            assert set(re.findall(r" (--[\w-]+)", own)) <= options, example


def test_exit_statuses(sandbox, ask, helps):
    wrong = sandbox.write("wrong.yaml", "detect.io_afer: 1\n")
    sandbox.env |= {"SLURM_JOB_ID": 1, "SLURM_JOB_UID": 1}  # for hook
    assert ask().returncode == ask("help", "nothing").returncode == 2
    for name, text in helps.items():
        misused = ask(name, "--no-such-option")
        assert misused.returncode == (0 if name == "hook" else 2), name
        assert f"jobpulse {name} --help" in misused.stderr
        if "\n  --config " in text:
            result = ask(name, "--config", wrong, *ARGUMENTS.get(name, []))
            assert result.returncode == WITH_WRONG_SETTING.get(name, 2), name
            assert "wrong.yaml:1" in result.stdout + result.stderr, name
    for name in ("jobs", "show", "stacks", "audit", "alert", "silence",
                 "backup"):
        assert ask(name, *ARGUMENTS.get(name, [])).returncode == 1, name


def test_a_new_key_is_told_as_json_but_never_overwritten(sandbox, ask):
    made = ask("key", "create", "a.key", "--daemon", "head", "--json", "-")
    assert '"daemon": "head"' in made.stdout and "Wrote" not in made.stdout
    assert ask("key", "create", "b.key", "--json", "./b.key").returncode == 1
    assert "\nkey " in (sandbox.directory / "b.key").read_text()


class Terminal:
    """Runs a command on a terminal of its own."""

    def __init__(self, sandbox, argv, **env):
        self.fd, far = pty.openpty()
        self.process = sandbox.start(["setsid", "-c", *argv], stdin=far,
                                     stdout=far, stderr=far,
                                     start_new_session=False,
                                     env={"TERM": "xterm"} | env)
        os.close(far)
        os.set_blocking(self.fd, False)
        self.shown = b""

    def drain(self):
        try:
            while chunk := os.read(self.fd, 65536):
                self.shown += chunk
        except OSError:  # nothing more for now, or the command has ended
            pass
        return self.shown

    def __enter__(self):
        return self

    def __exit__(self, *error):
        print(self.drain().decode(errors="replace"))
        os.close(self.fd)


def test_colour_is_for_terminals_that_want_it(sandbox, services):
    def is_coloured(*argv, **env):
        with Terminal(sandbox, argv, **env) as terminal:
            terminal.process.wait()
            assert b"jobpulse" in terminal.drain()
            return b"\x1b" in terminal.shown

    sandbox.env["SLURM_CONF"] = "/dev/null"
    assert is_coloured("jobpulse", "doctor")
    assert is_coloured("jobpulse", "doctor", NO_COLOR="")
    assert not is_coloured("jobpulse", "doctor", NO_COLOR="1")
    assert not is_coloured("jobpulse", "doctor", TERM="dumb")
    assert not is_coloured("sh", "-c", "jobpulse doctor | cat")


def test_what_is_offered_is_accepted(ask, helps):
    assert offered(ask, "") == [*helps, "help"]
    assert offered(ask, "run", "--probe", "") == ["auto", "on", "off"]
    for name, text in helps.items():
        for option, value in re.findall(r"^  (--[\w-]+) (\S+)", text, re.M):
            words = offered(ask, name, option, "")
            if option in ("--format", "--by") or value in ("ACTION", "MODE"):
                assert words, f"{name} {option} needs choices in its command"
            if value == "FILE":
                assert words == "files"
            if isinstance(words, str) or option == "--set":
                continue
            for word in words[:5]:
                assert ask(name, option, word, "--help").returncode == 0, word


@pytest.mark.parametrize("line, expected", [
    ("help ''", None),
    ("silence ''", ["add", "list", "remove"]),
    ("hook e", ["epilog"]),
    ("key create ''", "files"),
    ("jobs ''", ["--user", "--json", "--config", "--help"]),
    ("jobs --user=", "users"),
    ("silence add --kind crash,dead", ["crash,deadlock"]),
    ("run --set webhooks.ops.url_", ["webhooks.ops.url_file="]),
    ("run --set=agent.ptrace=", ["--set=agent.ptrace=true",
                                 "--set=agent.ptrace=false"]),
    ("run --json - --probe=on ''", "command 5"),
    ("run -- mpirun --pro", "command 3"),
    ("nothing ''", []),
])
@pytest.mark.full
def test_offers(ask, helps, line, expected):
    assert offered(ask, *shlex.split(line)) == (
        list(helps) if expected is None else expected)


@pytest.mark.full
def test_running_jobs_are_offered(sandbox, services, ask):
    services.start_daemon()
    services.start_agent()
    sandbox.start(["sleep", "60"], env={"LSB_JOBID": 4711})
    # A shell would take this one, 47[3], for a pattern.
    sandbox.start(["sleep", "60"], env={"LSB_JOBID": 47, "LSB_JOBINDEX": 3})
    wait_until(lambda: ask("jobs").stdout.count("\n47") == 2, "both jobs", 15)
    assert offered(ask, "stacks", "") == ["4711"]


SHELLS = {
    "bash": (["bash", "--norc"], 'eval "$(jobpulse completion bash)"'),
    "bash-completion": (
        ["bash", "--norc"], "XDG_DATA_DIRS=$PWD/share; "
        ". /usr/share/bash-completion/bash_completion"),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath=($PWD/share $fpath); "
            "autoload compinit; compinit -uD"),
    "zsh-eval": (["zsh", "-f"], "bindkey -e; autoload compinit; compinit -uD; "
                 'eval "$(jobpulse completion zsh)"'),
    "fish": (["fish", "--no-config"], "jobpulse completion fish | source"),
}


@pytest.mark.parametrize("shell", [
    pytest.param(name, marks=() if name == "bash" else pytest.mark.full)
    for name in SHELLS])
def test_tab_in_a_real_shell(sandbox, services, ask, shell):
    argv, set_up = SHELLS[shell]
    sandbox.write("share/_jobpulse", ask("completion", "zsh").stdout)
    sandbox.write("share/bash-completion/completions/jobpulse",
                  ask("completion", "bash").stdout)
    sandbox.write("site one.yaml", "")
    run = sandbox.watch(["true"]).report["job"]["id"]
    typed = sandbox.directory / "typed"
    with Terminal(sandbox, argv) as terminal:
        def enter(keys):
            typed.unlink(missing_ok=True)
            os.write(terminal.fd, keys.encode())
            wait_until(lambda: terminal.drain() and typed.exists()
                       and typed.read_text().endswith("\n"), keys, 20)
            return typed.read_text().removeprefix("jobpulse ").rstrip()

        enter(f"{set_up}; echo >typed\n")
        for start, whole in [
            ("doc", "doctor "),
            ("run --on", "run --on-hang "),
            ("run --on-hang kill-", "run --on-hang kill-suspected "),
            ("run --probe=a", "run --probe=auto "),
            ("run --set detect.bl", "run --set detect.blocked_after="),
            ("run --set log.level=d", "run --set log.level=debug "),
            ("doctor --config sit", "doctor --config site one.yaml "),
            ("doctor --config=sit", "doctor --config=site one.yaml "),
            ("jobs --user nobod", "jobs --user nobody "),
            (f"show {run[:6]}", f"show {run} "),
            ("run --probe=on -- sha512s", "run --probe=on -- sha512sum "),
            ("run -- cat sit", "run -- cat site one.yaml "),
        ]:
            # Tab, a mark, and Ctrl-A to put a command before the line.
            line = enter(f"jobpulse {start}\t@\x01echo >typed \n")
            assert line == f"{whole}@"
