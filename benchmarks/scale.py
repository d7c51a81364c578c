"""``assess --model`` on simulated scans of growing size, LAZ to LAZ

The largest needs about 12 GB of disk in the temporary folder.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy

import pointsure
from benchmarks.common import show, spawn
from pointsure.simulate.hall import Hall

MILLIONS = (5, 10, 100)
STAGES = ("Reading", "Indexing", "Predicting", "Writing")


def simulate(path, millions):
    """One bay for each million points, so that the density stays the same."""
    header = laspy.LasHeader(point_format=6)
    header.scales = [0.0001] * 3
    with laspy.open(path, "w", header=header) as file:
        for chunk in Hall(0, millions).scan_chunks(millions * 10**6, 10**6):
            points = laspy.ScaleAwarePointRecord.zeros(len(chunk), header=header)
            points.x, points.y, points.z = chunk.xyz.T
            for name in ("intensity", "gps_time", "point_source_id"):
                points[name] = chunk.fields[name]
            file.write_points(points)


def rows(folder, sizes):
    scan, reference, model = folder / "scan.laz", folder / "reference.laz", folder / "model.zip"
    pointsure.write(Hall(1).scan(10**6), scan)
    pointsure.write(Hall(1).reference(2 * 10**6), reference)
    spawn("assess", scan, "--reference", reference, "--save-model", model, "-o", folder / "o.laz",
          "--tile-points", 500_000)  # fmt: skip
    for millions in sizes:
        simulate(scan, millions)
        usage = spawn("assess", scan, "--model", model, "-o", folder / "o.laz")
        shares = [usage.stages[stage] / usage.seconds for stage in STAGES]
        figures = (
            f"{usage.seconds:.1f}",
            f"{usage.seconds / millions:.2f}",
            f"{usage.gigabytes:.2f}",
        )
        yield millions, *figures, *(f"{share:.0%}" for share in (*shares, 1 - sum(shares)))


def main(sizes=MILLIONS):
    with TemporaryDirectory() as folder:
        header = [
            "Million points",
            "Seconds",
            "µs a point",
            "Peak GB",
            *STAGES,
            "Start-up and rest",
        ]
        show(header, rows(Path(folder), sizes))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or MILLIONS)
