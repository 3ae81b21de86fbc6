"""Without the probe, a polling loop that hangs is told from one that goes on.
"""
import pytest

from harness.verdict import expect_hang, expect_healthy

POLLS = {"testall": "MPI_Testall", "testany": "MPI_Testany",
         "iprobe": "MPI_Iprobe", "persistent": "MPI_Testall"}

# The settings, and the quiet threshold in seconds. "scaled" is "15s" at ten
# times the speed.
SCALED = ({"detect.quiet_after": "1.5s", "agent.interval": "0.1s"}, 1.5)
each_threshold = pytest.mark.parametrize("settings, quiet", [
    pytest.param(*SCALED, id="scaled"),
    pytest.param({"detect.quiet_after": "15s"}, 15, id="15s"),
    pytest.param({}, 300, id="defaults")])


@pytest.fixture
def polling(sandbox, programs, mpi):
    def start(settings, *arguments):
        command = mpi.launch(2, programs.build("polling.c", mpi), *arguments)
        return sandbox.watch(command, settings, "kill-suspected", probe="off")
    return start


def expect_lost_message(job, call, quiet):
    expect_hang(job, "deadlock", "suspected", "", {"0-1": ("polling", call)},
                timeout=quiet + 60)


def test_a_timer_thread_does_not_hide_a_lost_message(sandbox, programs, mpi):
    settings, quiet = SCALED
    job = sandbox.watch(mpi.launch(2, programs.build("lost_message.c", mpi)),
                        settings, "kill-suspected", probe="off")
    expect_lost_message(job, "MPI_Iprobe", quiet)


@pytest.mark.full
@each_threshold
@pytest.mark.parametrize("style", POLLS)
def test_a_loop_that_loses_a_message(polling, style, settings, quiet):
    job = polling(settings, 0.5, style, 0, "lost")
    expect_lost_message(job, POLLS[style], quiet)


@pytest.mark.full
@each_threshold
@pytest.mark.parametrize("style", POLLS)
def test_a_loop_with_slow_steps(polling, style, settings, quiet):
    """Each step makes only a few calls that are no polls."""
    expect_healthy(polling(settings, 1.1 * quiet, style, quiet / 4), 2)


@pytest.mark.full
@pytest.mark.parametrize("style", POLLS)
def test_a_loop_at_full_speed(polling, style):
    settings, quiet = SCALED
    expect_healthy(polling(settings, 1.5 * quiet, style), 2)
