"""The figures and the verdict of each file, pass and class."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text.sections.parts import columns, is_listed, worst_first
from pointsure.verdict.settings import PART_KINDS

_ROWS = 100


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (summary := findings.accuracy):
        return None
    tables = {}
    for kind in PART_KINDS:
        parts = worst_first(summary.parts, kind)
        if is_listed(parts, summary):
            tables[kind] = parts[:_ROWS], columns(parts[:_ROWS], summary), len(parts)
    return {"tables": tables} if tables else None


SECTION = Section("each_part.html", _entries)
