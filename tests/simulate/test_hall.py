import numpy as np
import pytest
from scipy.spatial import cKDTree

from pointsure.core.errors import InputError
from pointsure.core.threads import use_threads
from pointsure.geometry.mesh import build_mesh_tree, closest_on_mesh
from pointsure.simulate import mobile, tripod
from pointsure.simulate.hall import Hall
from pointsure.simulate.scene import AXIS, BOX, CLASS, CLASS_NAMES, FLOOR, build_bay


@pytest.fixture(scope="module")
def hall():
    return Hall(seed=3)


@pytest.fixture(scope="module")
def scan(hall):
    return hall.scan(100_000)


def to_mesh_mm(hall, cloud):
    return 1000 * np.abs(closest_on_mesh(build_mesh_tree(*hall.mesh()), cloud.xyz, 1.0)[0])


def positions(hall, cloud):
    route, progress = hall._routes[0], cloud.fields["gps_time"] / mobile.SECONDS_PER_BAY
    times = np.linspace(0, 1, len(route))
    return np.column_stack([np.interp(progress, times, route[:, axis]) for axis in range(3)])


def within(solid, points):
    """The plain twin of the ray caster asks only whether points are in a solid."""
    scaled = (2 * points - solid[:3] - solid[3:6]) / (solid[3:6] - solid[:3])
    inside = (np.abs(scaled) < 1).all(axis=-1)
    if solid[AXIS] != BOX:
        inside &= (np.delete(scaled, int(solid[AXIS]), axis=-1) ** 2).sum(axis=-1) < 1
    return inside


def assert_clear_sight(hall, starts, ends):
    steps = np.linspace(0, 1, 200)[:, None, None]
    samples = starts + steps * (ends - starts)
    assert not any(within(solid, samples).any() for solid in hall._scene.solids)


def test_the_scan_has_its_fields(scan):
    assert len(scan) == 100_000
    assert {name: values.dtype.name for name, values in scan.fields.items()} == {
        "intensity": "uint16",
        "gps_time": "float64",
        "point_source_id": "uint16",
        "classification": "uint8",
        "true_error_mm": "float32",
    }
    assert set(scan.fields["classification"]) == set(CLASS_NAMES)
    assert set(scan.fields["point_source_id"]) == {1, 2}
    assert (np.diff(scan.fields["gps_time"]) > 0).all()


@pytest.mark.parametrize("kind", ["scan", "reference"])
def test_only_the_seed_changes_the_points(kind):
    with use_threads(3):
        whole = getattr(Hall(1, bays=2), kind)(70_001)
    with use_threads(1):
        chunks = list(getattr(Hall(1, bays=2), f"{kind}_chunks")(70_001, 9_999))
    assert [len(chunk) for chunk in chunks] == [9_999] * 7 + [8]
    np.testing.assert_array_equal(np.vstack([chunk.xyz for chunk in chunks]), whole.xyz)
    for name, values in whole.fields.items():
        np.testing.assert_array_equal(np.hstack([chunk.fields[name] for chunk in chunks]), values)
    assert not np.array_equal(getattr(Hall(2, bays=2), kind)(70_001).xyz, whole.xyz)


def test_rays_stop_at_the_first_solid(hall):
    exact = hall.scan(400, noise_scale=0)
    starts = positions(hall, exact)
    assert_clear_sight(hall, starts, starts + (exact.xyz - starts) * (1 - 1e-7))
    just_behind = starts + (exact.xyz - starts) * (1 + 1e-7)
    named = np.zeros(len(exact), bool)
    for solid in hall._scene.solids:
        named |= within(solid, just_behind) & (exact.fields["classification"] == solid[CLASS])
    assert named.all()
    assert exact.fields["true_error_mm"].max() < 1e-6


def test_the_true_error_is_the_distance_to_the_mesh():
    hall = Hall(seed=5, bays=3)
    scan = hall.scan(30_000)
    difference_mm = scan.fields["true_error_mm"] - to_mesh_mm(hall, scan)
    assert np.abs(difference_mm).max() < 0.21
    corners, counts = np.unique(
        (scan.xyz[:, :2] + 0.25) // (14.5, 10.5), axis=0, return_counts=True
    )
    assert corners[counts > 9_990].tolist() == [[0, 0], [0, 1], [1, 0]]


def test_the_mesh_faces_outwards(hall):
    vertices, triangles = hall.mesh()
    solids = hall._scene.solids
    volumes = (solids[:, 3:6] - solids[:, :3]).prod(axis=1)
    volumes[solids[:, AXIS] != BOX] *= np.pi / 4
    assert np.linalg.det(vertices[triangles]).sum() / 6 == pytest.approx(volumes.sum(), rel=1e-3)


def test_noise_grows_with_range_incidence_and_its_scale(hall, scan):
    exact = hall.scan(len(scan), noise_scale=0)
    rays = exact.xyz - positions(hall, exact)
    range_m = np.linalg.norm(rays, axis=1)
    along_m = np.abs(((scan.xyz - exact.xyz) * rays).sum(axis=1)) / range_m
    assert np.median(along_m[range_m > 8]) > 2 * np.median(along_m[range_m < 2])

    end_wall = (np.abs(exact.xyz[:, 0]) < 1e-9) & (range_m > 3) & (range_m < 4)
    cosine = np.abs(rays[:, 0]) / range_m
    grazing, square = along_m[end_wall & (cosine < 0.6)], along_m[end_wall & (cosine > 0.8)]
    assert np.median(grazing) > 1.1 * np.median(square)

    noisy = hall.scan(len(scan), noise_scale=3)
    ratio = np.median(noisy.fields["true_error_mm"]) / np.median(scan.fields["true_error_mm"])
    assert 2.5 < ratio < 3.1


def test_mixed_pixels_hang_behind_edges_and_the_pose_drifts(hall, scan):
    exact = hall.scan(len(scan), noise_scale=0)
    near = np.linalg.norm(exact.xyz - positions(hall, exact), axis=1) < 3
    thrown = near & (np.linalg.norm(scan.xyz - exact.xyz, axis=1) > 0.15)
    floor = scan.fields["classification"] == FLOOR
    assert 20 < thrown.sum() < 0.01 * near.sum()
    assert not (thrown & floor).any()
    heights_mm = [1000 * np.median(z) for z in np.array_split(scan.xyz[floor, 2], 20)]
    assert 2 < np.ptp(heights_mm) < 20


def test_the_reference_is_accurate_and_seen_from_its_stations(hall):
    reference = hall.reference(400)
    assert to_mesh_mm(hall, reference).max() < 1.3
    assert reference.xyz[:, 0].max() < 7.002
    starts = tripod.STATIONS_M[reference.fields["point_source_id"] - 1]
    rays = reference.xyz - starts
    short = 0.002 * rays / np.linalg.norm(rays, axis=1, keepdims=True)
    assert_clear_sight(hall, starts, reference.xyz - short)


def test_a_dense_reference_measures_the_true_error(hall, scan):
    west = scan.select(scan.xyz[:, 0] < 6.9).select(slice(None, None, 10))
    tree = cKDTree(hall.reference(2_000_000).xyz, 64, compact_nodes=False, balanced_tree=False)
    measured_mm, true_mm = 1000 * tree.query(west.xyz)[0], west.fields["true_error_mm"]
    assert np.median(measured_mm - true_mm) < 2.5
    assert np.percentile(measured_mm, 95) == pytest.approx(np.percentile(true_mm, 95), rel=0.1)


def test_no_seed_blocks_the_route_or_a_station(hall):
    places = np.vstack([hall._routes[0, :, :3], tripod.STATIONS_M])[:, None]
    for seed in range(100):
        solids = build_bay(np.random.default_rng(seed))
        assert np.maximum(solids[:, :3] - places, places - solids[:, 3:6]).max(axis=2).min() > 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Hall(seed=-1), "seed"),
        (lambda: Hall(bays=0), "bays"),
        (lambda: Hall(bays=10**6), "or fewer"),
        (lambda: Hall().scan(0), "number of points"),
        (lambda: Hall().reference(2.5), "whole number"),
        (lambda: Hall().scan_chunks(10, 0), "chunk size"),
        (lambda: Hall().scan(10, noise_scale=np.nan), "noise scale"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
