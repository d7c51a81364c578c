"""The speed of labelling, on a simulated hall: NSA beside MC dropout, and file to file."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pointsure
from benchmarks.common import best_of, show, spawn
from pointsure.simulate.hall import Hall

BAY_POINTS = 500_000


def one_pass_against_ten():
    """The weights do not bear on the time, so the networks are barely trained."""
    cloud = Hall(0).scan(50_000)
    for backbone in ("pointnet", "pointnet2", "voxel"):
        size = {} if backbone == "voxel" else {"block_m": 5.0}
        model = pointsure.Segmenter(backbone=backbone, steps=2, batch_size=2, **size).fit(cloud)
        jobs = [partial(model.predict, cloud, method=each) for each in ("softmax", "nsa", "mc")]
        seconds = best_of(2, *jobs)
        yield [backbone, *(f"{each:.2f}" for each in seconds), f"{seconds[2] / seconds[1]:.1f}x"]


def file_to_file(folder):
    model, scan = folder / "hall.zip", folder / "scan.laz"
    pointsure.Segmenter(steps=2).fit(Hall(0).scan(BAY_POINTS)).save(model)
    arguments = ["segment", "predict", scan, "--model", model, "-o", folder / "out.laz"]
    for bays in (2, 8):
        points = BAY_POINTS * bays
        pointsure.write(Hall(1, bays).scan(points), scan)
        best = min((spawn(*arguments) for _ in range(2)), key=lambda usage: usage.seconds)
        rate = points / best.seconds
        yield [f"{points:,}", f"{best.seconds:.1f}", f"{rate:,.0f}", f"{best.gigabytes:.1f}"]


def main():
    header = ["Backbone", "Softmax (s)", "NSA (s)", "MC, 10 whole passes (s)", "MC over NSA"]
    show(header, one_pass_against_ten())
    with TemporaryDirectory() as folder:
        show(["Points", "Seconds", "Points a second", "Peak GB"], file_to_file(Path(folder)))


if __name__ == "__main__":
    main()
