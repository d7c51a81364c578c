"""What the benchmarks share: the real scans, clocks and tables."""

import os
import platform
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import laspy

import pointsure
from benchmarks import stored
from pointsure.core.threads import thread_count
from pointsure.core.words import counted

PAIRS = ("hall", "motorcycle", "bunny", "open-space")
HALL_M = 500
DATA = Path(os.environ.get("POINTSURE_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
# A child starts with its parent's peak memory as its own, so a small process stands between.
_LAUNCHER = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(code)"""


def real(relative):
    """The path of a real scan, or of a folder of them."""
    if not (DATA / relative).exists():
        sys.exit(f"{relative} is absent. Set POINTSURE_DATA to the folder of the real scans.")
    return DATA / relative


def pair(name):
    """The paths of a real scan and its reference."""
    return [real(f"pairs/{name}/{role}.laz") for role in ("scan", "reference")]


def labelled():
    """The folder of the real labelled scans."""
    return real("labelled")


def clouds_in(folder):
    return [pointsure.read(path) for path in sorted(folder.glob("*.laz"))]


def machine():
    from llvmlite.binding import get_host_cpu_name

    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scipy"))
    threads = counted(thread_count(), "thread")
    return f"{threads} of {get_host_cpu_name()}, {platform.system()}; {versions}"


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
    processor_seconds: float
    stages: Counter


def spawn(*arguments, module="pointsure", environment=None):
    """Run a module in a new process, from start-up to exit."""
    command = [sys.executable, "-Sc", _LAUNCHER, sys.executable, "-m", module, *map(str, arguments)]
    start, environment = time.perf_counter(), os.environ | (environment or {})
    done = subprocess.run(command, text=True, env=environment, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr)
    stages = Counter()
    for title, seconds in re.findall(r"^(\w+).*: ([\d.]+) s$", done.stderr, re.MULTILINE):
        stages[title] += float(seconds)
    peak, processor_seconds = map(float, done.stdout.split())
    peak_bytes = peak * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - start, peak_bytes / 1e9, processor_seconds, stages)


def copy_seconds(path):
    """The limit of a job from file to file: laspy, with parallel lazrs, copying its output."""
    codec, start = {"laz_backend": laspy.LazBackend.LazrsParallel}, time.perf_counter()
    with (
        laspy.open(path, **codec) as reader,
        laspy.open(path.with_stem("copy"), "w", header=reader.header, **codec) as writer,
    ):
        for records in reader.chunk_iterator(2_000_000):
            writer.write_points(records)
    return time.perf_counter() - start


def repeated(source, path, count):
    """Write a real scan of the hall several times, side by side and out of each other's reach."""
    cloud = laspy.read(source)
    x, y = cloud.x.copy(), cloud.y.copy()
    with laspy.open(path, "w", header=cloud.header) as writer:
        for number in range(count):
            cloud.x, cloud.y = x + number % 8 * HALL_M, y + number // 8 * HALL_M
            writer.write_points(cloud.points)
    return path


def span(values, form=".1f"):
    low, high = (format(each, form) for each in (min(values), max(values)))
    return low if low == high else f"{low} to {high}"


def store(name, header, rows):
    """Print a table row by row, and keep it. ``name`` is its file and its entry: "passes.real"."""
    benchmark, key = name.split(".")
    print(f"\n{stored.load(benchmark)[key].title}\n")
    lines = [stored.CELL_BORDER.join(header)]
    print(stored.markdown(lines))
    for row in rows:
        lines.append(stored.CELL_BORDER.join(map(str, row)))
        print(f"| {lines[-1]} |", flush=True)
    command = shlex.join(["python", "-m", f"benchmarks.{benchmark}", *sys.argv[1:]])
    tables = stored.load(benchmark)
    tables[key].measured = stored.Measured(command, machine(), lines)
    stored.save(benchmark, tables)
