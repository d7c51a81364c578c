"""Keys, groups, cells and regions, each against plain NumPy."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from pointsure.geometry import groups
from pointsure.geometry.cells import CellTable, cell_centres_m, cell_keys, find_keys, tilted_keys
from pointsure.geometry.hashing import KeyTable, chosen, number_keys
from pointsure.geometry.regions import RegionGrid, grow_regions

SEEDS = st.integers(0, 2**16)


def same_groups(one, other):
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


@given(SEEDS, st.sampled_from([(), (2,), (3,)]), st.sampled_from([0, 50, 9000]))
def test_keys_are_numbered_as_they_first_come(seed, shape, count):
    random = np.random.default_rng(seed)
    keys = random.integers(-40, 40, (count, *shape)) * 2**40 + random.integers(
        0, 60, (count, *shape)
    )
    plain = {}
    expected = [plain.setdefault(str(key), len(plain)) for key in keys.tolist()]
    numbers, distinct = number_keys(keys)
    assert numbers.tolist() == expected
    assert np.array_equal(distinct[numbers], keys)


def test_a_table_finds_only_what_was_added():
    table = KeyTable()
    for part in np.arange(0, 20_000, 2).reshape(4, -1):
        table.add(part)
    assert table.find(np.array([19_998, 7, 7, 0, -2])).tolist() == [9999, -1, -1, 0, -1]
    assert len(table) == 10_000


@given(SEEDS)
def test_a_share_of_keys_is_chosen(seed):
    keys = np.arange(3000) << 21
    assert chosen(keys, 0.3, seed).mean() == pytest.approx(0.3, abs=0.04)
    assert np.array_equal(chosen(keys[::-1].copy(), 0.3, seed)[::-1], chosen(keys, 0.3, seed))


@given(SEEDS)
def test_the_figures_of_groups_are_numpys(seed):
    random = np.random.default_rng(seed)
    numbers, xyz = random.choice([0, 1, 3], 60).astype(np.int32), random.normal(size=(60, 3))
    low, high = groups.group_boxes(numbers, xyz, 5)
    medians, moments = (
        groups.group_medians(numbers, xyz[:, 0], 5),
        groups.group_moments(numbers, xyz, 5),
    )
    rows, starts = groups.group_rows(numbers, 5)
    for number in (0, 1, 3):
        own = xyz[numbers == number]
        assert groups.group_sums(numbers, xyz * 1j, 5)[number] == pytest.approx(1j * own.sum(0))
        assert groups.group_means(numbers, xyz, 5)[number] == pytest.approx(own.mean(0))
        assert np.array_equal([low[number], high[number]], [own.min(0), own.max(0)])
        assert medians[number] == pytest.approx(np.median(own[:, 0]))
        assert moments.covariances_m2[number] == pytest.approx(np.cov(own.T, bias=True))
        assert np.array_equal(xyz[rows[starts[number] : starts[number + 1]]], own)
    assert np.isnan(medians[[2, 4]]).all() and not moments.counts[[2, 4]].any()


@pytest.mark.parametrize("numbers", [[0, 2], [-1, 0], [0]])
def test_a_row_outside_the_groups_is_refused(numbers):
    with pytest.raises(ValueError, match="2 groups"):
        groups.group_sums(np.array(numbers), np.ones(2), 2)


def test_k_means_finds_the_middles_of_clusters():
    clusters = np.random.default_rng(0).normal([[[0, 0]], [[9, 0]], [[0, 9]]], 1, (3, 400, 2))
    start = np.r_[clusters[:, 0], [[99, 99]]]
    assert groups.k_means(clusters.reshape(-1, 2), start, 3) == pytest.approx(clusters.mean(1))


@given(SEEDS)
def test_keys_name_cells(seed):
    xyz_m = np.random.default_rng(seed).normal(0, 5, (2000, 3))
    keys, indices = cell_keys(xyz_m, 1.5), np.floor(xyz_m / 1.5)
    distinct, plain = np.unique(keys), np.unique(indices, axis=0, return_inverse=True)[1]
    assert np.array_equal(find_keys(distinct, keys), plain)
    assert find_keys(distinct, np.array([0, distinct[-1] + 1])).tolist() == [-1, -1]
    assert cell_centres_m(keys, 1.5) == pytest.approx(1.5 * indices + 0.75)
    tilted = np.floor(Rotation.from_quat([1, 2, 4, 8]).apply(xyz_m) / 1.5 + 0.37)
    assert same_groups(tilted_keys(xyz_m, 1.5).tolist(), list(map(tuple, tilted)))


@given(SEEDS, st.integers(1, 5), st.integers(30, 400))
def test_a_table_has_the_least_cells_that_fit_whatever_the_chunks(seed, chunks, most):
    random = np.random.default_rng(seed)
    xyz_m, values = random.normal([5e5, 5e6, 0], 3, (500, 3)), random.normal(size=500)
    table = CellTable(2.0**-10)
    for rows in np.array_split(random.permutation(500), chunks):
        part = CellTable(2.0**-10)
        part.add(xyz_m[rows], {"sum": values[rows]}, {"most": values[rows]})
        part.widen(part.side_to_fit_m(most))
        table += part
        table.widen(table.side_to_fit_m(most))
    cells, numbers = np.unique(np.floor(xyz_m / table.side_m), axis=0, return_inverse=True)
    assert (
        len(cells)
        == len(table)
        <= most
        < len(np.unique(np.floor(2 * xyz_m / table.side_m), axis=0))
    )
    rows = table.rows_of(cells.astype(np.int64))
    assert np.array_equal(table.sums["points"][rows], np.bincount(numbers))
    assert table.sums["sum"][rows] == pytest.approx(np.bincount(numbers, values))
    assert table.maxima["most"][rows[0]] == values[numbers == 0].max()


@given(SEEDS, st.booleans())
def test_regions_are_the_labels_of_a_dense_image(seed, corners):
    image = np.random.default_rng(seed).random((9, 9, 9)) < 0.12
    plain = ndimage.label(image, np.ones((3, 3, 3)) if corners else None)[0]
    regions = grow_regions(np.argwhere(image) - 4, corners=corners)
    assert same_groups(regions.tolist(), plain[image].tolist())


def test_a_wide_region_is_cut_evenly():
    cells = np.array(list(product(range(12), range(4), [0])))
    assert np.bincount(grow_regions(cells, widest=5)).tolist() == [16, 16, 16]


def test_marked_points_add_up_to_regions():
    xyz_m = np.array([[0.5, 0.5, 0], [1.5, 0.2, 0], [1.6, 0.9, 0], [7, 7, 7]])
    grid = RegionGrid(1.0)
    grid.count("all", np.tile(xyz_m, (2, 1)))
    grid.mark("bad", xyz_m, {"size": np.array([1.0, 2, 4, 8])})
    cells = grid.marked("bad")
    regions = cells.merged(grow_regions(cells.indices))
    assert grid.points_in("all", np.r_[cells.indices, [[3, 3, 3]]]).tolist() == [2, 4, 2, 0]
    assert (regions.points.tolist(), regions.sums["size"].tolist()) == ([3, 1], [7, 8])
    assert (regions.low_m[0].tolist(), regions.high_m[0].tolist()) == ([0.5, 0.2, 0], [1.6, 0.9, 0])
