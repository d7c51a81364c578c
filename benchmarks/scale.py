"""Ten times the points, for each kind of evidence, and the share that a cluster cannot take

The scans are the real hall, repeated. The largest needs about 20 GB in the temporary folder.
"""

import argparse
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np

import pointsure
from benchmarks.common import pair, repeated, spawn, store

NO_PASSES = ("--passes", "none")


def million_points(path):
    with laspy.open(path) as file:
        return file.header.point_count / 1e6


def write_check_points(path):
    """Forty spots of the reference, where it is flat."""
    xyz_m = pointsure.read(pair("hall")[1]).xyz[::50]
    features = pointsure.compute_features(xyz_m)
    flat = features.values[:, features.names.index("k100_curvature")] < 1e-3
    spots_m = np.random.default_rng(0).choice(xyz_m[flat], 40, replace=False)
    np.savetxt(path, np.c_[:40, spots_m], "%.4f", ",", header="id,x,y,z", comments="")


def ten_times(folder, model, count, jobs):
    """Run some jobs on so many halls, and on ten times as many."""
    scan, reference, points = (folder / n for n in ("scan.laz", "reference.laz", "points.csv"))
    commands = {
        "`assess --reference`": ["assess", scan, "--reference", reference],
        "`assess --check-points`": ["assess", scan, "--check-points", points],
        "`change`": ["change", reference, scan],
        "`assess --model --passes none`": ["assess", scan, "--model", model, *NO_PASSES],
        "`assess` alone": ["assess", scan],
    }
    commands, runs, sizes = dict(list(commands.items())[jobs]), {}, []
    write_check_points(points)
    for times in (count, 10 * count):
        repeated(pair("hall")[0], scan, times)
        if any(reference in command for command in commands.values()):
            repeated(pair("hall")[1], reference, times)
        sizes.append(f"{million_points(scan):.1f}")
        for name, command in commands.items():
            if times == 1:  # This compiles the kernels.
                spawn(*command, "-o", folder / "out.laz")
            runs.setdefault(name, []).append(spawn(*command, "-o", folder / "out.laz"))
    for name, (small, large) in runs.items():
        yield [
            name,
            " and ".join(sizes),
            f"{small.seconds:.1f} and {large.seconds:.1f}",
            f"{large.seconds / small.seconds:.1f}x",
            f"{small.gigabytes:.2f} and {large.gigabytes:.2f}",
        ]


def on_dask(folder, scan, model):
    """Processor time tells the shares, since here the workers have the same two cores."""
    import psutil
    from distributed import LocalCluster

    def seconds(processes):
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        options = "--model", model, *NO_PASSES, "--scheduler", cluster.scheduler_address
        spawn("assess", pair("hall")[0], *options, "-o", folder / "out.laz")
        groups = [psutil.Process()], psutil.Process().children(recursive=True)
        before = [seconds(group) for group in groups]
        usage = spawn("assess", scan, *options, "-o", folder / "out.laz")
        scheduler, workers = (seconds(g) - start for g, start in zip(groups, before, strict=True))
    parts = usage.processor_seconds, scheduler, workers
    yield (
        f"{million_points(scan):.0f}",
        f"{usage.seconds:.0f}",
        *(f"{s:.1f} s, {s / sum(parts):.1%}" for s in parts),
    )


def main(cluster_halls=None):
    with TemporaryDirectory() as name:
        folder, (scan, reference) = Path(name), pair("hall")
        pointsure.assess(scan, reference=reference, save_model=(model := folder / "model.zip"))
        if cluster_halls:
            repeated(scan, folder / "scan.laz", cluster_halls)
        else:
            header = ["Job", "Million points", "Seconds", "Ratio", "Peak GB"]
            rows = (
                ten_times(folder, model, 1, slice(4)),
                ten_times(folder, model, 6, slice(4, None)),
            )
            store("scale.sizes", header, chain(*rows))
        header = [
            "Million points",
            "Seconds on Dask",
            "The command",
            "The scheduler",
            "The workers",
        ]
        store("scale.cluster", header, on_dask(folder, folder / "scan.laz", model))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster-halls", type=int, help="run only Dask, on so many halls")
    main(**vars(parser.parse_args()))
