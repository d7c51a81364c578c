"""How the scan was registered, and how sure that is."""

from pointsure.core.words import mm, percent
from pointsure.formats.matrix import matrix_text
from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section
from pointsure.reporting.text.sections.registration import facts
from pointsure.reporting.words import file_name
from pointsure.summaries.alignment import RegisterSummary


def answer(summary: RegisterSummary) -> tuple[str, str]:
    """The headline of a page about nothing else, and its detail."""
    found, reference = summary.registration, file_name(summary.reference.name)
    return (
        f"The scan is registered to {reference}, with a standard error of {mm(found.sigma_mm)} mm.",
        f"{percent(found.overlap)} of it lies on the reference, at {mm(found.rms_mm)} mm RMS. "
        "This is no verdict on the scan’s accuracy.",
    )


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    for summary in findings.summaries:
        if found := getattr(summary, "registration", None):
            return {
                "found": found,
                "facts": facts(found),
                "matrix": matrix_text(found.matrix),
                "registered": findings.of(RegisterSummary),
            }
    return None


SECTION = Section("registration.html", _entries)
