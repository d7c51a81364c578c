"""The elements of a design, worst first."""

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section

_MOST_ROWS, _MOST_PINS = 500, 15


def _fields(findings: Findings) -> list[str]:
    return ["element_state"] if findings.accuracy and findings.accuracy.design else []


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    if not (findings.accuracy and (design := findings.accuracy.design)):
        return None
    rows = design.worst_first()[:_MOST_ROWS]
    quiet = [each for each in rows if each.state in ("within", "not scanned")]
    failing = [e for e in rows if e.state in ("outside", "missing") and e.min][:_MOST_PINS]
    return {
        "design": design,
        "pins": {str(each.element): each for each in failing},
        "notable": rows[: len(rows) - len(quiet)],
        "quiet": quiet,
    }


SECTION = Section("design.html", _entries, _fields)
