"""A folder of many small tiles, beside the same points in one file

``python -m benchmarks.many_files 1000 2000`` takes 1,000 simulated tiles of 2,000 points.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pointsure
from benchmarks.common import show, spawn

CRS, CORNER, TILES_IN_ROW = "EPSG:2154", np.array([770_000, 6_277_000, 20]), 40


def ground(random, number, points):
    """One tile of rolling ground, with 20 points in a square metre and 10 mm of noise."""
    side_m = (points / 20) ** 0.5
    xy_m = side_m * (random.random((points, 2)) + divmod(number, TILES_IN_ROW))
    z_m = np.sin(xy_m / 9).sum(1) + random.normal(0, 0.01, points)
    fields = {
        "intensity": random.integers(0, 4096, points, np.uint16),
        "classification": np.full(points, 2, np.uint8),
        "point_source_id": random.integers(1, 3, points, np.uint16),
    }
    return pointsure.Cloud(np.c_[xy_m, z_m] + CORNER, fields, CRS)


def simulate(folder, tiles, points):
    random = np.random.default_rng(0)
    (folder / "tiles").mkdir()
    for number in range(tiles):
        pointsure.write(ground(random, number, points), folder / "tiles" / f"{number:05}.laz")
    pointsure.write(pointsure.read(folder / "tiles"), folder / "whole.laz")
    xyz = np.concatenate([ground(random, number, points).xyz for number in range(tiles)])
    pointsure.write(pointsure.Cloud(xyz, crs=CRS), folder / "reference.laz")


def rows(folder):
    """Each time is the least of three, so that compiling the kernels does not count."""
    reference = "--reference", folder / "reference.laz", "--method", "plane"
    routes = ("whole.laz", "o.laz"), ("tiles", "o.laz"), ("tiles", "out")
    for job, *options in ["assess"], ["distance", *reference, "--tolerance-mm", 40], ["filter"]:
        seconds = np.empty((3, len(routes)))
        for turn, route in np.ndindex(seconds.shape):
            shutil.rmtree(folder / "out", ignore_errors=True)  # Or else no work would be repeated.
            scan, output = (folder / name for name in routes[route])
            seconds[turn, route] = spawn(job, scan, *options, "-o", output).seconds
        one, *many = seconds.min(0)
        yield job, f"{one:.1f} s", *(f"{each:.1f} s, {each / one:.2f} times" for each in many)


def main(tiles=1000, points=10_000):
    with TemporaryDirectory() as folder:
        simulate(Path(folder), tiles, points)
        title = f"{tiles:,} tiles of {points:,} points"
        show([title, "One file", "Tiles to one file", "Tiles to tiles"], rows(Path(folder)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
