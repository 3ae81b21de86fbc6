"""Confidence intervals of the mean of paired differences."""
import math
import statistics
from collections import namedtuple

# Student's t for 95%, by degrees of freedom. Between two, the lower counts.
T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31,
     10: 2.23, 12: 2.18, 15: 2.13, 20: 2.09, 30: 2.04, 60: 2.00, 120: 1.98}


class Interval(namedtuple("Interval", "mean margin")):
    """In per cent."""

    def __str__(self):
        return f"{self.mean:+.2f}% ± {self.margin:.2f}"

    def judge(self, limit):
        if self.mean + self.margin < limit:
            return "met"
        return "MISSED" if self.mean - self.margin > limit else "UNRESOLVED"


def interval(fractions):
    """Of two or more."""
    values = [100 * each for each in fractions]
    t = T[max(freedom for freedom in T if freedom < len(values))]
    return Interval(statistics.mean(values),
                    t * statistics.stdev(values) / math.sqrt(len(values)))
