"""Height systems that have no EPSG code, and degrees that state no unit."""

import numpy as np
import pytest
from pyproj import CRS
from support import plane

import pointsure
from pointsure.core.crs import from_keys
from pointsure.formats.units import require_same_frame
from pointsure.simulate.hall import Hall

UTM = {1024: 1, 3072: 26918}


def keyed(keys):
    place = from_keys(UTM | keys)
    return pointsure.Cloud(np.empty((0, 3)), **vars(place))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({4096: 5102}, {4096: 5103}),
        ({4096: 5030}, {4096: 5103}),
        ({4096: 5030}, {4096: 5703}),
        ({4096: 5102}, {4096: 5703}),
        ({4096: 4979}, {4096: 5703}),
        ({4096: 32767, 4098: 5102}, {4096: 5703}),
        ({4096: 31001}, {4096: 31002}),
    ],
)
def test_two_height_systems_are_never_taken_for_one(one, other):
    with pytest.raises(pointsure.PointsureError, match="another CRS"):
        require_same_frame(keyed(one), keyed(other))


@pytest.mark.parametrize(("one", "other"), [(5103, 5703), (5102, 7968), (5030, 4979), (5103, 0)])
def test_two_spellings_of_one_height_system_are_one(one, other):
    require_same_frame(keyed({4096: one}), keyed({4096: other}))
    assert keyed({4096: one}).crs != keyed({}).crs


def test_a_datum_implies_no_unit():
    feet = keyed({3072: 2263, 4096: 5103})
    assert feet.metres_per_unit == pytest.approx(1200 / 3937)
    assert pointsure.Cloud(feet.xyz, crs=feet.crs).metres_per_unit == pytest.approx(1200 / 3937)


def test_heights_above_the_ellipsoid_are_not_those_above_the_sea():
    ellipsoidal = pointsure.Cloud(np.empty((0, 3)), crs=CRS(26918).to_3d().to_wkt())
    with pytest.raises(pointsure.PointsureError, match="ellipsoid"):
        require_same_frame(keyed({4096: 5703}), ellipsoidal)


def saved(tmp_path, xyz):
    np.savetxt(path := tmp_path / "a.csv", xyz, "%.8f", ",", header="x,y,z", comments="")
    return path


@pytest.mark.parametrize("width", [0.08, 0.5, 1.5])
@pytest.mark.parametrize("corner", [(8.5, 47.3), (-122.4, 37.7), (151.2, -33.9)])
def test_a_wide_site_in_degrees_is_refused(tmp_path, width, corner):
    xy = np.random.default_rng(0).random((8000, 2))
    hills = 30 + 20 * width * np.sin(9 * xy[:, 0]) * np.cos(7 * xy[:, 1])
    with pytest.raises(pointsure.PointsureError, match="look like degrees"):
        _ = pointsure.read(saved(tmp_path, np.c_[corner + width * xy, hills])).xyz_m


def test_flat_ground_in_degrees_is_told_by_its_noise(tmp_path):
    random = np.random.default_rng(0)
    xyz = np.c_[0.1 * random.random((8000, 2)) + [4.9, 52.4], random.normal(0, 0.05, 8000)]
    with pytest.raises(pointsure.PointsureError, match="look like degrees"):
        _ = pointsure.read(saved(tmp_path, xyz)).xyz_m


@pytest.mark.parametrize("thing", ["trunk", "wall", "floor", "hall"])
def test_small_real_things_far_from_the_origin_are_in_metres(tmp_path, thing):
    random = np.random.default_rng(0)
    angle, height = random.random((2, 8000)) * [[2 * np.pi], [6]]
    xyz = {
        "trunk": np.c_[0.2 * np.cos(angle), 0.2 * np.sin(angle), height],
        "wall": np.c_[angle / 4, angle / 5, height],
        "floor": plane(90, 0.005),
        "hall": Hall(0).scan(8000).xyz % 100 / 4,
    }[thing]
    xyz = xyz + random.normal(0, 0.002, xyz.shape) + [40, 60, 0]
    np.testing.assert_allclose(pointsure.read(saved(tmp_path, xyz)).xyz_m, xyz, atol=1e-7)


@pytest.mark.parametrize(
    "row",
    [
        "500,000.25;5,400,000.50;101.25",
        "500.000,25;5.400.000,50;101,25",
        '"500,000.25","5,400,000.50",101.25',
        "P1\t500'000.25\t5'400'000.50\t101.25",
        "1 500,000.25 5,400,000.50 101.25 7 8",
    ],
)
def test_thousands_separators_are_named(tmp_path, row):
    (path := tmp_path / "a.txt").write_text(f"{row}\n" * 5)
    with pytest.raises(pointsure.PointsureError, match=r"has .500.000.25.\. .*thousands"):
        pointsure.read(path)


@pytest.mark.parametrize(
    "text",
    [
        "id;x;y;z\n1.100.101;500000.25;5400000.5;10.5\n1.100.102;500001.25;5400000.5;10.5\n",
        "Job 12 rev 3 for 1,250.00\nx,y,z\n500000.25,5400000.5,10.5\n500001.25,5400000.5,10.5\n",
    ],
    ids=["an id", "a title"],
)
def test_what_only_looks_like_thousands_separators_is_read(tmp_path, text):
    (path := tmp_path / "points.csv").write_text(text)
    assert pointsure.read(path).xyz[0].tolist() == [500000.25, 5400000.5, 10.5]
