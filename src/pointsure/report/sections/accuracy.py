"""The sizes of the errors, their levels, the count behind the verdict, and the table by class."""

from pointsure.report.findings import Findings
from pointsure.report.pictures.drawing import Pictures
from pointsure.report.sections.section import Entries, Section


def _fields(findings: Findings) -> list[str]:
    if not (summary := findings.accuracy):
        return []
    names = ["error_p95_mm"] if summary.figures.bound else []
    if summary.reference:
        signed = not findings.assessed or summary.reference.method != "c2c"
        names += ["c2c_mm", "unmatched", *["distance_mm"] * signed]
    if findings.tolerance_mm and (summary.reference or findings.training):
        names.append("within_tolerance")
    return [*names, findings.class_field] if findings.class_field else names


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (summary := findings.accuracy):
        return None
    every = findings.classes.figures.values() if findings.classes else []
    bases = [b for b in ("measured", "estimated") if any(getattr(f, f"{b}_level") for f in every)]
    return {"figures": summary.figures, "verdict": summary.verdict, "bases": bases}


SECTION = Section("accuracy.html", _entries, _fields)
