"""The sizes of the errors, their levels, the count behind the verdict, and the table by class."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.sections.verdict import deciding_evidence
from pointsure.reporting.words import GROUP_TITLES
from pointsure.verdict.record import PointGroup, Verdict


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
    return {
        "figures": summary.figures,
        "verdict": summary.verdict,
        # The bounds of a scan alone are only a floor, so no level can be claimed by them.
        "bases": [basis for basis in bases if basis == "measured" or findings.training],
        "deciding": deciding_evidence(findings),
        "groups": _groups(summary.verdict) if summary.verdict else {},
    }


def _groups(verdict: Verdict) -> dict[str, PointGroup]:
    return {title: getattr(verdict, name) for name, title in GROUP_TITLES.items()}


SECTION = Section("accuracy.html", _entries, _fields)
