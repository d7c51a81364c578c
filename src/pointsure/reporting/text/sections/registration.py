"""How the scan was registered, and how sure that is."""

from collections.abc import Iterator

from pointsure.core.words import mm, percent
from pointsure.registration.record import Registration
from pointsure.reporting.text.layout import entry, table
from pointsure.summaries.run import Summary

_STARTS = {
    "none": "with no help",
    "initial_matrix": "from the initial matrix",
    "picked_pairs": "from the picked pairs",
}


def lines(summary: Summary) -> Iterator[str]:
    if found := getattr(summary, "registration", None):
        yield from describe(found)


def describe(found: Registration) -> Iterator[str]:
    yield ""
    for label, text in facts(found).items():
        yield entry(label, text)
    yield entry("Matrix", "From the scan to the reference, in the files' own coordinates:")
    yield from table([["", *(f"{value:.12f}" for value in row)] for row in found.matrix], " " * 9)


def facts(found: Registration) -> dict[str, str]:
    """The sentences that the text and the page share."""
    picked = ""
    if found.picked_rms_mm is not None:
        picked = f" The picked pairs are {mm(found.picked_rms_mm)} mm RMS apart."
    return {
        "Registered": f"The scan is turned by {found.heading_deg:.3f}°, tilted by "
        f"{found.tilt_deg:.3f}° and moved by {found.moved_m:,.3f} m. The pose was found "
        f"{_STARTS[found.start]}.",
        "Fit": f"{percent(found.overlap)} of the scan lies on the reference, at "
        f"{mm(found.rms_mm)} mm RMS. The pose places a typical point to {mm(found.sigma_mm)} mm "
        f"(one standard error).{picked}",
        "Verified": f"{found.agreement:.0%} of the surfaces that lie over one another agree. "
        f"The next best pose reaches {found.rival_score:.0%} of this one's score.",
        "Scale": found.scale_finding,
    }
