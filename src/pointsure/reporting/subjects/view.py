"""The 3D view, and the still that stands in for it."""

from dataclasses import dataclass
from typing import Any

from pointsure.core.words import sentences
from pointsure.reporting.document import Group, Note, Picture, Section
from pointsure.reporting.pictures.drawing import ESTIMATES, Pictures
from pointsure.reporting.pictures.sample import JUDGED
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.still import Overlay, draw_still, overlay
from pointsure.reporting.pictures.view import View
from pointsure.reporting.results import Results
from pointsure.reporting.words import Term


@dataclass(frozen=True, eq=False)
class Viewer(Picture):
    view: View
    scales: list[Scale]
    """It opens with the first."""
    still: str
    overlay: Overlay
    packed: dict[str, Any]
    has_worst: bool
    tour: str
    """What the button says that goes from one place to the next, if the page has such places."""


def section(results: Results, pictures: Pictures) -> Section:
    view, scales = View.of(pictures.sample, pictures.subjects), list(pictures.scales.values())
    overruled = ESTIMATES if results.training and "c2c_mm" in pictures.scales else ()
    # Some fields only name a point, and colour nothing.
    naming = [Scale(name, "") for name in pictures.owners if name not in pictures.scales]
    packed = view.packed([*scales, *naming])
    for field in packed["fields"]:
        if owners := pictures.owners.get(field["name"]):
            codes = set(pictures.sample.view.fields[field["name"]].tolist()) & set(owners.names)
            names = {code: results.files.in_text(owners.names[code]) for code in sorted(codes)}
            field |= {"title": owners.title, "names": names}
    packed |= {"estimated": "error_p95_mm" in pictures.scales, "overruled": overruled}
    packed["traces"] = [each._asdict() | {"colour": each.colour} for each in pictures.traces]
    packed["pointers"] = [each._asdict() for each in pictures.pointers]
    still, over = draw_still(view, scales[0]), overlay(view, pictures.traces, pictures.pointers)
    viewer = Viewer(view, scales, still, over, packed, bool(pictures.worst), _tour(results))
    notes = [_extent(results, pictures)]
    if scales[0].past is not None and scales[0].unit == "mm" and not results.tolerance_mm:
        notes.append("Orange marks the worst points, and is no failure.")
    notes.append("Shadows only show shape.")
    if pictures.traces and results.covered:
        notes[-1] = "Lines show the holes, even behind points, in the colours of the plan below."
    elif pictures.traces:
        notes.append(
            f"A red box stands for what {'vanished' if results.changed else 'is missing'}."
        )
    if any(each.way for each in pictures.pointers):
        notes.append(
            "An arrow shows which way something moved. East is along x, and north along y."
        )
    if scales[0].name == JUDGED and "c2c_mm" in pictures.scales:
        notes.append(
            "A bound is cautious, so estimated parts look worse than measured ones of the same "
            "quality."
        )
    terms = [Term.BOUND] if "error_p95_mm" in pictures.scales else []
    return Section("view", "3D view", [Group([viewer, Note(sentences(*notes))], terms=terms)])


def _tour(results: Results) -> str:
    """There, the single worst points would be noise, or furniture."""
    if results.changed:
        return "Go to the next change"
    return "Go to the next failing element" if results.elements else ""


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
