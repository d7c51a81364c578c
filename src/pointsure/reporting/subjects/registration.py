"""How the scan was registered, and how sure that is."""

from collections.abc import Iterator

from pointsure.core.words import mm, number, percent, sentences
from pointsure.formats.matrix import matrix_text
from pointsure.registration.record import Registration
from pointsure.reporting.document import Answer, Facts, Group, Note, Section, Span, Table, Verbatim
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.results import Results
from pointsure.reporting.subjects import shared
from pointsure.reporting.words import Term
from pointsure.summaries.alignment import RegisterSummary

_STARTS = {
    "none": "with no help",
    "initial_matrix": "from the initial matrix",
    "picked_pairs": "from the picked pairs",
}


def answer(results: Results) -> Answer | None:
    if not isinstance(summary := results.last, RegisterSummary):
        return None
    found, reference = summary.registration, results.files.name(summary.reference.name)
    return Answer(
        sentence=f"The scan is registered to {reference}, with a standard error of "
        f"{mm(found.sigma_mm)} mm.",
        detail=f"{percent(found.overlap)} of it lies on the reference, at "
        f"{mm(found.rms_mm)} mm RMS.",
        rests_on=[
            ["The ", Span("fit", link="registration"), " of the surfaces that both clouds hold."]
        ],
        findings=[sentences(_motion(found), _bound(found))],
        limits=["This is no verdict: the accuracy of the moved scan was not checked."],
        next_steps=[shared.check_the_moved_scan()],
        terms=[Term.RMS],
    )


def sections(results: Results, pictures: Pictures | None) -> Iterator[Section]:
    fitted = (getattr(summary, "registration", None) for summary in results.summaries)
    if not (found := next(filter(None, fitted), None)):
        return
    errors = [
        ["Shift along the axis, mm", *map(mm, found.shift_sigma_mm)],
        ["Turn about it, arc seconds", *(number(3600 * turn) for turn in found.turn_sigma_deg)],
    ]
    note = Note(
        "The axes are the reference’s, through the middle of the overlap. The errors come from "
        "leaving out parts of the overlap in turn"
        f"{'' if found.u95_mm is None else ', and from the drift that the gaps show'}. They do not "
        "include an error in the reference’s own position."
    )
    matrix = Verbatim(matrix_text(found.matrix), "matrix")
    groups = [
        Group([Facts(_clouds(results) | _facts(found))], terms=[Term.RMS]),
        Group([Table("pose-errors", ["Standard error of the pose", "x", "y", "z"], errors), note]),
        Group([matrix], "Matrix, from the scan to the reference, in the files’ own coordinates"),
    ]
    yield Section("registration", "Registration", groups)


def _clouds(results: Results) -> dict[str, str]:
    if not (summary := results.registered):
        return {}
    scan, reference = summary.scan, summary.reference
    size = (
        f"{summary.triangles:,} triangles" if summary.triangles else f"{reference.points:,} points"
    )
    return {
        "Scan": f"{results.files.name(scan.name)}: {scan.points:,} points. Before it was moved: "
        f"{summary.scan_frame.statement}.",
        "Reference": f"{results.files.name(reference.name)}: {size}.",
    }


def _motion(found: Registration) -> str:
    return (
        f"The scan is turned by {found.heading_deg:.3f}°, tilted by {found.tilt_deg:.3f}° and "
        f"moved by {found.moved_m:,.3f} m."
    )


def _bound(found: Registration) -> str:
    if found.u95_mm is None:
        return ""
    return f"With 95% confidence, the pose is within {mm(found.u95_mm)} mm, as an RMS."


def _facts(found: Registration) -> dict[str, str]:
    scale = found.scale_finding
    if found.scale_differs:  # A warning has told what to make of that.
        ppm, sigma = found.scale_difference_ppm, found.scale_sigma_ppm
        scale = f"The reference's scale differs from the scan's by {ppm:+,.0f} ± {sigma:,.0f} ppm."
    picked = ""
    if found.picked_rms_mm is not None:
        picked = f"The picked pairs are {mm(found.picked_rms_mm)} mm RMS apart."
    return {
        "Registered": f"{_motion(found)} The pose was found {_STARTS[found.start]}.",
        "Fit": sentences(
            f"{percent(found.overlap)} of the scan lies on the reference, at {mm(found.rms_mm)} mm "
            f"RMS. The pose places a typical point to {mm(found.sigma_mm)} mm (one standard "
            "error).",
            _bound(found),
            picked,
        ),
        "Verified": f"{found.agreement:.0%} of the surfaces that lie over one another agree. "
        f"The next best pose reaches {found.rival_score:.0%} of this one's score.",
        "Scale": scale,
    }
