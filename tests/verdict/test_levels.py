import numpy as np

from pointsure import Cloud
from pointsure.verdict.loa import level_of
from pointsure.verdict.sizes import deciding_mm
from pointsure.verdict.tally import ClassTally

NAN = np.nan


def test_the_levels_of_accuracy():
    sizes_mm = [0, 1, 1.01, 5, 5.01, 15, 15.01, 50, 50.01, 1e6, NAN]
    assert level_of(sizes_mm).tolist() == [50, 50, 40, 40, 30, 30, 20, 20, 10, 10, 0]


def test_decisions_rest_on_the_measurement_or_an_applicable_bound():
    fields = {
        "c2c_mm": np.array([30, NAN, NAN, 1]),
        "measured_error_mm": np.array([3, NAN, NAN, 7]),
        "error_mm": np.ones(4),
        "error_p95_mm": np.full(4, 20.0),
        "applicable": np.array([1, 1, 0, 0]),
    }
    assert np.array_equal(deciding_mm(fields), [3, 20, NAN, 7], equal_nan=True)


def test_walls_meet_a_level_and_pipes_do_not():
    sizes_mm = np.repeat(np.float32([14, 60, 14, 16]), [95, 5, 94, 6])
    codes = {"classification": np.zeros(200), "label": np.repeat([2, 5], 100)}
    cloud = Cloud(np.zeros((200, 3)), codes)
    tally = ClassTally(cloud)
    tally.add(cloud, {"c2c_mm": sizes_mm})
    classes = tally.classes()
    assert classes.field == "label"
    assert {code: f.measured_level.loa for code, f in classes.figures.items()} == {2: 30, 5: 20}
