"""Half a real reference is taken away. Samples are small here, and full in benchmarks/."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import real

import pointsure
from pointsure.stats.metrics import bound_scores


@pytest.mark.filterwarnings("ignore:.*too sparse")
@pytest.mark.parametrize("name", ["motorcycle", "bunny"])
@pytest.mark.parametrize("side", [-1, 1])
def test_the_bound_holds_on_the_half_without_a_reference(name, side):
    scan, reference = (
        pointsure.read(real(f"pairs/{name}/{n}.laz")).xyz for n in ("scan", "reference")
    )
    middle = np.median(scan[:, 0])
    model = pointsure.ErrorModel(sample_points=9000)
    model.fit(scan, reference[side * (reference[:, 0] - middle) > 0])
    found, other = model.predict(scan).fields, side * (scan[::10, 0] - middle) < 0
    truth_mm = 1000 * KDTree(reference).query(scan[::10])[0]
    constant_mm = np.quantile(truth_mm[~other], 0.95)
    scores = bound_scores(truth_mm[other], found["error_p95_mm"][::10][other], constant_mm)
    assert scores["coverage_95"] >= 0.9
    assert scores["pinball_ratio"] < 0.9
    assert found["applicable"][::10][other].mean() > 0.9
