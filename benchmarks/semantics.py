"""The speed of labelling, on a simulated hall: NSA beside MC dropout, and file to file.

``--points 500000 --files-only`` takes about a minute.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np

import pointsure
from benchmarks.common import best_of, copy_seconds, spawn, store
from pointsure.simulate.hall import Hall

BAY_POINTS, POINTS = 500_000, 4_000_000


def one_run_against_ten():
    """The weights do not bear on the time, so the networks are barely trained."""
    cloud = Hall(0).scan(50_000)
    for backbone in ("pointnet", "pointnet2", "voxel"):
        size = {} if backbone == "voxel" else {"block_m": 5.0}
        model = pointsure.Segmenter(backbone=backbone, steps=2, batch_size=2, **size).fit(cloud)
        jobs = [partial(model.predict, cloud, method=each) for each in ("softmax", "nsa", "mc")]
        seconds = best_of(2, *jobs)
        yield [backbone, *(f"{each:.2f}" for each in seconds), f"{seconds[2] / seconds[1]:.1f}x"]


def simulate(path, points):
    """The density is the same at every size. ``classification`` holds the truth."""
    header = laspy.LasHeader(point_format=6)
    header.scales = [0.0001] * 3
    with laspy.open(path, "w", header=header) as file:
        for chunk in Hall(1, max(round(points / BAY_POINTS), 1)).scan_chunks(points, BAY_POINTS):
            records = laspy.ScaleAwarePointRecord.zeros(len(chunk), header=header)
            records.x, records.y, records.z = chunk.xyz.T
            for name in ("intensity", "gps_time", "point_source_id", "classification"):
                records[name] = chunk.fields[name]
            file.write_points(records)


def miou(path):
    counts = np.zeros((256, 256))
    with laspy.open(path) as reader:
        for records in reader.chunk_iterator(2_000_000):
            np.add.at(counts, (np.array(records.classification), np.array(records.label)), 1)
    right, true = counts.diagonal(), counts.sum(1)
    return 100 * np.mean(right[true > 0] / (true + counts.sum(0) - right)[true > 0])


def file_to_file(folder, points):
    scan, output, model = folder / "scan.laz", folder / "out.laz", folder / "model.zip"
    pointsure.write(Hall(0).scan(BAY_POINTS), taught := folder / "taught.laz")
    spawn("segment", "train", taught, "--steps", 60, "-o", model)
    predict = "segment", "predict", scan, "--model", model, "-o", output
    simulate(scan, 20_000)
    spawn(*predict, "--tile-points", 10_000)  # These two compile the kernels.
    spawn(*predict)
    for size in (points, 10 * points):
        simulate(scan, size)
        usage = spawn(*predict)
        figures = usage.seconds, usage.seconds / copy_seconds(output), miou(output)
        yield f"{size / 1e6:g}", *(f"{each:.1f}" for each in figures), f"{usage.gigabytes:.2f}"


def main(points=POINTS, files_only=False):
    if not files_only:
        header = ["Backbone", "Softmax (s)", "NSA (s)", "MC, 10 runs (s)", "MC over NSA"]
        store("semantics.methods", header, one_run_against_ten())
    header = ["Million points", "Seconds", "Times the copy", "mIoU", "Peak GB"]
    with TemporaryDirectory() as folder:
        store("semantics.files", header, file_to_file(Path(folder), points))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=POINTS, help="it also runs ten times as many")
    parser.add_argument("--files-only", action="store_true", help="leave out the first table")
    main(**vars(parser.parse_args()))
