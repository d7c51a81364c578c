"""Real scans whose true error is known: drift, check points, distances and earthworks

It uses only the public interface. ``python -m benchmarks.real_scans drift`` runs one part.
"""

import sys
import warnings

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.stats import binned_statistic_2d, median_abs_deviation

import pointsure
from benchmarks.common import pair, real, store
from tests.rooms import apart_mm

DRIFTED = {
    "`stations`": ("stations/scan", "auto"),
    "`stations`, at its true poses": ("stations/truth", "auto"),
    "`walk/lio`": ("walk/lio", "auto"),
    "`walk/hdl`": ("walk/hdl", "auto"),
    "`walk/hdl`, by time alone": ("walk/hdl", "time"),
    "`walk/svo`": ("walk/svo", "auto"),
}
"""Each scan under ``drift/``, and what tells its passes apart."""
GROUND_RADIUS_M = 0.3
"""The plain baseline averages the ground within this distance of a check point."""
LAWN_EAST_M = 32.5
"""The fence of the building site stands just east of this x. The lawn outside it was not dug."""
BARE_LAWN_M = (29.0, 0.0), (LAWN_EAST_M, 7.0)
"""Two corners of the part of that lawn that has no tree or bush."""
CELL_M, CELL_POINTS, CELL_RELIEF_M = 0.5, 5, 0.25
"""The plain baseline compares cells that have this many points, and no bush or fence."""
CLEAR_MOVE_MM = 60


def path_error_mm(path_m, true_m):
    """After a fit with scale, since the motion capture is 1.9% larger than the lidar's path."""
    path_m, true_m = path_m - path_m.mean(0), true_m - true_m.mean(0)
    turned_m = Rotation.align_vectors(true_m, path_m)[0].apply(path_m)
    scale = (turned_m * true_m).sum() / (turned_m**2).sum()
    return 1000 * np.sqrt(((scale * turned_m - true_m) ** 2).sum(1).mean())


def moved_path(path_m, scan, adjusted):
    """Move each position of the scanner as the points of its frame moved."""
    frames, moved_m = scan["point_source_id"], []
    for position_m, frame in zip(path_m, np.unique(frames), strict=True):
        old_m, new_m = scan.xyz_m[frames == frame], adjusted.xyz_m[frames == frame]
        turn = Rotation.align_vectors(new_m - new_m.mean(0), old_m - old_m.mean(0))[0]
        moved_m.append(turn.apply(position_m - old_m.mean(0)) + new_m.mean(0))
    return np.array(moved_m)


def drift_row(title, name, passes):
    path = real(f"drift/{name}.laz")
    scan, true_m = pointsure.read(path), pointsure.read(path.with_stem("truth")).xyz_m
    result = pointsure.adjust(scan, passes=passes)
    sizes_mm = (
        apart_mm(true_m, scan.xyz_m),
        result.summary.passes.drift_rms_mm,
        apart_mm(true_m, result.cloud.xyz_m),
    )
    paths = ["", ""]
    if (captured := path.with_name("mocap.tum")).exists():
        path_m, captured_m = (np.loadtxt(p)[:, 1:4] for p in (path.with_suffix(".tum"), captured))
        both_m = path_m, moved_path(path_m, scan, result.cloud)
        paths = [f"{path_error_mm(each, captured_m):,.1f}" for each in both_m]
    return title, *(f"{size:,.1f}" for size in sizes_mm), *paths


def drift():
    header = ["Scan", "True error", "Drift reported", "True error after `adjust`"]
    rows = (drift_row(title, *case) for title, case in DRIFTED.items())
    store("real_scans.drift", [*header, "Path before", "Path after"], rows)


def unmended():
    """What ``assess`` says of the scan that ``adjust`` cannot mend."""
    scan = pointsure.read(real("drift/walk/svo.laz"))
    adjusted, rows = pointsure.adjust(scan).cloud, []
    for title, cloud in (("As it is", scan), ("After `adjust`", adjusted)):
        summary = pointsure.assess(cloud, tolerance_mm=200).summary
        passes, results = summary.passes, sorted(set(summary.verdict.results.values()))
        figures = f"{passes.drift_rms_mm:,.1f}", f"{passes.checked_share:.0%}"
        rows.append([title, *figures, ", ".join(results)])
    header = ["`walk/svo`", "Drift reported (mm)", "Points checked", "The four verdicts"]
    store("real_scans.unmended", header, rows)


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


PARTS = {part.__name__: part for part in (drift, unmended, check_points, distances, earthworks)}


def main(names=()):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
