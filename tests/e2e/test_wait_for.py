"""With the probe, real hangs get exact answers."""
import pytest

from harness.pace import EAGER, QUICK
from harness.verdict import HUNG_STATUS, expect_healthy


@pytest.fixture
def hang(sandbox, programs, mpi):
    """Runs a program until it hangs. Returns its waits and the text report."""
    def run(size, command, kind, culprits, proved, certainty="confirmed"):
        source, *arguments = command.split()
        job = sandbox.watch(
            mpi.launch(size, programs.build(source, mpi), *arguments),
            EAGER if certainty == "confirmed" else QUICK.quiet,
            "kill-suspected", probe="on")
        assert job.wait(60) == HUNG_STATUS
        incident = job.incident
        assert (incident["kind"], incident["certainty"]) == (kind, certainty)
        assert incident["culprit_ranks"] == culprits
        assert incident["culprit_proved"] == proved
        return incident["waits"], " ".join(job.stderr.split())
    return run


def path_of(waits):
    return [(hop["rank"], hop["operation"], hop["waits_for"])
            for hop in waits["path"]]


@pytest.mark.quick_on("openmpi")
def test_both_ranks_send_first(hang):
    waits, text = hang(2, "send_first.cpp", "deadlock", "0-1", True)
    assert path_of(waits) == [(0, "send", 1), (1, "send", 0)]
    assert "Rank 0 waits to send to 1 (tag 0), which waits to send to 0" in text


@pytest.mark.quick_on("mpich")
def test_half_checkpoint_while_half_receive(hang):
    waits, _ = hang(4, "split_checkpoint.c", "deadlock", "0-3", True)
    assert path_of(waits) == [(0, "collective", 2), (2, "receive", 0)]
    [barrier] = waits["collectives"]
    assert (barrier["call"], barrier["waiting_ranks"],
            barrier["missing_ranks"]) == ("MPI_Barrier", "0-1", "2-3")


@pytest.mark.quick_on("openmpi")
def test_communicators_used_in_opposite_orders(hang):
    waits, text = hang(4, "crossed_communicators.c", "collective_mismatch", "",
                       False)
    assert (waits["shape"], waits["proved"]) == ("crossed", True)
    first, second = waits["collectives"]
    assert first["waiting_ranks"] == second["missing_ranks"] == "0,2"
    assert first["communicator"] != second["communicator"]
    assert first["communicator"] in text and second["communicator"] in text


@pytest.mark.quick_on("mpich")
def test_polling_for_messages_never_sent(hang):
    waits, text = hang(2, "lost_message.c", "deadlock", "0-1", False,
                       "suspected")
    assert path_of(waits) == [(0, "receive", 1), (1, "receive", 0)]
    assert all(hop["polls"] and hop["tag"] in (0, 1) for hop in waits["path"])
    assert "Rank 0 polls to receive from 1 (tag " in text
    assert "tag 0 or tag 1" in text or "tag 1 or tag 0" in text


@pytest.mark.full
def test_one_rank_finalizes_early(hang):
    waits, _ = hang(4, "short_loop.c", "collective_mismatch", "1", True)
    assert waits["collectives"][0]["missing_ranks"] == "1"


@pytest.mark.quick_on("mpich")
def test_the_culprit_is_the_majority(hang):
    waits, text = hang(4, "tangle.c majority", "collective_mismatch", "1-3",
                       True)
    assert waits["end_ranks"] == "1-3"
    assert "collective 2 of MPI_COMM_WORLD" in text


@pytest.mark.quick_on("openmpi")
def test_mismatched_roots(hang):
    waits, _ = hang(3, "tangle.c roots", "collective_mismatch", "0", False)
    assert waits["mismatch"] == {
        "communicator": "MPI_COMM_WORLD", "sequence": 2, "differs": "root",
        "versions": [{"ranks": "1-2", "call": "MPI_Bcast", "root": 0},
                     {"ranks": "0", "call": "MPI_Bcast", "root": 1}]}


@pytest.mark.full
def test_mismatched_tags(hang):
    waits, _ = hang(3, "tangle.c tags", "deadlock", "0-1", True)
    miss = waits["near_miss"]
    assert (miss["send"]["tag"], miss["receive"]["tag"]) == (7, 8)


@pytest.mark.full
def test_ranks_that_nobody_waits_for_are_cleared(hang):
    waits, _ = hang(3, "tangle.c chain", "rank_stuck", "1", True, "suspected")
    assert path_of(waits) == [(0, "receive", 1)]


def test_deadlock_while_the_rest_advance(hang):
    waits, text = hang(4, "tangle.c part", "deadlock", "1,3", True)
    assert waits["path"][0]["communicator"] == "ocean"
    assert "partly hung (confirmed, 2 ranks stuck for" in text
    assert "no progress" not in text


@pytest.mark.full
def test_idle_workers_are_no_knot(sandbox, programs, mpi):
    command = mpi.launch(4, programs.build("task_farm.c", mpi), 4)
    expect_healthy(sandbox.watch(command, EAGER, "kill", probe="on"), 4,
                   rung="probe")
