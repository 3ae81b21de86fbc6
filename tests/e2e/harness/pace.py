"""How long a test lets a job pause, and the thresholds that go with that."""
import dataclasses


@dataclasses.dataclass(frozen=True)
class Pace:
    seconds: float  # a healthy pause, well past blocked_after
    patience: float  # the longest that a verdict may take
    blocked: dict  # settings under which only a confirmed hang is reported
    quiet: dict  # settings under which a mere silence is reported too


QUICK = Pace(4.5, 60, {"detect.blocked_after": "2s"},
             {"detect.blocked_after": "2s", "detect.quiet_after": "2s"})
DEFAULTS = Pace(60, 1000, {}, {})

# For tests of something other than the verdict's timing.
EAGER = {"detect.blocked_after": "1s"}
