"""The 3D view, and the still that stands in for it."""

from dataclasses import dataclass
from typing import Any

from pointsure.core.words import sentences
from pointsure.reporting.document import Group, Note, Picture, Section
from pointsure.reporting.pictures.drawing import ESTIMATES, Pictures
from pointsure.reporting.pictures.sample import JUDGED
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.still import draw_still
from pointsure.reporting.pictures.view import View
from pointsure.reporting.results import Results
from pointsure.reporting.words import Term


@dataclass(frozen=True, eq=False)
class Viewer(Picture):
    view: View
    scales: list[Scale]
    """It opens with the first."""
    still: str
    packed: dict[str, Any]
    has_worst: bool


def section(results: Results, pictures: Pictures) -> Section:
    view, scales = View.of(pictures.sample), list(pictures.scales.values())
    overruled = ESTIMATES if results.training and "c2c_mm" in pictures.scales else ()
    packed = view.packed(scales)
    packed |= {"estimated": "error_p95_mm" in pictures.scales, "overruled": overruled}
    packed["traces"] = [each._asdict() | {"colour": each.colour} for each in pictures.traces]
    viewer = Viewer(view, scales, draw_still(view, scales[0]), packed, bool(pictures.worst))
    notes = [_extent(results, pictures)]
    if scales[0].past is not None and scales[0].unit == "mm" and not results.tolerance_mm:
        notes.append("Orange marks the worst points, and is no failure.")
    notes.append("Shadows only show shape.")
    if pictures.traces:
        notes[-1] = "Lines show the holes, even behind points, in the colours of the plan below."
    if scales[0].name == JUDGED and "c2c_mm" in pictures.scales:
        notes.append(
            "A bound is cautious, so estimated parts look worse than measured ones of the same "
            "quality."
        )
    terms = [Term.BOUND] if "error_p95_mm" in pictures.scales else []
    return Section("view", "3D view", [Group([viewer, Note(sentences(*notes))], terms=terms)])


def _extent(results: Results, pictures: Pictures) -> str:
    if results.validated and not results.validated.run.output:
        return "This view shows the sample on which the model was tested."
    if pictures.even == pictures.total:
        return f"This view holds all {pictures.total:,} points."
    drawn = f"{pictures.even:,} of the {pictures.total:,} points"
    text = f"This view holds a sample: {drawn}, drawn evenly"
    if not pictures.worst:
        return f"{text}."
    return (
        f"{text}, and {pictures.worst:,} more so that the very worst are all there. It therefore "
        "looks worse than the scan is."
    )
