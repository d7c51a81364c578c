"""Withheld points take no part, in the scan or in the reference, and stay in the output."""

import numpy as np
import pytest
from support import plane, refusal, run, run_json

import pointsure


def layers(path, *flagged):
    """Write level layers, each given as its height in mm and whether it is withheld."""
    xyz = np.concatenate([plane(40, height_m=mm / 1000) for mm, _ in flagged])
    withheld = np.repeat([flag for _, flag in flagged], 1600).astype(np.uint8)
    order = np.random.default_rng(0).permutation(len(xyz))
    pointsure.write(pointsure.Cloud(xyz, {"withheld": withheld}).select(order), path)
    return path


@pytest.mark.parametrize("tile_points", [1000, 100_000])
def test_withheld_points_are_left_out_and_counted(tmp_path, tile_points):
    scan = layers(tmp_path / "scan.las", (30, 0), (2, 1), (1, 1))
    reference = layers(tmp_path / "reference.las", (0, 0), (30, 1))
    options = ["-o", tmp_path / "o.las", "--tolerance-mm", 10, "--tile-points", tile_points]
    summary = run_json("distance", scan, "--reference", reference, *options, code=1)
    assert summary["figures"]["measured"]["mean_mm"] == pytest.approx(30)
    assert summary["figures"]["points"] == summary["verdict"]["measured"]["points"] == 1600
    assert (summary["scan"]["withheld"], summary["reference"]["withheld"]) == (3200, 1600)
    output, given = pointsure.read(tmp_path / "o.las"), pointsure.read(scan)
    withheld = given.fields["withheld"] == 1
    np.testing.assert_array_equal(output.xyz, given.xyz)
    np.testing.assert_array_equal(output.fields["withheld"], withheld)
    np.testing.assert_array_equal(output.fields["unmatched"], 3 * withheld)
    np.testing.assert_allclose(output.fields["c2c_mm"], np.where(withheld, np.nan, 30), 1e-5)


def test_withheld_points_do_not_come_back_through_e57(tmp_path):
    source = layers(tmp_path / "reference.las", (0, 0), (30, 1))
    assert "1,600 are left out" in run("filter", source, "-o", tmp_path / "o.e57").stderr
    heights_m = pointsure.read(tmp_path / "o.e57").xyz_m[:, 2]
    np.testing.assert_allclose(heights_m, np.zeros(1600), atol=1e-9)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_withheld_points_change_no_estimate(site, tmp_path):
    scan, model = (
        pointsure.read(site.scan).select(slice(20_000)),
        pointsure.ErrorModel.load(site.model),
    )
    withheld = np.arange(len(scan)) % 3 == 0
    flagged = scan.with_fields({"withheld": withheld.astype(np.uint8)})
    result = pointsure.assess(flagged, model=model, tolerance_mm=60, report=tmp_path / "r.html")
    without = pointsure.assess(scan.select(~withheld), model=model, tolerance_mm=60)
    assert result.summary.to_dict()["verdict"] == without.summary.to_dict()["verdict"]
    for found in (result.cloud, model.predict(flagged)):
        assert np.isnan(found.fields["error_mm"][withheld]).all()
        assert (found.fields["error_mm"][~withheld] == without.cloud.fields["error_mm"]).all()


def test_a_cloud_that_is_all_withheld_is_refused(tmp_path):
    scan, reference = layers(tmp_path / "a.las", (3, 0)), layers(tmp_path / "b.las", (0, 1))
    arguments = ["distance", scan, "--reference", reference, "-o", tmp_path / "o.las"]
    assert "b.las is flagged as withheld" in refusal(*arguments, folder=tmp_path)


@pytest.mark.parametrize("code", [7, 18])
def test_noise_classes_take_part_with_a_warning(tmp_path, code):
    xyz = np.r_[plane(40, height_m=0.002), plane(4, 0.1, height_m=0.04)]
    classes = {"classification": np.r_[np.full(1600, 2), np.full(16, code)].astype(np.uint8)}
    pointsure.write(pointsure.Cloud(xyz, classes), scan := tmp_path / "scan.las")
    reference = layers(tmp_path / "reference.las", (0, 0))
    done = run("distance", scan, "--reference", reference, "-o", tmp_path / "o.las")
    assert f"16 points of {scan} have the class {code}" in " ".join(done.stderr.split())
    assert pointsure.read(tmp_path / "o.las").fields["c2c_mm"][-16:] == pytest.approx(40)
