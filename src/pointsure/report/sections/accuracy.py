"""The sizes of the errors, their levels, the count behind the verdict, and the table by class."""

from pointsure.acceptance.verdict import PointGroup, Verdict
from pointsure.report.findings import Findings
from pointsure.report.pictures.drawing import Pictures
from pointsure.report.sections.section import Entries, Section
from pointsure.report.sections.verdict import deciding_evidence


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
    } | (_count(summary.verdict, summary.figures.points) if summary.verdict else {})


def _count(verdict: Verdict, total: int) -> Entries:
    """The groups of points behind the result, and the range that the first screen gives."""
    measured = verdict.measured
    if verdict.class_tolerances_mm:  # Some classes may not be judged.
        others = verdict.estimated, verdict.unseen, verdict.not_applicable
        total = measured.points + sum(each.points for each in others) or total
    if verdict.basis == "measured":
        # Any estimates took no part, and the narrower range that they give would only confuse.
        rest, least = total - measured.points, measured.within_share * measured.points / total
        groups = {"Measured": measured, "Not measured": PointGroup(rest)}
        return {"groups": groups, "judged": total, "whole_range": (least, least + rest / total)}
    groups = {
        "Measured": measured,
        "Estimated, away from any reference": verdict.estimated,
        "Estimated, near the reference but unseen by it": verdict.unseen,
        "Neither measured nor estimated": verdict.not_applicable,
    }
    shares = verdict.least_share, verdict.most_share
    return {"groups": groups, "judged": total, "whole_range": shares}


SECTION = Section("accuracy.html", _entries, _fields)
