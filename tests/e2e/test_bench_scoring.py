"""How the accuracy benchmarks plan and score their runs."""
import math
from collections import Counter

import pytest

from accuracy import baselines, healthy_tables, plan, scoring
from accuracy.rota import Rota


def hang(after=10.5, outcome="hung", **verdict):
    """Rank 1 is stopped at 3 s, and a verdict comes `after` that."""
    said = {"time": 3 + after, "kind": "rank_stuck", "certainty": "confirmed",
            "culprits": [1], "basis": "observed", "stacks": True} | verdict
    return {"fault": "stop", "outcome": outcome, "culprits": [1], "fired": 3,
            "onset": 3, "watched": True, "verdict": said}


@pytest.mark.parametrize("run, flaws", [
    (hang(), []),
    (hang() | {"verdict": None}, ["missed"]),
    (hang(after=-1), ["false alarm", "missed"]),
    (hang(outcome="survived"), ["false alarm"]),
    (hang(outcome="survived") | {"verdict": None}, []),
    (hang(culprits=[2]), ["wrong culprit"]),
    (hang(kind="deadlock", stacks=False), ["odd kind", "no stacks"]),
    (hang(after=14), ["slow"])])
def test_flaws(run, flaws):
    assert scoring.flaws(run) == flaws


@pytest.mark.parametrize("named, word", [
    ([1], "right"), ([0, 1], "among"), ([0, 2], "wrong"), ([], "none")])
def test_culprits(named, word):
    assert scoring.culprit(hang(culprits=named)) == word


@pytest.mark.parametrize("run, lowered_to, seconds", [
    (hang(), 15, 10.5),
    (hang(15.5, certainty="suspected"), 15, 300.5),
    (hang(14.5, certainty="suspected"), 15, 300),
    (hang(15.5, kind="io_stall"), 15, 60.5),
    (hang(15.5, kind="io_stall", certainty="suspected"), 15, 300.5),
    (hang(16), 15, 301),
    (hang(16), None, 16),
    (hang() | {"verdict": None}, 15, math.inf)])
def test_a_lowered_floor_earns_no_credit(run, lowered_to, seconds):
    assert scoring.delay_at_default_floors(run, lowered_to) == seconds


@pytest.mark.parametrize("size, seen, rung, probe, watched", [
    (4, "0-3", "tripwires", False, True), (4, "0,2-3", "probe", False, False),
    (4, "0-3", "proc", False, False), (4, "0-3", "tripwires", True, False)])
def test_a_job_counts_as_watched(size, seen, rung, probe, watched):
    report = {"worlds": [{"seen_ranks": seen, "rung": rung}]}
    assert scoring.was_watched(report, size, probe) == watched


def test_a_baseline_gets_credit_for_observed_time_only(tmp_path):
    sampler = baselines.Sampler([tmp_path])
    for second in range(1, 21):
        if second <= 8:
            (tmp_path / "log").write_text("x" * second)
        sampler.sample(second, [])
    samples = sampler.summary()
    assert baselines.first_alarm(samples, "no output for 10 s") == 18
    assert [baselines.judge_hang(samples, name, fired) for name, fired in (
        ("no output for 10 s", 8), ("no output for 30 s", 8),
        ("no output for 5 s", 14), ("CPU is idle for 5 s", 8))] == [
            "detected", "pending", "early", "missed"]


def test_the_plan_is_even_and_seeded():
    cases = plan.select(plan.CYCLE, [])
    counts = Counter(case.words()[:3] for case in cases)
    assert len(counts) == 70
    assert all(count == (1 if words[2] == "probe" else 2)
               for words, count in counts.items())
    assert cases[5].draw(1, 0) == cases[5].draw(1, 0) != cases[5].draw(2, 0)
    assert [case.number for case in plan.select(
        plan.CYCLE, ["stop", "kill", "hpcc", "probe"])] == [51, 66]
    with pytest.raises(ValueError, match="no injection is crash"):
        plan.select(plan.CYCLE, ["crash"])


def test_healthy_time_is_shared_evenly():
    rota, used = Rota(1, "quiet", 3000, 1, []), Counter()
    while workload := rota.take():
        used[workload.application] += workload.seconds
    assert len(used) == 5 and all(590 < one < 610 for one in used.values())


def test_jobs_side_by_side_share_their_wall_time():
    runs = [{"wall": span} for span in ([10, 20], [12, 15], [18, 25], [40, 41])]
    assert healthy_tables.wall_seconds(runs) == 16
