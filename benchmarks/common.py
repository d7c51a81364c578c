"""What the benchmarks share: the real pairs, clocks and tables."""

import os
import platform
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pointsure.threads import thread_count

PAIRS = ("hall", "motorcycle", "bunny", "open-space")
DATA = Path(os.environ.get("POINTSURE_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


def pair(name):
    """The paths of a real scan and its reference."""
    paths = [DATA / "pairs" / name / f"{role}.laz" for role in ("scan", "reference")]
    if not all(path.is_file() for path in paths):
        sys.exit(f"The pair {name} is absent. Set POINTSURE_DATA to the folder that holds pairs/.")
    return paths


def labelled():
    """The folder of the real labelled scans."""
    if not (DATA / "labelled").is_dir():
        sys.exit("The labelled scans are absent. Set POINTSURE_DATA to the folder with labelled/.")
    return DATA / "labelled"


def machine():
    from llvmlite.binding import get_host_cpu_name

    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy"))
    return f"{thread_count()} threads of {get_host_cpu_name()}, {platform.system()}; {versions}"


def best_of(count, *jobs):
    """Each job's least time in seconds. The jobs take turns, so they meet the same machine."""
    seconds = [[] for _ in jobs]
    for _ in range(count):
        for times, job in zip(seconds, jobs, strict=True):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    return [min(times) for times in seconds]


@dataclass
class Usage:
    seconds: float
    gigabytes: float
    stages: Counter


def spawn(*arguments, module="pointsure", environment=None):
    """Run a module in a new process, from start-up to exit."""
    command, start = [sys.executable, "-m", module, *map(str, arguments)], time.perf_counter()
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    child = subprocess.Popen(command, text=True, env=os.environ | (environment or {}), **pipes)
    log = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(log)
    stages = Counter()
    for title, seconds in re.findall(r"^(\w+).*: ([\d.]+) s$", log, re.MULTILINE):
        stages[title] += float(seconds)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - start, peak_bytes / 1e9, stages)


def show(header, rows):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
