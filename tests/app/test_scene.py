"""What the viewer is told of a file: where its fields lie, and which points form a pass."""

from types import SimpleNamespace

import laspy
import numpy as np
import pytest
from support import plane

import pointsure
from pointsure.app.scene import _by_pass, describe_scene
from pointsure.formats.files import open_cloud
from pointsure.reporting.pictures.drawing import in_units_of_results
from pointsure.reporting.results import Results


def scene_of(cloud, folder):
    pointsure.write(cloud, path := folder / "cloud.copc.laz")
    return describe_scene(path, open_cloud(path), None, None), path


def test_each_column_holds_its_field(tmp_path):
    random = np.random.default_rng(0)
    fields = {
        "return_number": random.integers(1, 4, 50, np.uint8),
        "number_of_returns": random.integers(4, 9, 50, np.uint8),
        "withheld": random.integers(0, 2, 50, np.uint8),
        "gps_time": 1e9 + random.random(50),
        "c2c_mm": random.random(50, np.float32),
        "<b>id": random.integers(-(2**40), 2**40, 50),
    }
    scene, path = scene_of(pointsure.Cloud(random.random((50, 3)), fields), tmp_path)
    records, cloud = laspy.read(path).points.array.tobytes(), pointsure.read(path)
    assert scene.columns.keys() == cloud.fields.keys()
    for name, column in scene.columns.items():
        stored = np.ndarray(50, column.type, records, column.at, len(records) // 50)
        stored = stored if column.mask is None else stored >> column.shift & column.mask
        np.testing.assert_array_equal(stored * column.scale + column.offset, cloud[name])
    assert scene.colourings[0].name == "c2c_mm"
    assert {each.reads for each in scene.colourings} == {"z", *cloud.fields}


def test_an_e57_file_stays_in_metres_though_its_job_worked_in_feet(tmp_path):
    in_feet = pointsure.Cloud(plane(5, 1.0) + 100, {}, None, "foot", "foot")
    with pytest.warns(pointsure.PointsureWarning):
        results = Results([pointsure.filter(in_feet, output=tmp_path / "out.e57").summary])
    source, (_, path) = open_cloud(tmp_path / "out.e57"), scene_of(in_feet, tmp_path)
    scene = describe_scene(path, source, results, None)
    assert (scene.metres_per_unit, scene.metres_per_reported_unit) == ([1] * 3, [0.3048] * 3)
    drawn = in_units_of_results(source.read(), results)
    np.testing.assert_allclose(drawn.xyz, in_feet.xyz, atol=1e-3)


def test_passes_that_were_told_by_time_end_at_their_pauses(tmp_path):
    counts = [3000, 1000, 2000]
    times = np.concatenate([100 * n + np.linspace(0, 20, count) for n, count in enumerate(counts)])
    scene, path = scene_of(
        pointsure.Cloud(np.c_[times, times, times], {"gps_time": times}), tmp_path
    )
    rows = [SimpleNamespace(share=share) for share in (0.504, 0.16, 0.336)]  # From a sample
    record = SimpleNamespace(source="time", time_field="gps_time", passes=rows)
    results = SimpleNamespace(summaries=[SimpleNamespace(passes=record)])
    colouring = next(_by_pass(scene.columns, open_cloud(path), results))
    assert np.bincount(np.searchsorted(colouring.edges, times)).tolist() == counts
