"""The figures and the verdict of each file, pass and class."""

from pointsure.acceptance.settings import PART_KINDS
from pointsure.report.findings import Findings
from pointsure.report.pictures.drawing import Pictures
from pointsure.report.sections.section import Entries, Section
from pointsure.report.text.sections.parts import columns, worst_first

_ROWS = 100


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    every = findings.accuracy.parts if findings.accuracy else []
    tables = {}
    for kind in PART_KINDS:
        parts = worst_first(every, kind)
        if parts and (kind == "file" or any(part.result in ("pass", "fail") for part in parts)):
            tables[kind] = parts[:_ROWS], columns(parts[:_ROWS]), len(parts)
    return {"tables": tables} if tables else None


SECTION = Section("each_part.html", _entries)
