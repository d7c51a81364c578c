"""The classes that ``segment predict`` gave, and how sure they are."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section

_FIELDS = ["label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size"]
_NOVELTY = ["label_applicable", "label_novelty"]
_MOST_PROBABILITIES = 32


def _fields(findings: Findings) -> list[str]:
    if not (labels := findings.labels):
        return []
    by_size = sorted(labels.classes, key=lambda code: -labels.classes[code].points)
    codes = by_size[:_MOST_PROBABILITIES] if labels.run.settings.get("probabilities") else []
    novelty = [] if labels.overall.applicable_share is None else _NOVELTY
    return _FIELDS + novelty + [f"p_{code}" for code in sorted(codes)]


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    return {"held": findings.labels.held_out} if findings.labels else None


SECTION = Section("labels.html", _entries, _fields)
