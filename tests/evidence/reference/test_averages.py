"""A cloud that was averaged from the other is a copy. One that only shares its ground is not."""

import numpy as np
import pytest
from rooms import box
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import real
from trunks import Trunk, waves

import pointsure
from pointsure.evidence.reference.copies import is_averaged
from pointsure.evidence.reference.references import CloudReference
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import build_tree
from pointsure.simulate.hall import Hall

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


def room(seed, noise_m=0.002, points=60_000):
    random = np.random.default_rng(seed)
    xyz = box(random, points, (1.6, 1.2, 0.8))[0]
    return xyz + random.normal(0, noise_m, xyz.shape)


def ground(seed, noise_m, texture_m=0.03):
    random = np.random.default_rng(seed)
    xyz = np.c_[random.random((40_000, 2)), np.zeros(40_000)]
    xyz[:, 2] = texture_m / 6 * waves(xyz, texture_m, 0) + random.normal(0, noise_m, len(xyz))
    return xyz


def centroids(xyz, size_m, corner_m=0.0):
    """PCL's voxels start at the origin, and Open3D's half a voxel before the lowest point."""
    voxels = np.unique(np.floor((xyz - corner_m) / size_m), axis=0, return_inverse=True)[1].ravel()
    return np.stack([np.bincount(voxels, each) for each in xyz.T], 1) / np.bincount(voxels)[:, None]


def smoothed(xyz, count):
    return xyz[KDTree(xyz).query(xyz, count)[1]].mean(1)


def averaged(one, other, step_m=1e-4):
    """Either cloud may be the scan."""
    one, other = (
        CloudReference(PointIndex.of(build_tree(np.round(xyz / step_m) * step_m)))
        for xyz in (one, other)
    )
    found = {is_averaged(a, b, a.sample_m[:3000]) for a, b in ((one, other), (other, one))}
    assert len(found) == 1
    return found.pop()


AVERAGES = {
    "nearly single points": lambda xyz: centroids(xyz, 0.008),
    "as PCL": lambda xyz: centroids(xyz, 0.02),
    "as Open3D": lambda xyz: centroids(xyz, 0.05, xyz.min(0) - 0.025),
    "in feet": lambda xyz: centroids(xyz, 0.1 * 0.3048),
    "smoothed": lambda xyz: smoothed(xyz, 12),
    "smoothed and picked": lambda xyz: smoothed(xyz, 30)[::7],
    "thinned and smoothed": lambda xyz: smoothed(centroids(xyz, 0.015, 0.007), 6),
}


@pytest.mark.parametrize("average", AVERAGES.values(), ids=AVERAGES)
def test_an_average_is_noticed(average):
    assert averaged(room(0), average(room(0)))


@pytest.mark.parametrize("scan", [ground(0, 0.002), Trunk().scan(30_000)], ids=["ground", "trunk"])
def test_centroids_of_rough_things_are_noticed_in_millimetres_on_a_map(scan):
    xyz = np.round(scan + np.r_[770_500, 6_277_500, 100], 3)
    assert averaged(xyz, centroids(xyz, 0.03), 0.001)


INDEPENDENT = {
    "exact": lambda: (room(0), room(1, 0)),
    "both exact": lambda: (room(0, 0), room(1, 0)),
    "thinned on one grid": lambda: (centroids(room(0), 0.02), centroids(room(1), 0.02)),
    "exact between two layers": lambda: (centroids(room(0), 0.03), room(1, 0)),
    "exact on the same rays": lambda: (room(0), centroids(room(0, 0), 0.04)),
    "fine texture": lambda: (ground(0, 0.0005, 0.01), ground(1, 0, 0.01)),
    "coarse texture": lambda: (ground(0, 0.002, 0.1), ground(1, 0, 0.1)),
    "thinned texture": lambda: (ground(0, 0.002), centroids(ground(1, 0.002), 0.02)),
    "smoothed texture": lambda: (ground(0, 0.002), smoothed(ground(1, 0.002), 12)),
}


@pytest.mark.parametrize("pair", INDEPENDENT.values(), ids=INDEPENDENT)
@pytest.mark.parametrize("step_m", [1e-4, 1e-3])
def test_an_independent_cloud_is_no_average(pair, step_m):
    assert not averaged(*pair(), step_m)


def test_a_regular_grid_is_no_average():
    grid = np.c_[0.01 * np.indices((200, 200)).reshape(2, -1).T, np.zeros(40_000)]
    scan = grid + np.outer(np.random.default_rng(0).normal(0, 0.002, len(grid)), [0, 0, 1])
    assert not averaged(scan, centroids(grid, 0.04, -0.005))
    assert not averaged(scan, grid + np.r_[0.005, 0, 0])


@pytest.mark.parametrize(("pair", "size_m"), [("bunny", 0.002), ("open-space", 0.1)])
def test_a_real_scan_is_told_from_its_reference(pair, size_m):
    scan, reference = (
        pointsure.read(real(f"pairs/{pair}/{name}.laz")).xyz for name in ("scan", "reference")
    )
    assert not averaged(scan, reference, 1e-5)
    assert averaged(scan, centroids(scan, size_m), 1e-5)


@pytest.mark.parametrize("thinned_first", [True, False])
def test_centroids_are_noticed_after_a_registration(thinned_first):
    scan = Hall(0).scan(60_000).xyz
    turn = Rotation.from_euler("z", 33, degrees=True)
    if thinned_first:
        reference = turn.apply(centroids(scan, 0.25))
    else:
        reference = centroids(turn.apply(scan), 0.25)
    summary = pointsure.assess(
        scan, reference=reference + 5, register=True, tolerance_mm=200
    ).summary
    assert summary.reference.check.copied
    assert summary.verdict.result != "pass"
