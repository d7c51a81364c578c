"""Each kernel of ``measure`` against a plain twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import t

from benchmarks.measure_scenes import laid_gap_m
from pointsure.surfaces import grids
from pointsure.surfaces.budget import Term, u95
from pointsure.surfaces.drift import Points
from pointsure.surfaces.places import mark_best_planes
from pointsure.surfaces.straightedge import chords, largest_distances_m

SEEDS = st.integers(0, 2**32)


@given(SEEDS, st.floats(-4, 4))
def test_the_distances_from_chords(seed, factor):
    random, arms = np.random.default_rng(seed), chords(6)
    heights, variances = random.normal(size=(9, 11)), random.random((9, 11))
    heights[random.random(heights.shape) < 0.3] = np.nan
    expected, wide, spread = (
        np.full(heights.shape, -np.inf),
        *(np.pad(e, 9, constant_values=np.nan) for e in (heights, variances)),
    )
    x, y = np.indices(heights.shape) + 9
    for across, up, back, on in arms:
        first, last, share = (
            (x - back * across, y - back * up),
            (x + on * across, y + on * up),
            back / (back + on),
        )
        size = abs(heights - (1 - share) * wide[first] - share * wide[last])
        sigma = np.sqrt(variances + (1 - share) ** 2 * spread[first] + share**2 * spread[last])
        expected = np.fmax(expected, size + factor * sigma)
    assert largest_distances_m(heights, variances, arms, factor) == pytest.approx(
        expected, abs=1e-5
    )


@given(SEEDS)
def test_the_largest_distance_is_the_gap_of_a_laid_straightedge(seed):
    heights = np.random.default_rng(seed).normal(size=(1, 12))
    arms = np.array([(0, 1, a, b) for a in range(1, 12) for b in range(1, 12)])
    largest = largest_distances_m(heights, 0 * heights, arms, 0).max()
    assert largest == pytest.approx(laid_gap_m(np.arange(12.0), heights[0]), abs=1e-5)


@given(SEEDS)
def test_the_best_planes(seed):
    around = np.random.default_rng(seed).normal(size=(20, 12, 3)) * [1, 1, 0.3]
    pairs, marks = np.c_[range(6), range(6, 12)], np.empty((20, 12))
    mark_best_planes(around, pairs, 0.2, marks)
    first, second = around[:, :6], around[:, 6:]
    normals = np.cross(first, second)
    sizes = np.linalg.norm(normals, axis=2)
    off = np.einsum("npi,nki->npk", normals / sizes[..., None], around) / 0.2
    scores = (1 - off**2).clip(0).sum(2)
    scores[sizes <= 0.3 * np.linalg.norm(first, axis=2) * np.linalg.norm(second, axis=2)] = -1
    assert np.array_equal(marks, abs(off[range(20), scores.argmax(1)]) < 1)


@given(SEEDS)
def test_the_sums_of_cells(seed):
    """The two faces of a thin wall, and a surface that runs across them."""
    random = np.random.default_rng(seed)
    turn = Rotation.random(random_state=random).as_matrix()
    axes = np.array([np.eye(3), np.diag([-1.0, 1, -1]), np.eye(3)[[1, 2, 0]]]) @ turn
    corners = np.array([[0, 0, 0], [2, 0, -0.05], [1, 0, -1]]) @ turn
    expected_m, inner = random.normal(0, 0.004, 300).astype(np.float32), random.random(300) < 0.7
    layout = grids.Grids(
        0.2,
        np.concatenate([axes, corners[:, None]], axis=1),
        np.full((3, 2), 10),
        np.arange(4) * 100,
        np.full(3, 0.02),
        behind_m := np.array([grids.NEAR_M, grids.NEAR_M, grids.BEFORE_M]),
        expected_m,
        inner,
    )
    xyz, halves = (
        random.uniform([-1, -1, -0.3], [3, 3, 0.3], (3000, 3)) @ turn,
        random.integers(0, 2, 3000),
    )

    local = np.einsum("sai,sni->sna", axes, xyz - corners[:, None])
    inside = ((local[..., :2] >= 0) & (local[..., :2] < 2)).all(2)
    cells = np.where(
        inside, np.floor(local[..., :2] / 0.2) @ [10, 1] + [[0], [100], [200]], 0
    ).astype(int)
    heights, off = local[..., 2], np.where(inside, local[..., 2] - expected_m[cells], np.inf)
    on = abs(off) < 0.02
    near = ~on & (off < 0.02 + grids.NEAR_M) & (off > -0.02 - behind_m[:, None])
    before = (off > 0) & ~on & ~near & (off < 0.02 + grids.BEFORE_M)
    best = np.where(on.any(0), np.where(on, abs(off) / 0.02 + ~inner[cells], np.inf).argmin(0), -1)
    near &= best != [[1], [0], [9]]
    columns = [*(on * heights**power for power in range(5)), on * halves, on * halves * heights]
    columns += [near, np.where(near, abs(off), 0), before]
    sums = np.column_stack([np.bincount(cells.ravel(), each.ravel(), 300) for each in columns])

    assert np.allclose(
        grids.sum_points([layout], [Points(xyz, halves)], np.array([False, True]))[0],
        sums,
        atol=1e-12,
    )
    assert np.array_equal(layout.cells_of(xyz), np.where(best < 0, -1, cells[best, range(3000)]))


def test_the_terms_of_an_uncertainty_add_up():
    assert u95([Term(9.0), Term(16.0)]) == pytest.approx(1.96 * 5, rel=1e-4)
    assert u95([Term(1.0, 4), Term(1.0, 4)]) == pytest.approx(t.ppf(0.975, 8) * 2**0.5)
    assert u95([Term(1.0)], bias=-10) == pytest.approx(11.645, rel=1e-4)
    assert u95([Term(0.0, 5)]) == 0
