"""What moved between two epochs: maps, regions, and how the level of detection was found."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text import change as text

_FIELDS = ["change_mm", "lod95_mm", "significant", "change_status", "change_region"]


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (summary := findings.changed):
        return None
    moved = {tag: each for tag, each in findings.changes.items() if each.kind == "moved"}
    return {
        "changed": summary,
        "method": text.method(summary),
        "moved": moved,
        "others": {tag: each for tag, each in findings.changes.items() if tag not in moved},
        "partial": text.PARTIAL * any(each.partial for each in moved.values()),
        "amount": text.amount,
        "edges": text.EDGES,
        "volume": text.volume,
    }


SECTION = Section("change.html", _entries, lambda findings: _FIELDS * bool(findings.changed))
