"""A folder of many small tiles, beside the same points in one file

``python -m benchmarks.many_files 1000 2000`` takes 1,000 simulated tiles of 2,000 points.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pointsure
from benchmarks.common import spawn, store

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


def rows(folder, points):
    for job in ("assess", "filter"):
        spawn(job, folder / "tiles/00000.laz", "-o", folder / "o.laz")  # This compiles the kernels.
        one = spawn(job, folder / "whole.laz", "-o", folder / "o.laz").seconds
        many = [spawn(job, folder / "tiles", "-o", folder / out).seconds for out in ("o.laz", job)]
        yield f"`{job}`", f"{points:,}", f"{one:.1f}", *(f"{each / one:.1f} times" for each in many)


def main(tiles=1000, *sizes):
    found = []
    for points in sizes or (10_000, 2000):
        with TemporaryDirectory() as folder:
            simulate(Path(folder), tiles, points)
            found.extend(rows(Path(folder), points))
    header = ["Job", "Points in a tile", "One file (s)", "Tiles to one file", "Tiles to tiles"]
    store("many_files.tiles", header, found)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
