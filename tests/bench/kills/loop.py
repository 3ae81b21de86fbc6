"""Runs scripts side by side. A script is a generator that yields to wait."""
import time

TICK = 0.005


def pause(seconds, unless=lambda: False):
    """Returns whether unless() cut it short."""
    end = time.monotonic() + seconds
    while not unless():
        if time.monotonic() >= end:
            return False
        yield
    return True


def until(condition, what, seconds=60):
    if not (yield from pause(seconds, condition)):
        raise TimeoutError(f"waited {seconds} s for {what}")


def run(main, others):
    """Until main ends."""
    others = list(others)
    for _ in main:
        others = [each for each in others if next(each, "over") is None]
        time.sleep(TICK)
