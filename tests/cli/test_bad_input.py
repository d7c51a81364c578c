import shutil

import numpy as np
import pytest
from support import plane, refusal, run

import pointsure


@pytest.fixture
def folder(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(site.model, "model.zip")
    clouds = {"scan": plane(40), "ref": plane(40, height_m=0.002), "far": plane(40, height_m=9)}
    for name, xyz in (clouds | {"few": plane(15, height_m=0.002), "five": plane(5)[::6]}).items():
        pointsure.write(pointsure.Cloud(xyz), f"{name}.laz")
    shutil.copy("scan.laz", "copy.laz")
    (tmp_path / "empty.laz").touch()
    (tmp_path / "cut.laz").write_bytes(site.scan.read_bytes()[:300_000])
    (tmp_path / "nan.csv").write_text("x,y,z\n" + "nan,1,2\n" * 200)
    (tmp_path / "floor.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("assess absent.laz --model model.zip -o o.laz", "absent.laz"),
        ("assess empty.laz --model model.zip -o o.laz", "empty.laz is empty"),
        ("assess cut.laz --model model.zip -o o.laz", "cut.laz"),
        ("assess nan.csv --model model.zip -o o.laz", "nan.csv"),
        ("assess scan.laz --model ref.laz -o o.laz", "not a pointsure model"),
        ("assess scan.laz --passes strip -o o.laz", "no such field"),
        ("assess scan.laz --model model.zip --reference ref.laz -o o.laz", "either --reference"),
        ("assess scan.laz --model model.zip --features paper -o o.laz", "--features has no use"),
        ("assess scan.laz --model model.zip -o o.laz --tolerance-mm nan", "above 0"),
        ("assess scan.laz --model model.zip -o o.laz --tolerance-mm -5", "above 0"),
        ("assess scan.laz --model model.zip -o scan.laz", "never overwritten"),
        ("assess scan.laz --model model.zip -o absent/o.laz", "cannot be written"),
        ("assess scan.laz --model model.zip -o o.docx", "no format"),
        ("assess scan.laz --model model.zip -o o.e57", "E57"),
        ("assess scan.laz --model model.zip -o o.laz --tile-points 5", "--tile-points"),
        ("assess scan.laz --reference far.laz -o o.laz --save-model m.zip", "do not overlap"),
        ("assess few.laz --reference scan.laz -o o.laz", "learning needs 500"),
        ("assess scan.laz --reference scan.laz -o o.laz --save-model m.zip", "same points"),
        ("assess scan.laz --reference ref.laz -o o.laz --save-model o.laz", "two outputs"),
        ("assess scan.laz --reference ref.laz -o o.laz --inputs colour", "no red field"),
        ("assess scan.laz --reference ref.laz -o o.laz --inputs smell", "any of intensity"),
        ("assess scan.laz --reference ref.laz -o o.laz --cut-mm 1", "raise --cut-mm"),
        ("train --pair scan.laz copy.laz -o m.zip", "same points"),
        ("distance scan.laz --reference five.laz -o o.laz", "too few points"),
        ("assess scan.laz --reference ref.laz -o o.laz --save-model far.laz", "is no model"),
        ("assess scan.laz --reference ref.laz -o o.laz --reach-m 0", "--reach-m is 0"),
        ("distance scan.laz --reference ref.laz -o o.laz --tolerance-mm 400", "Give 0.8 or more"),
        ("validate scan.laz --reference ref.laz --block-m 100", "smaller blocks"),
        ("train --pair scan.laz ref.laz -o far.laz", "is no model"),
        ("train --pair scan.laz -o m.zip", "two paths"),
        ("train --pair scan.laz ref.laz --pair scan.laz few.laz -o m.zip", "two pairs"),
        ("train --pair scan.laz ref.laz --pair few.laz floor.obj -o m.zip", "one kind"),
        ("validate scan.laz --reference ref.laz --maps maps.doc", "picture format"),
        ("validate scan.laz --reference ref.laz --learner forest --device cuda", "CPU only"),
        ("explain scan.laz --model model.zip --reference far.laz -o new/folder", "do not overlap"),
        ("distance scan.laz --reference ref.laz --method mesh -o o.laz", "no triangles"),
        ("distance scan.laz --reference floor.obj --method c2c -o o.laz", "-method mesh"),
        ("features empty.laz -o o.laz", "empty.laz is empty"),
        ("filter scan.laz -o o.laz --invert", "needs a rule"),
        ("filter scan.laz -o o.laz --tolerance-mm 5", "pointsure assess"),
        ("filter scan.laz -o o.laz --min-confidence 90", "0 to 1"),
        ("filter scan.laz -o o.laz --classes wall", "whole numbers"),
    ],
)
def test_one_message_and_no_trace(folder, command, words):
    assert words in refusal(*command.split(), folder=folder)


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (OSError(28, "No space left on device"), 2, "No space left"),
        (ZeroDivisionError(), 70, "Internal error"),
    ],
)
def test_a_run_that_breaks_off_leaves_the_old_output(folder, monkeypatch, fault, code, words):
    def fail(*_):
        raise fault

    monkeypatch.setattr("pointsure.formats.files.CloudWriter.write", fail)
    (folder / "o.laz").write_text("earlier")
    before = sorted(folder.iterdir())
    result = run("assess", "scan.laz", "--model", "model.zip", "-o", "o.laz", code=code)
    assert words in result.stderr
    assert (sorted(folder.iterdir()), (folder / "o.laz").read_text()) == (before, "earlier")


def test_millimetres_taken_for_metres_are_noticed(folder):
    jitter = np.random.default_rng(0).uniform(size=(200**2, 3))
    pointsure.write(pointsure.Cloud(plane(200, 10) + jitter), "mm.ply")
    arguments = ["features", "mm.ply", "--features", "paper", "-o", "o.ply"]
    assert "--units mm" in run(*arguments).stderr
    assert "--units mm" not in run(*arguments, "--units", "mm").stderr
