"""Elements of a design that are moved, tilted or missing, in the simulated hall

Each trial moves one column by 25 mm, tilts one wall by 1° and adds an element that was never built.
The tolerance is 15 mm, and the scanner's positions are not given. In every other trial, the design
lacks the racks and machines, which are then furniture. The baseline fails an element if over 5% of
the points nearest to it are further than the tolerance.
"""

import argparse
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import pointsure
from benchmarks.common import store
from pointsure.formats.mesh.reader import read_mesh
from pointsure.geometry.mesh import build_mesh_tree, closest_on_mesh
from pointsure.simulate.hall import Hall
from tests.designs import changed_hall, write_ifc

SIZES = (50_000, 200_000)


def failed_plainly(scan, path):
    mesh = read_mesh(path)
    found = closest_on_mesh(build_mesh_tree(mesh.vertices.xyz, mesh.triangles), scan.xyz, 0.5)
    near = found.triangle >= 0
    owners, over = mesh.owners[found.triangle[near]], abs(found.signed_m[near]) > 0.015
    failed = np.bincount(owners, over) > 0.05 * np.bincount(owners)
    return {mesh.elements[number].name for number in np.flatnonzero(failed)}


def trial(seed, points, folder):
    hall = Hall(seed)
    solids, column, wall = changed_hall(hall, seed, furnished=seed % 2 == 0)
    scan, path = hall.scan(points), write_ifc(folder / "design.ifc", solids)
    start = time.process_time()
    design = pointsure.distance(scan, path, tolerance_mm=15).summary.design
    seconds, rows = time.process_time() - start, {each.name: each for each in design.elements}
    moved, tilted, absent = (rows.pop(name) for name in (column, wall, "Never built"))
    counts = Counter(each.state for each in rows.values())
    counts.update(column=moved.state == "outside", wall=tilted.state == "outside")
    counts.update(absent=absent.state == "missing", right=len(rows))
    counts.update(plain=len(failed_plainly(scan, path) & set(rows)))
    return counts, (moved.offset_mm, tilted.tilt_deg, seconds)


def main(sizes=SIZES, trials=12, first_seed=100):
    rows = [["Points", "Column outside", "Wall outside", "Missing found", "Offset, mm", "Tilt, °"]]
    rows[0] += ["Others", "Within", "Undecided", "Not scanned", "Failed", "Baseline fails", "CPU s"]
    for points in sizes:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            found = [trial(first_seed + n, points, Path(folder)) for n in range(trials)]
        total = sum((counts for counts, _ in found), Counter())
        offsets_mm, tilts, seconds = np.transpose([sizes for _, sizes in found])
        row = [f"{points:,}", *(f"{total[n]} of {trials}" for n in ("column", "wall", "absent"))]
        row += [f"{np.nanmin(offsets_mm):.1f} to {np.nanmax(offsets_mm):.1f}"]
        row += [f"{np.nanmin(tilts):.2f} to {np.nanmax(tilts):.2f}"]
        row += [total[name] for name in ("right", "within", "undecided", "not scanned")]
        row += [total["outside"] + total["missing"], total["plain"], f"{np.median(seconds):.1f}"]
        rows.append(row)
    store("designs.elements", rows[0], rows[1:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=100)
    main(**vars(parser.parse_args()))
