import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.core.errors import InputError
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import (
    heights_in_cylinder,
    planes_in_radius,
    points_in_cylinder,
    points_in_radius,
    sums_by_group,
)
from pointsure.geometry.tree import build_tree

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])
seeds = st.integers(0, 2**32 - 1)
lengths = st.sampled_from([0.0123456, 0.2345678, 1.3456789, 45.678901])


def scene(seed):
    """Clusters of very different density with duplicates, queries among them, and axes."""
    random = np.random.default_rng(seed)
    xyz = (random.normal(size=(840, 3)) * 10.0 ** random.integers(-2, 1, (840, 1))).round(4)
    xyz[: random.integers(100)] = xyz[0]
    axes = random.normal(size=(40, 3))
    axes[:3] = np.eye(3)
    return xyz[:800][np.argsort(xyz[:800, 0])], xyz[800:], axes


def index_of(xyz, tiles=1):
    return PointIndex.of(*map(build_tree, np.array_split(xyz, tiles)))


def assert_lists(found, inside, offsets, tile_points):
    for i, wanted in enumerate(inside):
        run = slice(*found.starts[i : i + 2])
        rows = found.tiles[run] * tile_points + found.rows[run]
        assert sorted(rows) == np.flatnonzero(wanted).tolist()
        np.testing.assert_allclose(found.offsets_m[run], offsets[i, rows], atol=1e-12)
        assert (np.diff(np.linalg.norm(found.offsets_m[run], axis=1)) > -1e-12).all()


@given(seeds, lengths)
def test_balls_match_the_twin(seed, radius_m):
    xyz, queries, _ = scene(seed)
    offsets = xyz - queries[:, None]
    inside = np.linalg.norm(offsets, axis=2) <= radius_m
    assert_lists(points_in_radius(index_of(xyz, 4), queries, radius_m), inside, offsets, 200)

    planes = planes_in_radius(index_of(xyz), queries, radius_m)
    np.testing.assert_array_equal(planes.counts, inside.sum(1))
    assert np.isnan(planes.normals[planes.counts < 3]).all()
    for i in np.flatnonzero(planes.counts > 1):
        near = offsets[i, inside[i]]
        values, vectors = np.linalg.eigh(np.cov(near.T))
        np.testing.assert_allclose(planes.centroid_m[i], near.mean(0), atol=1e-12)
        np.testing.assert_allclose(planes.variances_m2[i], values[::-1], atol=1e-7 * radius_m**2)
        if values[1] - values[0] > 1e-5 * radius_m**2:
            assert np.linalg.norm(np.cross(planes.normals[i], vectors[:, 0])) < 1e-4


@given(seeds, lengths, lengths)
def test_cylinders_match_the_twin(seed, radius_m, depth_m):
    xyz, queries, axes = scene(seed)
    offsets, units = xyz - queries[:, None], axes / np.linalg.norm(axes, axis=1, keepdims=True)
    heights = (offsets * units[:, None]).sum(2)
    across = np.linalg.norm(np.cross(offsets, units[:, None]), axis=2)
    inside = (across <= radius_m) & (abs(heights) <= depth_m)
    shape = (queries, axes, radius_m, depth_m)
    assert_lists(points_in_cylinder(index_of(xyz, 4), *shape), inside, offsets, 200)

    found, kept = heights_in_cylinder(index_of(xyz), *shape), np.ma.array(heights, mask=~inside)
    np.testing.assert_array_equal(found.counts, inside.sum(1))
    np.testing.assert_allclose(found.mean_m, kept.mean(1).filled(np.nan), atol=1e-7)
    np.testing.assert_allclose(
        found.variance_m2**0.5, kept.std(1, ddof=1).filled(np.nan), atol=2e-7
    )


@given(seeds, lengths)
def test_tiles_order_and_origin_change_no_bit(seed, radius_m):
    xyz, queries, axes = scene(seed)

    def results(index, at):
        yield from planes_in_radius(index, at, radius_m)
        yield from heights_in_cylinder(index, at, axes, radius_m, 2.0)
        yield from points_in_radius(index, at, radius_m)[:2]

    tiled = results(index_of(xyz[::-1] + MAP_M, 7), queries + MAP_M)
    for one, other in zip(results(index_of(xyz), queries), tiled, strict=True):
        np.testing.assert_array_equal(one, other)


def test_boundaries_lines_and_empty_queries():
    index, origin = index_of(np.outer(np.arange(-9, 10), [0.06, 0.08, 0])), np.zeros((1, 3))
    line = planes_in_radius(index, origin, 0.3)
    assert line.counts == 7
    assert np.isnan(line.normals).all()
    axes = [[0, 0, 2], [0, 0, 0], [np.nan] * 3]
    assert heights_in_cylinder(index, [[0, 0, 1]] * 3, axes, 0.1, 1).counts.tolist() == [3, 0, 0]
    assert points_in_radius(index, origin + 5, 1).starts.tolist() == [0, 0]
    assert points_in_radius(index, origin[:0], 1).starts.tolist() == [0]
    assert planes_in_radius(index, origin[:0], 1).normals.shape == (0, 3)


@pytest.mark.parametrize(
    ("axes", "radius_m", "depth_m", "message"),
    [(1, 1, 1, "1 axes for 3"), (3, 0, 1, "radius"), (3, np.inf, 1, "radius"), (3, 1, -1, "depth")],
)
def test_bad_cylinders_are_refused(axes, radius_m, depth_m, message):
    with pytest.raises(InputError, match=message):
        heights_in_cylinder(index_of(np.eye(3)), np.eye(3), np.eye(3)[:axes], radius_m, depth_m)


@given(seeds, lengths, lengths)
def test_sums_by_group_match_the_twin(seed, radius_m, depth_m):
    xyz, queries, axes = scene(seed)
    tags = np.random.default_rng(seed).integers(0, [3, 1000], (800, 2), np.int32)
    offsets, units = xyz - queries[:, None], axes / np.linalg.norm(axes, axis=1, keepdims=True)
    heights = (offsets * units[:, None]).sum(2)
    inside = np.linalg.norm(np.cross(offsets, units[:, None]), axis=2) <= radius_m
    inside &= abs(heights) <= depth_m
    tags_of = np.split(tags, 4).__getitem__
    found = sums_by_group(index_of(xyz, 4), queries, axes, radius_m, depth_m, tags_of, 3)
    for sums, values in zip(found, (1, heights, tags[:, 1]), strict=True):
        np.testing.assert_allclose(sums, (inside * values) @ np.eye(3)[tags[:, 0]], atol=1e-4)
