"""What the voxel network sees, against plain twins and known buildings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.labels.grid import cell_means, cells, slab_limits, turned, window_limits
from pointsure.labels.nets.voxel import levels, surfaces
from pointsure.labels.nets.voxel.crops import Outline, squared_up

ORIGINS = st.sampled_from([0.0, -13.0, 2.0**21 - 5, 7.7e7])


@given(st.integers(0, 999), st.integers(1, 300), ORIGINS, st.sampled_from([1, 4]))
def test_cells_and_heights_equal_their_twins(seed, size, origin, width):
    xyz = np.random.default_rng(seed).uniform(0, 20, (size, 3)) + np.array([origin, origin, -7])
    index = np.floor(xyz / width)
    cell, count = cells(xyz, width)
    same = (index[:, None] == index).all(2)
    assert np.array_equal(cell[:, None] == cell, same)
    assert cell_means(xyz, cell, count)[cell] == pytest.approx(same @ xyz / same.sum(1)[:, None])
    near = (abs(index[:, None, :2] - index[:, :2]) <= 1).all(2)
    low, high = window_limits(xyz, width)
    assert np.array_equal(low, np.where(near, xyz[:, 2], np.inf).min(1))
    assert np.array_equal(high, np.where(near, xyz[:, 2], -np.inf).max(1))


@given(ORIGINS)
def test_heights_stop_at_each_storeys_own_floor_and_ceiling(origin):
    plan = np.mgrid[:40, :40].reshape(2, -1).T + 0.5
    slabs = [np.c_[plan, np.full(len(plan), z)] for z in (0.5, 40.5, 80.5)]
    tables = [np.c_[plan[:200], np.full(200, z)] for z in (10.5, 50.5)]
    lamps = np.array([[2.5, 20.5, 20.5], [2.5, 20.5, 60.5]])
    floor, ceiling = slab_limits(
        np.concatenate([*slabs, *tables, lamps]) + np.array([origin, origin, 0]), 16
    )
    assert floor[-2:] == pytest.approx([0.5, 40.5])
    assert ceiling[-2:] == pytest.approx([40.5, 80.5])


@given(st.integers(0, 999))
def test_the_graph_its_normals_and_its_edges_equal_their_twins(seed):
    rng = np.random.default_rng(seed)
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    xyz = np.r_[rng.random((60, 3)) * [9, 9, 0.3] @ turn, [[99, 0, 0]]]
    distance = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    near, own = distance.argsort(1)[:, :12], np.arange(61)[:, None]
    graph = levels._graph(xyz, 2.0)
    assert np.array_equal(graph, np.where(distance[own, near] <= 6, near, own))

    inside = np.tile(50 * turn[2], (61, 1))
    normals = np.empty_like(xyz)
    levels._normals(xyz, graph, inside, normals, 0, 61)
    level = levels.PyramidLevel(2.0, xyz[::-1].copy(), np.arange(61), xyz, normals, graph)
    edges = np.concatenate([level.edges(slice(20)), level.edges(slice(20, 99))])
    twin = np.array([np.linalg.eigh(np.cov(xyz[rows].T))[1][:, 0] for rows in graph[:60]])
    twin *= np.sign(np.sum(twin * (inside - xyz)[:60], 1))[:, None]
    assert normals[:60] == pytest.approx(twin, abs=1e-3)
    assert abs(normals[60]) == pytest.approx([0, 0, 1], abs=1e-6)

    offset = (xyz[graph] - xyz[:, None]) / 2
    along, theirs = (offset * normals[:, None]).sum(2), (offset * normals[graph]).sum(2)
    bend = 1 - abs((normals[:, None] * normals[graph]).sum(2))
    rise, run = offset[..., 2], np.linalg.norm(offset[..., :2], axis=2)
    parts = [rise, abs(rise), run, 2 * along, 2 * abs(along), 2 * abs(theirs), 2 * bend]
    assert edges == pytest.approx(np.stack(parts, 2), abs=1e-5)

    offset = xyz[::-1] - xyz
    along = 2 * (offset * normals).sum(1)
    parts = [offset[:, 2], np.linalg.norm(offset[:, :2], axis=1), along, abs(along)]
    assert level.links(slice(None)) == pytest.approx(np.stack(parts, 1), abs=1e-4)


def _voxels(xyz):
    return levels.voxel_level(levels.build_levels(xyz))


@given(st.integers(0, 999))
def test_shapes_and_extents_equal_their_twins(seed):
    rng = np.random.default_rng(seed)
    xyz = rng.random((150, 3)) * [12, 9, 0.2] @ np.linalg.qr(rng.normal(size=(3, 3)))[0] + 1e6
    level, light = _voxels(xyz), rng.normal(0, 0.1, (150, 2)).astype(np.float32)
    near, normal = level.neighbours, level.normals
    offset = xyz[near] - xyz[:, None]
    middle, spread = offset.mean(1), np.array([np.cov(each.T, bias=True) for each in offset])
    a, b, c = np.linalg.eigvalsh(spread).T
    trace, height = a + b + c + 1e-9, -8 * (middle * normal).sum(1)
    twin = [
        3 * (offset @ normal[..., None]).std(1)[:, 0] ** 0.5,
        4 * (a * b + a * c + b * c) / trace**2,
        height / np.sqrt(1 + abs(height)),
        2 * np.hypot(*middle.T[:2]),
        2 * middle[:, 2],
        2 * spread[:, 2, 2] / trace,
        np.sqrt(trace),
    ]
    assert surfaces.shapes(level) == pytest.approx(np.transpose(twin), abs=2e-3)

    like = abs(normal[near] @ normal[..., None])[..., 0] >= surfaces.LEAST_COSINE
    like &= abs(offset @ normal[..., None])[..., 0] <= surfaces.MOST_STEP
    like &= ((light[near] - light[:, None]) ** 2).mean(2) <= surfaces.MOST_CONTRAST**2
    step = np.eye(150)
    step[np.nonzero(like)[0], near[like]] = 1
    reached = np.linalg.matrix_power(step, surfaces.HOPS) > 0
    far = ((xyz - xyz[:, None]) @ surfaces.DIRECTIONS * reached[..., None]).max(1)
    one, other = far[:, :7], far[:, 7:14]
    widths, found = one + other, np.empty((150, 6), np.float32)
    surfaces.extents(level, light, found)
    lengths = (2 * found) ** 2
    twin = [widths.max(1) / 2, widths.min(1) / 2, far[:, :14].min(1), *far[:, 14:].T]
    assert np.delete(lengths, 3, 1) == pytest.approx(np.transpose(twin), abs=1e-3)
    widest = widths > widths.max(1, keepdims=True) - 1e-3
    assert (widest & (abs(np.minimum(one, other) - lengths[:, 3:4]) < 1e-3)).any(1).all()


def test_cells_are_numbered_alike_across_chunks():
    xyz = np.random.default_rng(0).uniform(-9, 9, (70_000, 3))
    _, twin = np.unique((np.floor(xyz) + 9) @ [400, 20, 1], return_inverse=True)
    cell, count = cells(xyz, 1)
    assert count == twin.max() + 1 and len(set(zip(cell, twin, strict=True))) == count
    assert cell_means(np.floor(xyz), cell, count)[cell] == pytest.approx(np.floor(xyz))


def test_rooms_get_neighbours_outside_them_and_open_ground_gets_no_storey():
    rng, size = np.random.default_rng(0), np.array([50, 30, 40])
    room = rng.random((6000, 3)) * size
    face = rng.integers(0, 3, 6000)
    room[np.arange(6000), face] = size[face] * rng.integers(0, 2, 6000)
    spans = np.ptp(squared_up(turned(room, 0.5)), axis=0)
    assert sorted(spans) == pytest.approx(sorted(size), abs=0.5)

    outline, added = Outline.of(room), []
    for _ in range(20):
        xyz, rows = outline.surround(rng, room, size / 2, 32)
        assert np.array_equal(xyz[:6000], room) and len(rows) == len(xyz)
        added.append(xyz[6000:])
    added = np.concatenate(added)
    assert ((added > 0) & (added < size)).all(1).mean() < 0.01
    assert min((added < 0).mean(0).min(), (added > size).mean(0).min()) > 0.01
    assert outline.roofed and not Outline.of(room[(room[:, 2] == 0) | (room[:, 0] == 0)]).roofed
