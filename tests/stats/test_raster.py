import io
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointsure.stats import raster as grid

TWINS = {
    "mean": np.mean,
    "min": min,
    "max": max,
    "rms": lambda values: np.sqrt(np.mean(np.square(values))),
    "count": len,
    "mode": lambda values: max(sorted(set(values)), key=values.count),
}


@settings(max_examples=5)
@given(st.integers(0, 99), st.sampled_from([0, -300, 77_050_000]), st.sampled_from([1, 10, 25]))
def test_each_cell_holds_the_statistics_of_its_points(seed, origin_cm, side_cm):
    """Whole centimetres put many points on cells' edges, and let the twin count exactly."""
    random = np.random.default_rng(seed)
    places_cm = random.integers(0, 400 * side_cm, (60, 2)) + origin_cm
    xy_cm = places_cm[random.integers(0, 60, 600)] + random.integers(0, side_cm, (600, 2))
    values = np.where(random.random(600) < 0.2, np.nan, random.integers(-3, 4, 600))
    raster = grid.Raster(side_cm / 100, list(TWINS), float, io.BytesIO())
    for rows in np.array_split(np.arange(600), seed % 5 + 1):
        raster.add(xy_cm[rows] * 0.01, [values[rows]] * len(TWINS))

    columns, rows = xy_cm[:, 0] // side_cm, -xy_cm[:, 1] // side_cm
    assert raster.corner == pytest.approx(np.r_[columns.min(), -rows.min()] * side_cm / 100, 1e-12)
    assert raster.shape == (np.ptp(rows) + 1, np.ptp(columns) + 1)
    held, expected = defaultdict(list), np.full((512, 512, len(TWINS)), np.nan)
    for row, column, value in zip(rows - rows.min(), columns - columns.min(), values, strict=True):
        held[row, column] += [] if np.isnan(value) else [value]
    for cell, own in held.items():
        expected[cell] = [twin(own) for twin in TWINS.values()] if own else np.nan
    tiles = np.reshape(list(raster.tiles()), (2, 2, 256, 256, -1))
    assert np.allclose(tiles.swapaxes(1, 2).reshape(expected.shape), expected, equal_nan=True)


def test_a_crowded_cell_is_summed_in_batches(monkeypatch):
    monkeypatch.setattr(grid, "_BATCH_POINTS", 2)
    raster = grid.Raster(1, ["mean", "mode"], float, io.BytesIO())
    for values in np.array([[1, 1, 5], [5, 9, 9], [5, 7, 3]]):
        raster.add(np.full((3, 2), 0.5), [values, values])
    assert next(raster.tiles())[0, 0].tolist() == [5, 5]


@pytest.mark.parametrize(("width_m", "side_m"), [(0.5, 0.01), (50, 1), (250, 5)])
def test_the_usual_cell_follows_the_density_and_not_the_chunks(width_m, side_m):
    xy = np.random.default_rng(0).random((40_000, 2)) * width_m + 6e6
    assert grid.usual_side([xy]) == grid.usual_side(np.array_split(xy, 3)) == side_m
    assert grid.usual_side([xy, xy[:1] + 20 * width_m]) == side_m
    assert grid.fits(np.full(2, 6e6), grid.usual_side([xy, np.zeros((1, 2))]))
