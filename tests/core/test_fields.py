import re
from pathlib import Path

import laspy
import numpy as np
import pytest

import pointsure
from pointsure.core.fields import FIELDS, field_types, find_field

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_each_field_with_its_type():
    manual = (ROOT / "docs" / "formats.md").read_text("utf-8")
    section = manual.partition("\n## Fields")[2].partition("\n## ")[0]
    listed = {
        name: kind
        for names, kind in re.findall(r"^\| (`.*?) \| (\w+) \|", section, re.MULTILINE)
        for name in re.findall(r"`(.*?)`", names)
    }
    assert listed == {name: np.dtype(field.dtype).name for name, field in FIELDS.items()}


@pytest.mark.parametrize("name", ["assessed-xgboost-1.laz", "labelled-1.laz"])
def test_the_types_are_those_that_were_released(name):
    fields = pointsure.read(ROOT / "tests" / "frozen" / name).fields
    stored = {name: values.dtype for name, values in fields.items() if name in FIELDS}
    assert len(stored) >= 5 and stored == field_types(stored)


def test_a_class_code_stands_in_a_name():
    assert find_field("p_12").title == "Probability of class 12"
    assert find_field("p_value") is None and find_field("intensity_2") is None
    with pytest.raises(KeyError):
        field_types(["intensity"])


def test_las_describes_each_field_in_full(tmp_path):
    names = [name.replace("<code>", "255") for name in FIELDS]
    fields = {name: np.zeros(2, kind) for name, kind in field_types(names).items()}
    pointsure.write(pointsure.Cloud(np.eye(3)[:2], fields), tmp_path / "a.las")
    extras = laspy.read(tmp_path / "a.las").point_format.extra_dimensions
    described = {extra.name: extra.description for extra in extras}
    assert described == {name: find_field(name).description for name in names}
    assert described["error_mm"] == "Estimated error, mm"
