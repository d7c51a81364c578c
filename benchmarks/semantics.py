"""The speed of labelling, on a simulated hall: NSA beside MC dropout, and file to file."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pointsure
from pointsure.simulate.hall import Hall
from pointsure.threads import thread_count

RUNS = 3


def one_pass_against_ten() -> None:
    """The weights do not bear on the time, so the networks are barely trained."""
    cloud = Hall(0).scan(60_000)
    print(f"One pass against 10 whole passes: {len(cloud):,} points, best of {RUNS}")
    for backbone in ("pointnet", "pointnet2", "voxel"):
        size = {} if backbone == "voxel" else {"block_m": 4.0}
        model = pointsure.Segmenter(backbone=backbone, steps=2, batch_size=2, holdout=0.01, **size)
        model.fit(cloud)
        seconds = dict.fromkeys(("softmax", "nsa", "mc"), float("inf"))
        for _ in range(RUNS):
            for method in seconds:
                start = time.perf_counter()
                model.predict(cloud, method=method)
                seconds[method] = min(seconds[method], time.perf_counter() - start)
        times = ", ".join(f"{method} {each:.2f} s" for method, each in seconds.items())
        print(f"  {backbone}: {times}; NSA is {seconds['mc'] / seconds['nsa']:.1f}x MC")


def file_to_file(folder: Path) -> None:
    model, scan = folder / "hall.model", folder / "scan.laz"
    pointsure.Segmenter(steps=2).fit(Hall(0).scan(500_000)).save(model)
    command = [sys.executable, "-m", "pointsure", "segment", "predict", scan, "--model", model]
    print(f"segment predict, LAZ to LAZ with start-up: best of {RUNS}")
    for bays in (2, 8):
        points = 500_000 * bays
        pointsure.write(Hall(1, bays).scan(points), scan)
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            subprocess.run([*command, "-o", folder / "out.laz"], check=True, capture_output=True)
            seconds.append(time.perf_counter() - start)
        print(f"  {points:,} points: {min(seconds):.1f} s, {points / min(seconds):,.0f} a second")


def main() -> None:
    print(f"Simulated data, {thread_count()} threads, kernels already compiled.")
    one_pass_against_ten()
    with TemporaryDirectory() as folder:
        file_to_file(Path(folder))


if __name__ == "__main__":
    main()
