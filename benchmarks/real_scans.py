"""Real scans whose true error is known: check points, distances and earthworks

It uses only the public interface. ``python -m benchmarks.real_scans change`` runs one part.
"""

import sys
import warnings

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import binned_statistic_2d, median_abs_deviation

import pointsure
from benchmarks.common import pair, real, store

GROUND_RADIUS_M = 0.3
"""The plain baseline averages the ground within this distance of a check point."""
LAWN_EAST_M = 32.5
"""The fence of the building site stands just east of this x. The lawn outside it was not dug."""
BARE_LAWN_M = (29.0, 0.0), (LAWN_EAST_M, 7.0)
"""Two corners of the part of that lawn that has no tree or bush."""
CELL_M, CELL_POINTS, CELL_RELIEF_M = 0.5, 5, 0.25
"""The plain baseline compares cells that have this many points, and no bush or fence."""
CLEAR_MOVE_MM = 60


def check_points():
    scan, points = real("check-points/marsh/scan.laz"), real("check-points/marsh/points.csv")
    found = pointsure.assess(scan, check_points=points, accuracy="vertical").summary.check_points
    ground_m = pointsure.read(scan).xyz_m
    surveyed_m = np.loadtxt(points, delimiter=",", skiprows=1)[:, 1:]
    near = KDTree(ground_m[:, :2]).query_ball_point(surveyed_m[:, :2], GROUND_RADIUS_M)
    plain_mm = 1000 * np.array(
        [
            ground_m[rows, 2].mean() - z
            for rows, z in zip(near, surveyed_m[:, 2], strict=True)
            if rows
        ]
    )
    low, high = found.rmse_interval_mm
    own = f"{found.mean_mm:+.1f}", f"{found.rmse_mm:.1f} ({low:.1f} to {high:.1f})"
    plain = f"{plain_mm.mean():+.1f}", f"{np.sqrt(np.mean(plain_mm**2)):.1f}"
    rows = [["pointsure", found.count, *own], ["The mean of the ground", len(plain_mm), *plain]]
    store("real_scans.check_points", ["Method", "Points", "Mean (mm)", "RMSE (mm)"], rows)


def distances():
    def median_mm(name, method):
        measured = pointsure.distance(*pair(name), method=method).summary.figures.measured
        return f"{measured.median_mm:.3g}"

    rows = (
        [f"`{name}`", median_mm(name, "c2c"), median_mm(name, "plane")]
        for name in ("motorcycle", "bunny", "open-space")
    )
    store("real_scans.distances", ["Pair", "`c2c` (mm)", "`plane` (mm)"], rows)


def cell_heights_m(xyz_m, edges_m):
    def each_cell(statistic):
        return binned_statistic_2d(*xyz_m.T, statistic, edges_m).statistic

    relief_m = each_cell("max") - each_cell("min")
    clean = (each_cell("count") >= CELL_POINTS) & (relief_m <= CELL_RELIEF_M)
    return np.where(clean, each_cell("median"), np.nan)


def cell_row(before_m, after_m):
    low_m, high_m = np.floor(after_m.min(0)), after_m.max(0) + CELL_M
    edges_m = [np.arange(low_m[axis], high_m[axis], CELL_M) for axis in (0, 1)]
    change_mm = 1000 * (cell_heights_m(after_m, edges_m) - cell_heights_m(before_m, edges_m))
    lawn_mm = change_mm[edges_m[0][1:] <= LAWN_EAST_M]
    scatter_mm = median_abs_deviation(lawn_mm, axis=None, scale="normal", nan_policy="omit")
    rose, fell = change_mm > CLEAR_MOVE_MM, change_mm < -CLEAR_MOVE_MM
    areas_m2 = (CELL_M**2 * cells.sum() for cells in (np.isfinite(change_mm), rose, fell))
    sizes_mm = np.median(change_mm[rose]), scatter_mm
    return [*(f"{area:.1f}" for area in areas_m2), *(f"{size:.0f}" for size in sizes_mm)]


def change_row(title, summary):
    moved = [region for region in summary.regions if region.kind == "moved"]
    rises = [region for region in moved if region.mean_mm > 0]
    largest = "none"
    if rises:
        pad = max(rises, key=lambda region: region.area_m2)
        volume = f"{pad.volume_m3:.1f} ± {pad.volume_u95_m3:.1f} m³"
        largest = f"{pad.area_m2:.0f} m² by {pad.mean_mm:.0f} mm, {volume}"
    share = summary.level.stable_share
    stable = "" if share is None else f"{share:.1%}"
    return title, stable, f"{summary.lod95.median_mm:.0f}", len(moved), largest


def earthworks():
    before, after = (
        pointsure.read(real(f"change/construction/{name}.ply")) for name in ("before", "after")
    )
    header = [
        "Compared (m²)",
        "Rose (m²)",
        "Fell (m²)",
        "Median rise (mm)",
        "Scatter of the lawn (mm)",
    ]
    store("real_scans.cells", header, [cell_row(before.xyz_m, after.xyz_m)])
    plan_m = after.xyz_m[:, :2]
    grounds = {
        "The default": None,
        "`--stable`: all outside the fence": after.select(plan_m[:, 0] < LAWN_EAST_M),
        "`--stable`: the bare lawn": after.select(
            ((plan_m > BARE_LAWN_M[0]) & (plan_m < BARE_LAWN_M[1])).all(1)
        ),
    }
    rows = (
        change_row(title, pointsure.change(before, after, stable=stable).summary)
        for title, stable in grounds.items()
    )
    header = ["`change`", "Taken for stable", "Median level (mm)", "Regions moved", "Largest rise"]
    store("real_scans.earthworks", header, rows)


PARTS = {part.__name__: part for part in (check_points, distances, earthworks)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
