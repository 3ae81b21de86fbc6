"""What a benchmark prints: the hardware, Markdown tables and statistics."""

import math
import os
import platform
import re
import statistics
from pathlib import Path


def _field(path, name):
    """The value of the first line 'name: value' or 'name=value', or ''."""
    try:
        text = Path(path).read_text()
    except OSError:
        return ""
    found = re.search(rf'^{name}\s*[:=]\s*"?(.*?)"?$', text, re.MULTILINE)
    return found.group(1) if found else ""


def hardware():
    """One line that describes this machine."""
    model = _field("/proc/cpuinfo", "model name") or platform.machine()
    if "hypervisor" in _field("/proc/cpuinfo", "flags").split():
        model += ", virtual"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    system = _field("/etc/os-release", "PRETTY_NAME") or "unknown system"
    return (f"Hardware: {len(os.sched_getaffinity(0))} cores ({model}), "
            f"{memory / 2**30:.0f} GiB, Linux "
            f"{platform.release().split('-')[0]}, {system}")


def table(header, rows):
    """A Markdown table, as text. A cell is anything that str takes."""
    def line(cells):
        texts = (str(cell).replace("|", "\\|") for cell in cells)
        return "| " + " | ".join(texts) + " |"

    return "\n".join(map(line, [header, ["---"] * len(header), *rows]))


def median(values):
    return statistics.median(values)


def percentile(values, percent):
    """The least of the values that percent of them do not exceed."""
    ordered = sorted(values)
    return ordered[max(math.ceil(len(ordered) * percent / 100), 1) - 1]


def verdict(holds):
    """The word for a table's column that says whether a target was met."""
    return "met" if holds else "MISSED"
