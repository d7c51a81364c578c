import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path

from pointsure.core.errors import InputError
from pointsure.formats.gis.polygons import polygon_rings, polygon_text
from pointsure.geometry.outlines import outline_m


def signed_area(ring):
    x, y = (ring - ring[0]).T
    return (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2


def test_an_outline_follows_a_bend_and_keeps_a_hole():
    plan_m = np.mgrid[0:10:0.05, 0:10:0.05].reshape(2, -1).T
    plan_m = plan_m[(plan_m < 4).any(1) & (abs(plan_m - 2) > 1).any(1)]
    areas_m2 = [signed_area(ring) for ring in outline_m(plan_m, 0.1)]
    assert areas_m2 == pytest.approx([64, -4], abs=1)


@settings(max_examples=40)
@given(st.integers(0, 2**32 - 1), st.integers(1, 20), st.sampled_from([0.0, 1.0]))
def test_any_places_get_one_polygon_that_holds_them(seed, count, width):
    plan_m = np.random.default_rng(seed).uniform(0, [5, 5 * width], (count, 2)) + 691_000
    outer, *holes = rings = polygon_rings(polygon_text(outline_m(plan_m, 0.3)))
    assert signed_area(outer) > 0 and all(signed_area(hole) < 0 for hole in holes)
    assert all((ring[0] == ring[-1]).all() for ring in rings)
    corners = np.concatenate([ring[:-1] for ring in rings])
    assert len(np.unique(corners, axis=0)) == len(corners)
    # A corner of a cell is cut off.
    assert Path(outer).contains_points(plan_m, radius=0.3).all()


@pytest.mark.parametrize("text", ["POLYGON", "POLYGON ((1 2, 3))"])
def test_a_damaged_outline_is_refused(text):
    with pytest.raises(InputError):
        polygon_rings(text)
