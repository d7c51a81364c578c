"""The 3D view, and the still that stands in for it."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import ESTIMATES, Pictures
from pointsure.reporting.pictures.sample import JUDGED
from pointsure.reporting.pictures.still import draw_still
from pointsure.reporting.pictures.view import View
from pointsure.reporting.sections.section import Entries, Section


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if pictures is None:
        return None
    view, usual = View.of(pictures.sample), next(iter(pictures.scales.values()))
    both = bool(findings.training) and "c2c_mm" in pictures.scales
    return {
        "usual": usual,
        "mixed": usual.name == JUDGED and "c2c_mm" in pictures.scales,
        "cut_z": view.cut_z,
        "still": draw_still(view, usual),
        "thicknesses_m": view.thicknesses_m,
        "packed": view.packed(pictures.scales.values())
        | {"estimated": "error_p95_mm" in pictures.scales, "overruled": ESTIMATES * both},
    }


SECTION = Section("view.html", _entries)
