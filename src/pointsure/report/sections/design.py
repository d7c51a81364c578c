"""The elements of a design, worst first."""

from types import SimpleNamespace

import numpy as np

from pointsure.report.findings import Findings
from pointsure.report.pictures.drawing import Pictures
from pointsure.report.sections.section import Entries, Section

_MOST_ROWS, _MOST_PINS = 500, 15


def _fields(findings: Findings) -> list[str]:
    return ["element_state"] if findings.accuracy and findings.accuracy.design else []


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (findings.accuracy and (design := findings.accuracy.design)):
        return None
    rows = design.worst_first()[:_MOST_ROWS]
    quiet = [each for each in rows if each.state in ("within", "not scanned")]
    failing = [e for e in rows if e.state in ("outside", "missing") and e.min][:_MOST_PINS]
    pins = {str(e.element): SimpleNamespace(centre=np.add(e.min, e.max) / 2) for e in failing}
    return {
        "design": design,
        "pins": pins,
        "notable": rows[: len(rows) - len(quiet)],
        "quiet": quiet,
    }


SECTION = Section("design.html", _entries, _fields)
