"""The paper's data sets, in their native layouts."""

import json

import numpy as np
import pytest
from support import real, run, run_json

import pointsure
from pointsure.formats.datasets import find_items

QUICK = ["--steps", 2, "--batch-size", 2, "--block-points", 64, "--samples", 2]


def _train_and_score(root, preset, folder, *more):
    model = folder / "m.model"
    trained = run_json("segment", "train", root, "--preset", preset, "-o", model, *QUICK, *more)
    return trained, run_json("segment", "evaluate", root, "--model", model, "--method", "nsa")


def test_s3dis_trains_without_area_5_and_copes_with_its_stray_characters(tmp_path):
    rng, root = np.random.default_rng(0), tmp_path / "Stanford3dDataset_v1.2_Aligned_Version"
    for area in (1, 5):
        (folder := root / f"Area_{area}" / "hallway_6" / "Annotations").mkdir(parents=True)
        for name in ("ceiling_1", "wall_1", "wall_12", "stairs_1"):
            np.savetxt(folder / f"{name}.txt", rng.random((60, 6)) * [2, 2, 3, *[255] * 3], "%.3f")
    with (folder / "ceiling_1.txt").open("ab") as file:
        file.write(b"1.0 1.5 2.5 185\x10187 182\r\n1.0 1.5 2.\x1a25 1 2 3\r\n")
    room = find_items([folder.parent])[0].read(None)
    assert room.xyz[60:62, 2].tolist() == [2.5, 2.25] and room.fields["green"][60] == 187 * 257

    trained, scored = _train_and_score(root, "s3dis", tmp_path)
    assert trained["training"]["class_points"] == {"0": 60, "2": 120, "12": 60}
    assert trained["run"]["settings"]["block_m"] == 1
    assert scored["points"] == 242 and scored["class_names"]["12"] == "clutter"
    result = run("segment", "train", root / "Area_5", "--preset", "s3dis", "-o", "m", code=2)
    assert "--split all" in result.stderr


def test_npm3d_tests_on_paris_and_ignores_the_unclassified(tmp_path):
    rng, kinds = np.random.default_rng(0), ["f4", "f4", "f4", "u1", "i4"]
    names, words = ["x", "y", "z", "reflectance", "class"], ["float"] * 3 + ["uchar", "int"]
    (folder := tmp_path / "npm3d" / "training_10_classes").mkdir(parents=True)
    for name, size in (("Lille1_1", 300), ("Lille2", 300), ("Paris", 150)):
        columns = [*rng.uniform(0, 15, (3, size)), rng.integers(0, 256, size), np.arange(size) % 3]
        header = f"ply\nformat binary_little_endian 1.0\nelement vertex {size}\n"
        header += "".join(f"property {w} {n}\n" for w, n in zip(words, names, strict=True))
        body = np.rec.fromarrays(columns, names=names, formats=kinds).tobytes()
        (folder / f"{name}.ply").write_bytes(f"{header}end_header\n".encode() + body)
    trained, scored = _train_and_score(folder.parent, "npm3d", tmp_path)
    assert trained["training"]["class_points"] == {"1": 200, "2": 200}
    assert trained["training"]["inputs"] == ["intensity"]
    assert scored["points"] == 100 and scored["class_names"]["2"] == "building"


def test_shapenet_keeps_to_its_lists_and_to_each_categorys_parts(tmp_path):
    rng, root, entries = np.random.default_rng(0), tmp_path / "shapes", []
    (root / "train_test_split").mkdir(parents=True)
    (root / "synsetoffset2category.txt").write_text("Cap\t02954340\nMug\t03797390\n")
    for number in range(10):
        synset, first = [("02954340", 6), ("03797390", 36)][number % 2]
        (root / synset).mkdir(exist_ok=True)
        table = np.c_[rng.normal(size=(64, 6)), first + np.arange(64) % 2]
        np.savetxt(root / synset / f"{number}.txt", table, "%.6f")
        entries.append(f"shape_data/{synset}/{number}")
    # Shape 8 is in two lists, as some real ones are.
    for name, listed in (("train", entries[:6]), ("val", entries[6:9]), ("test", entries[8:])):
        (root / f"train_test_split/shuffled_{name}_file_list.json").write_text(json.dumps(listed))
    trained, scored = _train_and_score(root, "shapenet", tmp_path, "--backbone", "pointnet2")
    assert (trained["training"]["clouds"], scored["clouds"]) == (8, 2)
    assert 0 < scored["methods"]["nsa"]["instance_miou"] < 1
    mug, output = root / "03797390" / "9.txt", tmp_path / "mug.ply"
    run("segment", "predict", mug, "--model", tmp_path / "m.model", "-o", output)
    assert set(pointsure.read(output).fields["label"]) <= {36, 37}


@pytest.mark.parametrize(
    ("folder", "clouds", "tested", "points"),
    [
        ("Stanford3dDataset_v1.2_Aligned_Version", 1, 0, (9328, 9328)),
        ("shapenetcore_partanno_segmentation_benchmark_v0_normal", 20, 12, (2329, 2794)),
    ],
)
def test_the_real_samples_load(folder, clouds, tested, points):
    items = find_items([real(f"labelled/layouts/{folder}")])
    assert (len(items), sum(item.split == "test" for item in items)) == (clouds, tested)
    sizes = [len(item.read(None)) for item in items]
    assert (min(sizes), max(sizes)) == points
