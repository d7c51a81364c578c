"""The fields that jobs add to a cloud. Writers, reports and docs/formats.md follow this table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

LOA_LIMITS_MM = {50: 1.0, 40: 5.0, 30: 15.0, 20: 50.0}
"""USIBD's Levels of Accuracy, which the field ``loa`` holds, and the largest error of each."""
MATCHED, UNSEEN, OUT_OF_REACH, NOT_TAKING_PART = range(4)
"""The values of the field ``unmatched``."""

OUTLIER = "outlier"
STRAY, TRANSIENT, REFLECTION = 1, 2, 3
"""That field, and its values beside 0."""


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    """For legends. With the unit, it must fit the 32 bytes that LAS has for a description."""
    scale: Literal["size", "signed", "chance", "share", "count", "uncertainty", "codes"]
    """How it is coloured. A size or a signed size is held against the tolerance. A chance is bad
    when it is low. A share runs from 0 to 1, and a count from 1."""
    unit: str = ""
    dtype: type = np.float32
    missing: str = ""
    """What it means that a point has NaN."""
    codes: Mapping[int, str] = field(default_factory=dict)
    """The meaning of each value, where they are fixed."""

    @property
    def description(self) -> str:
        return f"{self.title}, {self.unit}" if self.unit else self.title


def _coded(name: str, title: str, codes: Mapping[int, str] | None = None) -> Field:
    return Field(name, title, "codes", dtype=np.uint8, codes=codes or {})


# The 3D view offers the fields in this order.
_TABLE = (
    Field("c2c_mm", "Measured distance", "size", "mm", missing="not measured"),
    Field("measured_error_mm", "Measured error", "size", "mm", missing="not measured"),
    Field("error_p95_mm", "Estimated 95% bound", "size", "mm", missing="nothing shows it"),
    Field("error_mm", "Estimated error", "size", "mm"),
    Field("drift_mm", "Drift of its pass", "size", "mm", missing="no overlap shows it"),
    Field("noise_mm", "Noise of its pass", "size", "mm", missing="no flat spot shows it"),
    Field("moved_mm", "Move made by adjust", "size", "mm"),
    Field(
        "position_sigma_mm", "Uncertainty of its place", "size", "mm", missing="no overlap shows it"
    ),
    _coded("repeated", "Repeats a point of another tile", {0: "no", 1: "yes"}),
    _coded(OUTLIER, "Outlier", dict(enumerate(["no", "stray", "transient", "reflection"]))),
    Field("abs_error_mm", "Miss of the estimate", "size", "mm", missing="not measured"),
    Field("distance_mm", "Measured distance, signed", "signed", "mm", missing="not measured"),
    Field("residual_mm", "Measured minus estimated", "signed", "mm", missing="not measured"),
    Field("change_mm", "Change along the normal", "signed", "mm", missing="not measured"),
    Field("lod95_mm", "Level of detection", "size", "mm", missing="none"),
    _coded("significant", "Change exceeds its level", {0: "no", 1: "yes"}),
    _coded(
        "change_status",
        "What the epochs saw",
        dict(enumerate(["measured", "appeared", "vanished", "unseen", "withheld"])),
    ),
    Field("change_region", "Region of change", "count", dtype=np.uint16),
    Field("spacing_mm", "Spacing on the surface", "size", "mm", missing="not measured"),
    Field("unevenness_mm", "Unevenness of its surface", "signed", "mm", missing="on no surface"),
    Field("surface", "Surface, by number", "codes", dtype=np.uint32),
    Field("within_tolerance", "Chance of being within tolerance", "chance"),
    _coded("controlled", "Every part of the error bounded", {1: "bounded", 0: "not bounded"}),
    _coded("loa", "Estimated Level of Accuracy"),
    _coded("applicable", "Where the model applies", {1: "applies", 0: "does not apply"}),
    _coded(
        "unmatched",
        "What the reference saw",
        dict(enumerate(["measured", "unseen", "out of reach", "withheld"])),
    ),
    Field("element", "Element of the design, by number", "codes", dtype=np.uint32),
    _coded(
        "element_state",
        "State of the point's element",
        dict(
            enumerate(["no element", "within", "undecided", "outside", "not scanned", "measured"])
        ),
    ),
    _coded("fold", "Fold"),
    _coded("label", "Class"),
    Field("confidence", "Confidence", "chance"),
    Field("u_total", "Uncertainty of the label", "uncertainty"),
    Field("u_aleatoric", "Uncertainty from the data", "uncertainty"),
    Field("u_epistemic", "Uncertainty from the model", "uncertainty"),
    Field("set_size", "Classes needed for 95%", "count", dtype=np.uint8),
    _coded("label_applicable", "Where the segmenter applies", {1: "applies", 0: "does not apply"}),
    Field("label_novelty", "Distance from the training data", "uncertainty"),
    Field("p_<code>", "Probability of class <code>", "share"),
    _coded("in_set_<code>", "Set holds class <code>", {0: "no", 1: "yes"}),
    _coded("suggested_label", "Suggested class"),
    Field("label_doubt", "Doubt of the given label", "share"),
)
FIELDS = {each.name: each for each in _TABLE}


def find_field(name: str) -> Field | None:
    """Return its row, if pointsure writes it. A name such as p_2 has the row of p_<code>."""
    stem, _, code = name.rpartition("_")
    if code.removeprefix("-").isdecimal() and (family := FIELDS.get(f"{stem}_<code>")):
        return replace(family, name=name, title=family.title.replace("<code>", code))
    return FIELDS.get(name)


def leading_field(new: Collection[str], fields: Collection[str]) -> str | None:
    """Return the result that a cloud is first shown by. A job's ``new`` fields come first."""
    results = [name for name in FIELDS if name in fields and name != "repeated"]
    return next((name for name in results if name in new), results[0] if results else None)


def field_types(names: Iterable[str]) -> dict[str, type]:
    """Return the type of each field. Class codes outside 0 to 255 need a wider one."""
    return {name: (find_field(name) or FIELDS[name]).dtype for name in names}
