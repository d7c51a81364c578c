"""The scores of ``validate``."""

from pointsure.evidence.model.witness import BLIND_SPOT
from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section

_FIELDS = [
    "c2c_mm",
    "residual_mm",
    "abs_error_mm",
    "fold",
    "error_mm",
    "error_p95_mm",
    "applicable",
]


def _fields(findings: Findings) -> list[str]:
    return _FIELDS if findings.validated else []


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    return {"caveat": BLIND_SPOT} if findings.validated else None


SECTION = Section("validation.html", _entries, _fields)
