"""Time and memory of ``assess`` on a scan alone, beside ``assess --model --passes none``

``python -m benchmarks.scan_alone 0 100`` takes the real hall, and 100 million simulated points.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pointsure
from benchmarks.common import pair, show, spawn
from benchmarks.scale import simulate
from pointsure.simulate.hall import Hall


def rows(folder, sizes):
    model, output = folder / "model.zip", ("-o", folder / "o.laz")
    pointsure.ErrorModel().fit(Hall(1).scan(300_000), Hall(1).reference(10**6)).save(model)
    pointsure.write(Hall(1).scan(20_000), small := folder / "small.laz")
    spawn("assess", small, "--model", model, *output)  # The kernels are compiled here.
    for millions in sizes:
        scan = folder / "scan.laz" if millions else pair("hall")[0]
        if millions:
            simulate(scan, millions)
        runs = [
            spawn(*arguments, scan, *output)
            for arguments in (
                ["assess", "--model", model, "--passes", "none"],
                ["assess"],
                ["assess", "--model", model],
                ["adjust"],
            )
        ]
        name = f"{millions} million, simulated" if millions else "hall"
        yield name, *(f"{run.seconds:.1f} s, {run.gigabytes:.2f} GB" for run in runs)


def main(sizes=(0, 10, 100)):
    with TemporaryDirectory() as folder:
        header = ["Scan", "--model --passes none", "Alone", "--model", "adjust"]
        show(header, rows(Path(folder), sizes))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or (0,))
