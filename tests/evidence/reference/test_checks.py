"""Copies and unregistered pairs get no verdict, and honest pairs are not taken for either."""

import numpy as np
import pytest
from designs import ROOM, scan_of, write_obj
from rooms import box
from scipy.spatial.transform import Rotation
from support import plane, real, run_json

import pointsure
from pointsure.core.errors import InputError
from pointsure.evidence.reference.copies import is_copy
from pointsure.evidence.reference.references import CloudReference
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import build_tree
from pointsure.simulate.hall import Hall

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(scope="module")
def scan():
    return Hall(0).scan(20_000).xyz


@pytest.fixture(scope="module")
def reference():
    return Hall(0).reference(150_000).xyz


def rounded(xyz, step_m):
    return np.round(xyz / step_m) * step_m


def copied(one, other):
    one, other = (CloudReference(PointIndex.of(build_tree(xyz))) for xyz in (one, other))
    found = {is_copy(a, b, a.sample_m[:3000]) for a, b in ((one, other), (other, one))}
    assert len(found) == 1
    return found.pop()


def floor(points, seed, noise_m=0.001):
    random = np.random.default_rng(seed)
    return np.c_[random.random((points, 2)), random.normal(0, noise_m, points)]


def moved(xyz, degrees, shift_m):
    turn, centre = Rotation.from_euler("z", degrees, degrees=True), np.median(xyz, axis=0)
    return turn.apply(xyz - centre) + centre + shift_m


COPIES = {
    "reversed": lambda xyz: xyz[::-1],
    "thinned": lambda xyz: xyz[::9],
    "cropped": lambda xyz: xyz[xyz[:, 0] < 4],
    "coarser": lambda xyz: rounded(xyz, 0.01),
    "thinned and coarser": lambda xyz: rounded(xyz[::5], 0.01),
    "float32": lambda xyz: xyz.astype(np.float32).astype(float),
    "feet": lambda xyz: rounded(xyz, 0.01 * 0.3048),
    "merged": lambda xyz: np.r_[xyz, floor(30_000, 0)],
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_copy_is_noticed(scan, copy):
    assert copied(rounded(scan, 0.001), copy(rounded(scan, 0.001)))


def test_a_copy_is_noticed_in_float32_at_map_coordinates(scan):
    xyz = 20 * scan + [770_500, 6_277_500, 0]
    assert copied(xyz, xyz.astype(np.float32).astype(float))


def test_a_copy_is_noticed_where_points_fill_the_grid():
    assert copied(floor(50_000, 0), rounded(floor(50_000, 0), 0.01))
    assert copied(plane(50), plane(50))


@pytest.mark.parametrize("points", [5_000, 100_000])
def test_two_scans_on_one_grid_are_no_copies(points):
    assert not copied(rounded(floor(points, 0), 0.01), rounded(floor(100_000, 1), 0.01))


def test_a_very_accurate_scan_is_no_copy(scan):
    assert not copied(floor(20_000, 0, 1e-6), floor(50_000, 1, 1e-6))
    assert not copied(scan, scan + np.random.default_rng(0).normal(0, 0.0002, scan.shape))
    assert not copied(floor(5_000, 0), plane(101))


def test_a_copy_gets_its_distances_but_no_verdict_and_no_model(tmp_path, scan):
    files = [tmp_path / name for name in ("scan.laz", "copy.ply", "o.laz")]
    pointsure.write(pointsure.Cloud(scan), files[0])
    pointsure.write(pointsure.Cloud(scan[::-1]), files[1])
    options = ["--reference", files[1], "-o", files[2], "--report", tmp_path / "r.html"]
    summary = run_json("assess", files[0], *options, "--tolerance-mm", 10, code=3)
    assert "same points" in summary["verdict"]["reason"]
    assert (summary["training"], summary["regions"]) == (None, [])
    fields = pointsure.read(files[2]).fields
    assert fields["c2c_mm"].max() < 1
    assert "error_mm" not in fields


@pytest.mark.parametrize(
    ("degrees", "shift_m"),
    [(25, (3, 2, 0)), (90, 0), (6, 0), (0, (1, 0, 0)), (0, (0, 0.6, 0)), (0, (0, 0, 0.4))],
)
def test_an_unregistered_pair_fails_only_if_its_motion_is_found(scan, reference, degrees, shift_m):
    result = pointsure.assess(moved(scan, degrees, shift_m), reference=reference, tolerance_mm=30)
    summary = result.summary
    assert summary.verdict.result == ("undecided" if degrees > 10 else "fail")
    assert ("not registered" if degrees > 10 else "shifted or turned") in summary.verdict.reason
    assert summary.training is None and summary.verdict.results["relative"] != "fail"
    assert np.isnan(summary.reference.check.realignment_mm)
    assert not any("about" in warning.lower() for warning in summary.run.warnings)


@pytest.mark.parametrize(("moving", "doubted"), [(["East"], True), (ROOM, False)])
def test_a_motion_that_one_wall_may_have_made_is_given_as_doubtful(tmp_path, moving, doubted):
    built = ROOM | {name: ROOM[name].moved(-0.03, 0, 0) for name in moving}
    mesh = write_obj(tmp_path / "room.obj", [each._replace(name="Room") for each in ROOM.values()])
    result = pointsure.distance(scan_of(built.values(), 6000), reference=mesh, tolerance_mm=15)
    (motion,) = (each for each in result.summary.verdict.findings if each.code == "motion")
    assert (result.summary.verdict.result, "scale_mm" in motion.numbers) == ("fail", doubted)


def test_nothing_is_learned_from_an_unregistered_pair(scan, reference):
    with pytest.raises(InputError, match="not registered"):
        pointsure.ErrorModel().fit(moved(scan, 25, 0), reference)


@pytest.mark.parametrize("shift_m", [(0.15, 0, 0), (0, 0, 0.06), (0.06, 0.08, 0)])
def test_a_small_offset_fails_and_is_measured(scan, reference, shift_m):
    summary = pointsure.distance(scan + shift_m, reference=reference, tolerance_mm=30).summary
    check = summary.reference.check
    assert summary.verdict.result == "fail"
    assert check.realignment_mm == pytest.approx(1000 * np.linalg.norm(shift_m), rel=0.1)
    assert any(f"of about {check.realignment_mm:.3g} mm" in each for each in summary.run.warnings)


def test_real_errors_fail_and_partial_overlap_is_registered(scan, reference):
    noisy = scan + np.random.default_rng(0).normal(0, 0.06, scan.shape)
    stretched = (scan - [7, 5, 0]) * 1.02 + [7, 5, 0]
    for xyz in (noisy, stretched):
        summary = pointsure.distance(xyz, reference=reference, tolerance_mm=30).summary
        assert summary.verdict.result == "fail"
    summary = pointsure.distance(scan[scan[:, 0] > 5], reference=reference).summary
    assert not summary.reference.check.objections


def test_a_mesh_is_checked_too(tmp_path, scan):
    vertices, triangles = Hall(0).mesh()
    with (path := tmp_path / "hall.obj").open("w") as file:
        np.savetxt(file, vertices, "v %.5f %.5f %.5f")
        np.savetxt(file, triangles + 1, "f %d %d %d")
    for xyz, expected in (
        (scan, "pass"),
        (moved(scan, 25, 1), "undecided"),
        (vertices, "undecided"),
    ):
        verdict = pointsure.distance(xyz, reference=path, tolerance_mm=50).summary.verdict
        assert verdict.result == expected
        assert ("The scan and the reference" in verdict.reason) == (expected == "undecided")


def test_tiles_change_neither_the_matches_nor_the_check(scan, reference):
    whole, tiled = (
        pointsure.distance(scan + 0.02, reference=reference, tolerance_mm=30, **options)
        for options in ({}, {"tile_points": 5000})
    )
    assert whole.summary.reference.check == tiled.summary.reference.check
    for name in ("unmatched", "c2c_mm"):
        np.testing.assert_array_equal(whole.cloud.fields[name], tiled.cloud.fields[name])


def test_no_plane_is_used_in_trees_or_across_relief():
    town = pointsure.read(real("labelled/airborne/train/town_77050_627755.laz")).xyz
    random = np.random.default_rng(0)
    noise_mm = random.normal(0, random.uniform(6, 12, len(town)))
    result = pointsure.distance(
        town + np.outer(noise_mm, [0, 0, 0.001]), reference=town, method="plane", tolerance_mm=30
    )
    assert result.summary.verdict.result == "pass"
    expected_mm = np.percentile(abs(noise_mm), [95, 100])
    assert np.percentile(result.cloud.fields["c2c_mm"], [95, 100]) == pytest.approx(
        expected_mm, rel=0.1
    )


def test_a_plane_serves_flat_ground_but_not_a_bush():
    bush = np.random.default_rng(0).uniform(0.3, 0.7, (300, 3))
    scan, reference = np.r_[floor(5000, 0, 0) + np.r_[0, 0, 0.004], bush + 0.003], plane(21, 0.05)
    result = pointsure.distance(scan, reference=np.r_[reference, bush], method="plane")
    assert result.cloud.fields["c2c_mm"][:5000] == pytest.approx(4, abs=0.01)
    assert result.cloud.fields["c2c_mm"][5000:].max() < 1.01 * 3 * 3**0.5


@pytest.mark.parametrize("axes", [(0, 1, 2), (2,)])
def test_the_edges_of_a_sparse_reference_do_not_fail_a_scan(axes):
    random = np.random.default_rng(0)
    scan, reference = (box(random, count, axes=axes)[0] for count in (2000, 8000))
    scan += random.normal(0, 0.002, scan.shape)
    summary = pointsure.distance(scan, reference, method="plane", tolerance_mm=10).summary
    assert summary.verdict.result == "pass"


def test_a_plane_removes_the_effect_of_a_real_sparse_reference():
    scan, reference = (
        pointsure.read(real(f"pairs/open-space/{n}.laz")).xyz for n in ("scan", "reference")
    )
    result = pointsure.distance(scan[::10], reference=reference, method="plane")
    assert np.nanmedian(result.cloud.fields["c2c_mm"]) < 8


@pytest.mark.parametrize("reference", [plane(1000, 0.001)[:1000], np.zeros((700, 3))])
def test_a_reference_that_is_a_line_or_a_point_is_measured(reference):
    result = pointsure.distance([[0, 0, 0.01]] * 20, reference=reference, keep_unmatched=True)
    assert result.cloud.fields["c2c_mm"] == pytest.approx(10)
