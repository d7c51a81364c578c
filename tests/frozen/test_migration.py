"""Every frozen model comes to one form, which can be saved and loaded again."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pointsure
from pointsure.core.errors import ModelError
from pointsure.core.modelfile import open_archive

HERE = Path(__file__).parent
MODELS = {
    "error-forest-1": (pointsure.ErrorModel, "error", "assessed-forest-1"),
    "error-xgboost-1": (pointsure.ErrorModel, "error", "assessed-xgboost-1"),
    "error-judged-1": (pointsure.ErrorModel, "error", "assessed-judged-1"),
    "error-cells-2": (pointsure.ErrorModel, "error", "assessed-cells-2"),
    "segmenter-1": (pointsure.Segmenter, "segmenter", "labelled-1"),
    "segmenter-2": (pointsure.Segmenter, "segmenter", "labelled-2"),
}


def present_form(path, kind):
    with open_archive(path, kind) as archive:
        return archive


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_is_saved_again_predicts_the_same_and_needs_no_migration(name, tmp_path):
    model, kind, result = MODELS[name]
    cloud = pointsure.read(HERE / f"{result}.laz")
    cloud = pointsure.Cloud(cloud.xyz, {n: v for n, v in cloud.fields.items() if n == "intensity"})
    first = model.load(HERE / f"{name}.zip")
    first.save(again := tmp_path / "again.zip")
    expected, found = first.predict(cloud).fields, model.load(again).predict(cloud).fields
    assert len(expected) > 3
    np.testing.assert_equal(found, expected)
    stored, migrated = present_form(again, None), present_form(again, kind)
    assert stored.manifest == migrated.manifest
    np.testing.assert_equal(stored.arrays, migrated.arrays)


def test_both_networks_come_to_the_same_entries_and_layers():
    first, second = (present_form(HERE / f"segmenter-{n}.zip", "segmenter") for n in (1, 2))
    assert first.manifest.keys() == second.manifest.keys()
    shapes = [
        {name: each.shape for name, each in archive.arrays.items() if "memory" not in name}
        for archive in (first, second)
    ]
    # They describe shape by different numbers of features.
    assert shapes[0].pop("stem.0.linear.weight") != shapes[1].pop("stem.0.linear.weight")
    assert shapes[0] == shapes[1]


@pytest.mark.parametrize("entry", ["format_version", "network_version"])
def test_a_model_of_a_later_release_is_refused(entry, tmp_path):
    with zipfile.ZipFile(HERE / "segmenter-2.zip") as file:
        manifest = json.loads(file.read("manifest.json"))
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as file:
        file.writestr("manifest.json", json.dumps(manifest | {entry: 99}))
    with pytest.raises(ModelError, match=r"later\.zip.*99.*Upgrade"):
        pointsure.Segmenter.load(tmp_path / "later.zip")
