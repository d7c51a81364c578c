"""Registration from random starts, beside KISS-Matcher and small_gicp

``python -m benchmarks.registration [--trials N] [--only TEXT] [--seed N] [--no-time]``. The peers
are installed with ``pip install kiss-matcher small_gicp``.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import pointsure
from benchmarks import registration_offices as offices
from benchmarks import registration_scenes as scenes
from benchmarks.common import PAIRS, pair, span, spawn, store

VOXELS_M = {"hall": 0.3, "motorcycle": 0.03, "bunny": 0.003, "open-space": 0.2}
"""The peers must be told a voxel size. These suit each scene; the fine fit takes a third."""
MAP_M = np.array([512_000.0, 5_403_000.0, 310.0])
SEED = 2026

POSED = {name: (lambda _, name=name: scenes.real(name), VOXELS_M[name]) for name in PAIRS}
POSED |= {f"{name}, 30%": (partial(scenes.cropped, name), VOXELS_M[name]) for name in PAIRS}
POSED["rough cylinder (simulated)"] = scenes.trunk, 0.02
CHANGED = {
    "construction": (lambda _: scenes.real("construction"), 0.3),
    "Office, tripod (simulated)": (offices.office, 0.1),
    "Office, handheld (simulated)": (partial(offices.office, handheld=True), 0.1),
    "Real office, simulated moves and drift": (offices.real_office, 0.1),
    "Tree trunk (simulated)": (scenes.tree, 0.02),
}
WRONG_SHARE = 0.01
"""In those, a pose is wrong if it is off by this share of the scan's RMS radius."""
UNPOSED = {
    "empty room (simulated)": scenes.empty_room,
    "corridor (simulated)": partial(scenes.empty_room, ends=False),
    "corridor whose cabinet moved (simulated)": scenes.moved_cabinet,
    "repeated bays (simulated)": scenes.repeated_bays,
    "two offices of one size (simulated)": offices.twin_offices,
    "scans of two pairs": scenes.two_pairs,
    "two offices": scenes.two_offices,
}


def moved(pose, xyz):
    return xyz @ pose[:3, :3].T + pose[:3, 3]


def random_start(random):
    """Any heading, a tilt of up to 4° about each level axis, and up to 9 m along each axis."""
    pose, angles = np.eye(4), random.uniform([0, -4, -4], [360, 4, 4])
    pose[:3, :3] = Rotation.from_euler("zxy", angles, degrees=True).as_matrix()
    pose[:3, 3] = random.uniform(-9, 9, 3)
    return pose


def thinned(xyz, most=400_000):
    return xyz[:: len(xyz) // most + 1]


def gicp(scan, reference, pose, voxel_m, reach_m):
    import small_gicp

    return small_gicp.align(
        thinned(reference),
        thinned(scan),
        pose,
        downsampling_resolution=voxel_m,
        max_correspondence_distance=reach_m,
        max_iterations=30,
        translation_epsilon=voxel_m / 1000,
        rotation_epsilon=1e-5,
    ).T_target_source


def icp_and_noise(scan, reference, voxel_m):
    """ICP from the given pose, and the RMS distance from the reference's planes that it leaves."""
    pose = gicp(scan, reference, np.eye(4), voxel_m / 3, voxel_m / 3)
    some, reference = moved(pose, thinned(scan, 10_000)), thinned(reference)
    distances, rows = KDTree(reference, balanced_tree=False).query(some, 12, 0, 2, voxel_m)
    over = np.isfinite(distances[:, -1]) & (distances[:, 0] < voxel_m / 3)
    near = reference[rows[over]]
    normals = np.linalg.svd(near - near.mean(1, keepdims=True), full_matrices=False)[2][:, 2]
    return pose, np.sqrt(np.mean(((some[over] - near.mean(1)) * normals).sum(1) ** 2))


def plain_chain(scan, reference, voxel_m):
    """Both libraries work in 32-bit floats, so they get the reference near the origin."""
    from kiss_matcher import KISSMatcher, KISSMatcherConfig

    # KISS-Matcher refuses a small voxel, so it gets every scene at the size of its default one.
    scale = 0.3 / voxel_m
    clouds = ((scale * thinned(each)).astype(np.float32) for each in (scan, reference))
    config = KISSMatcherConfig(0.3)
    found, pose = KISSMatcher(config).estimate(*clouds), np.eye(4)
    if not found.valid:
        return None
    pose[:3, :3], pose[:3, 3] = found.rotation, found.translation / scale
    pose = gicp(scan, reference, pose, voxel_m, 3 * voxel_m)
    return gicp(scan, reference, pose, voxel_m / 3, voxel_m / 3)


def ours(scan, reference):
    """The pose and its 95% bound in metres, or None and NaN."""
    try:
        found = pointsure.register(scan, reference + MAP_M).summary.registration
    except pointsure.RegistrationError:
        return None, np.nan
    pose = np.array(found.matrix)
    pose[:3, 3] -= MAP_M
    return pose, found.u95_mm / 1000


def miss_m(pose, away, right):
    return np.nan if pose is None else rms(moved(pose, away[::20]) - right[::20])


def outcomes(misses_m, limits_m):
    """The counts of right, refused and wrong, and the range of the misses."""
    counts = (misses_m <= limits_m).sum(), np.isnan(misses_m).sum(), (misses_m > limits_m).sum()
    return [" / ".join(map(str, counts)), span_mm(misses_m)]


def worst(misses_m, limits_m):
    counts, misses = outcomes(misses_m, limits_m)
    return counts, misses.rpartition(" ")[2]


def span_mm(sizes_m):
    sizes_mm = 1000 * sizes_m[np.isfinite(sizes_m)]
    return span(sizes_mm, ",.2f" if sizes_mm.min() < 1 else ",.1f") if len(sizes_mm) else ""


def coverage(errors_m, bounds_m):
    return [span_mm(bounds_m), f"{(errors_m <= bounds_m).sum()} of {np.isfinite(errors_m).sum()}"]


def posed_row(name, trials, seed=SEED):
    (make, voxel_m), rows = POSED[name], []
    for trial in range(trials):
        random = np.random.default_rng([seed, trial])
        scan, reference = make(random)
        if not trial or name not in PAIRS:
            by_icp, noise_m = icp_and_noise(scan, reference, voxel_m)
        away, right = moved(random_start(random), scan), moved(by_icp, scan)
        (pose, bound_m), plain = ours(away, reference), plain_chain(away, reference, voxel_m)
        misses_m = miss_m(pose, away, right), miss_m(plain, away, right), miss_m(pose, away, scan)
        rows.append([*misses_m, bound_m, noise_m])
    own_m, plain_m, errors_m, bounds_m, noises_m = np.transpose(rows)
    stated = span_mm(errors_m), *coverage(errors_m, bounds_m)
    noise = f"{1000 * np.median(noises_m):.2g}"
    return name, noise, *outcomes(own_m, noises_m), *stated, *worst(plain_m, noises_m)


def changed_row(name, trials, seed=SEED):
    (make, voxel_m), rows = CHANGED[name], []
    for trial in range(trials):
        random = np.random.default_rng([seed, trial])
        scan, reference = make(random)
        away, limit_m = moved(random_start(random), scan), WRONG_SHARE * rms(scan - scan.mean(0))
        (pose, bound_m), plain = ours(away, reference), plain_chain(away, reference, voxel_m)
        rows.append([miss_m(pose, away, scan), miss_m(plain, away, scan), bound_m, limit_m])
    own_m, plain_m, bounds_m, limits_m = np.transpose(rows)
    stated = coverage(own_m, bounds_m)
    return name, *outcomes(own_m, limits_m), *stated, *worst(plain_m, limits_m)


def unposed_row(name, trials, seed=SEED):
    refused = np.zeros(2, int)
    for trial in range(trials):
        random = np.random.default_rng([seed, trial])
        scan, reference = UNPOSED[name](random)
        away = moved(random_start(random), scan)
        voxel_m = max(np.linalg.norm(each.std(0)) for each in (scan, reference)) / 30
        refused += [ours(away, reference)[0] is None, plain_chain(away, reference, voxel_m) is None]
    return name, *(f"{count} of {trials}" for count in refused)


def rms(offsets):
    return np.sqrt((offsets**2).sum(1).mean())


def timings(folder):
    (scan, reference), away = pair("hall"), folder / "away.laz"
    cloud, start = pointsure.read(scan), random_start(np.random.default_rng(SEED))
    cloud.xyz = moved(start, cloud.xyz)
    pointsure.write(cloud, away)
    common = "--reference", reference, "-o", folder / "out.laz"
    for command in (("register", away), ("assess", scan)):
        usage = spawn(*command, *common)
        yield f"`{command[0]}`", f"{usage.seconds:.1f}", f"{usage.gigabytes:.2f}"
    began = time.perf_counter()
    plain_chain(*(pointsure.read(path).xyz for path in (away, reference)), VOXELS_M["hall"])
    yield "The plain chain, which writes nothing", f"{time.perf_counter() - began:.1f}", ""


def main(trials=10, only="", timed=True, seed=SEED):
    warnings.filterwarnings("ignore", category=pointsure.PointsureWarning)
    outcome, stated = "Right / refused / wrong", ["Stated 95%, mm", "Within it"]
    plain = [f"Plain chain: {outcome.lower()}", "Its largest miss, mm"]
    if trials:
        header = ["Scene", "Noise, mm", outcome, "From ICP, mm", "Error, mm", *stated, *plain]
        rows = (posed_row(name, trials, seed) for name in POSED if only in name)
        store("registration.posed", header, rows)
        rows = (changed_row(name, trials, seed) for name in CHANGED if only in name)
        store("registration.changed", ["Scene", outcome, "Error, mm", *stated, *plain], rows)
        rows = (unposed_row(name, trials, seed) for name in UNPOSED if only in name)
        store(
            "registration.unposed",
            ["No pose is right", "pointsure refuses", "The plain chain refuses"],
            rows,
        )
    if timed:
        with TemporaryDirectory() as folder:
            store("registration.time", ["On hall", "Seconds", "Peak GB"], timings(Path(folder)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="for each scene; 0 for none")
    parser.add_argument("--only", default="", help="run the scenes whose names hold this text")
    parser.add_argument("--seed", type=int, default=SEED, help="for the starts and the crops")
    parser.add_argument("--no-time", action="store_true", help="do not time the commands")
    arguments = parser.parse_args()
    main(arguments.trials, arguments.only, not arguments.no_time, arguments.seed)
