"""How far to trust the error model, and its features in a client's words."""

import re

import numpy as np

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section

_AT_SCALE = {
    "plane_distance_m": "Distance from the plane",
    "roughness_m": "Roughness",
    "curvature": "Curvature",
    "roundness": "Roundness",
    "off_centre": "Distance from the centre",
    "radius_m": "Spacing",
    "level": "Levelness",
    "rise": "Rise",
}
_FAMILIES = {
    "density|radius_kNN|frequency_acc_map": "Density of the points",
    "above_plane_m": "Height above the surface",
    "patch_offset_m": "Offset of its patch from the surface",
    "beyond_m": "Thickness beyond the point",
    "behind_m": "Thickness behind the point",
    "skew": "Lopsidedness of the surface",
    "patch_spread_m": "Thickness of the surface",
    "linearity|planarity|scattering|omnivariance|anisotropy|eigenentropy": "Local shape",
    "change_of_curvature": "Curvature",
    "sum_EVs|EV": "Spread of the neighbours",
    "verticality": "Slope of the surface",
    "Z_vals": "Height",
    "delta_[Zz]|std_[Zz]": "Spread in height",
    "OptN": "Size of the best neighbourhood",
    "intensity": "Intensity of the return",
    "brightness": "Brightness",
    "time_|visit_": "Agreement between visits",
    "pass_": "Agreement between passes",
    "noise_mm": "Noise of its pass",
    "drift_": "Drift of its pass",
    "range_m": "Range from the scanner",
    "incidence_deg": "Angle of incidence",
}


def describe_feature(name: str) -> str:
    if (match := re.fullmatch(r"k(\d+)_(\w+)", name)) and match[2] in _AT_SCALE:
        neighbours = "the nearest point" if match[1] == "1" else f"{match[1]} neighbours"
        return f"{_AT_SCALE[match[2]]}, by {neighbours}"
    return next((words for start, words in _FAMILIES.items() if re.match(start, name)), name)


def _fields(findings: Findings) -> list[str]:
    return ["error_mm", "applicable", "loa"] if findings.training else []


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (training := findings.training):
        return None
    coverages = [part.model["coverage_95"] for part in training.held_out.parts]
    return {
        "training": training,
        "held": training.held_out,
        "coverages": [share for share in coverages if not np.isnan(share)],
        "describe_feature": describe_feature,
    }


SECTION = Section("estimates.html", _entries, _fields)
