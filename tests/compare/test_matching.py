"""Unseen is not wrong, and wrong is not unseen."""

import numpy as np
import pytest
from support import real

import pointsure
from pointsure.compare.matching import MATCHED, OUT_OF_REACH, UNSEEN, match
from pointsure.compare.references import CloudReference, MeshReference
from pointsure.spatial.index import PointIndex
from pointsure.spatial.mesh import build_mesh_tree
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import build_tree


def plane(spacing_m, seed=0, noise_m=0.0, side_m=0.45):
    random = np.random.default_rng(seed)
    side = round(side_m / spacing_m) + 1
    plan = np.indices((side, side)).reshape(2, -1).T + random.uniform(-0.3, 0.3, (side**2, 2))
    return np.c_[plan * spacing_m, random.normal(0, noise_m, side**2)]


def cloud(xyz):
    return CloudReference(PointIndex.of(build_tree(xyz)))


def square(width_m=0.45):
    corners = np.array([[0, 0, 0], [width_m, 0, 0], [width_m, 0.45, 0], [0, 0.45, 0]])
    return MeshReference(build_mesh_tree(corners, [[0, 1, 2], [0, 2, 3]]))


def measure(scan, reference):
    patch = Patch.of(scan)
    distance_m, status = match(patch.tree, patch.own, patch.whole, reference, 0.5)
    return 1000 * patch.by_row(distance_m), patch.by_row(status)


FLOORS = {"cloud": lambda: cloud(plane(0.003, 9)), "mesh": square}
either = pytest.mark.parametrize("floor", FLOORS.values(), ids=FLOORS)


@either
def test_noise_far_above_the_spacing_keeps_its_tails(floor):
    distance_mm, status = measure(plane(0.003, noise_m=0.015), floor())
    assert np.mean(status == MATCHED) > 0.995
    assert np.percentile(distance_mm[status == MATCHED], 95) == pytest.approx(1.96 * 15, rel=0.02)


@either
def test_a_doubled_wall_is_an_error(floor):
    wall = plane(0.004)
    distance_mm, status = measure(np.r_[wall, wall + np.r_[0, 0, 0.04]], floor())
    assert np.mean(status == MATCHED) > 0.99
    assert np.median(distance_mm[len(wall) :]) == pytest.approx(40, abs=0.1)


@either
def test_the_far_side_of_a_wall_is_unseen(floor):
    wall = plane(0.004)
    status = measure(np.r_[wall, wall + np.r_[0, 0, 0.15]], floor())[1]
    assert np.mean(status[: len(wall)] == MATCHED) > 0.99
    assert (status[len(wall) :] == UNSEEN).all()


@either
def test_a_stack_of_unseen_shelves_is_not_noise(floor):
    shelves = [plane(0.004) + np.r_[0, 0, height_m] for height_m in (0.2, -0.2, 0.1, 0)]
    assert (measure(np.concatenate(shelves), floor())[1][: len(shelves[0])] == UNSEEN).all()


@either
def test_outliers_and_shifted_patches_are_errors(floor):
    scan = plane(0.004)
    shifted = (abs(scan[:, :2] - 0.2) < 0.1).all(1)
    scan[shifted, 2] = 0.03
    outliers = np.flatnonzero(~shifted)[1000:-1000:700]
    scan[outliers, 2] = -0.02
    status = measure(np.r_[scan, [[0.2, 0.2, 0.6]]], floor())[1]
    assert (status[:-1][shifted] == MATCHED).all()
    assert (status[outliers] == MATCHED).all()
    assert status[-1] == OUT_OF_REACH


@pytest.mark.parametrize("half", [lambda: cloud(plane(0.003)[: 151 * 67]), lambda: square(0.2)])
def test_what_lies_past_the_reference_is_unseen(half):
    scan = plane(0.004, 1, noise_m=0.001)
    status = measure(scan, half())[1]
    assert np.mean(status[scan[:, 0] < 0.18] == MATCHED) > 0.99
    assert (status[scan[:, 0] > 0.22] == UNSEEN).all()


def test_a_sparse_reference_still_saw_the_surface():
    assert (measure(plane(0.004), cloud(plane(0.05)))[1] == MATCHED).all()


def test_feet_and_sides_by_hand():
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    corners = np.array([[0, 0, 0], [4, 0, 0], [4, 1, 0.0]]) @ turn
    spots = np.array([[3, 0.5, 0.02], [2, -0.3, -0.4]]) @ turn
    mesh = MeshReference(build_mesh_tree(corners, [[0, 1, 2]]))
    expected = np.array([[0, 0, -0.02], [0, 0.3, 0.4]]) @ turn
    np.testing.assert_allclose(mesh.feet(spots, 1)[0], expected, atol=1e-6)
    np.testing.assert_allclose(mesh.surface(spots).signed_m, [0.02, -0.5], atol=1e-6)
    np.testing.assert_allclose(cloud(plane(0.05)).surface(spots).signed_m, [0.02, -0.4], atol=1e-6)


@pytest.mark.parametrize("pair", ["motorcycle", "bunny"])
@pytest.mark.parametrize("side", [1, -1])
def test_half_a_real_reference_measures_what_the_whole_does(pair, side):
    scan, whole = (pointsure.read(real(f"pairs/{pair}/{n}.laz")).xyz for n in ("scan", "reference"))
    half = whole[side * (whole[:, 0] - np.median(scan[:, 0])) < 0]
    (half_mm, half_status), (whole_mm, status) = (measure(scan, cloud(r)) for r in (half, whole))
    kept = half_status == MATCHED
    assert 0.47 < kept.mean() < 0.52
    expected_mm = np.percentile(whole_mm[kept & (status == MATCHED)], 95)
    assert np.percentile(half_mm[kept], 95) == pytest.approx(expected_mm, rel=0.1)
